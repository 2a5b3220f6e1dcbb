"""What a written page says, without a browser."""

import json
import re
from html import unescape


def text_of(file, *, folded=True):
    """`folded` is what only shows once it is opened."""
    hidden = r"<script.*?</script>" + r'|<details class="technical">.*?</details>' * (not folded)
    return _plain(re.sub(hidden, "", file.read_text("utf-8"), flags=re.DOTALL))


def plots_of(file):
    pattern = r'role="img" aria-label="(.*?)".*?application/json">(.*?)</script>'
    found = re.findall(pattern, file.read_text("utf-8"), re.DOTALL)
    return {unescape(title): json.loads(plot) for title, plot in found}


def table_of(file, title):
    """Its rows of cells, the heading first."""
    html = unescape(file.read_text("utf-8")).partition(f"<h3>{title}</h3>")[2]
    rows = re.findall(r"<tr>(.*?)</tr>", html.partition("</table>")[0], re.DOTALL)
    return [list(map(_plain, re.findall(r"<t[hd].*?</t[hd]>", row, re.DOTALL))) for row in rows]


def _plain(html):
    html = re.sub(r'<span class="sum">(.*?)</span>', r"\1", html)  # It parts no words.
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())
