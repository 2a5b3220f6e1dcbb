"""Turns pages into HTML."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from liftline.common import wording
from liftline.report.advice import part
from liftline.report.content import Chart

_HERE = Path(__file__).parent
_SIGNED_MONEY_OR_DAY = re.compile(r"\S*[+−][^\w\s]\d\S*|\b\d{4}-\d\d-\d\d\b")


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def render_alone(title: str, paragraphs: Sequence[str], charts: Sequence[Chart]) -> str:
    """A page of charts that carries its own styles and scripts."""
    style, *scripts = (file.read_text("utf-8") for file in static_files())
    values = {"title": title, "paragraphs": paragraphs, "charts": charts}
    return render("alone.html", file="", version="", style=style, scripts=scripts, **values)


def static_files() -> list[Path]:
    """What every page loads. Plotly's script is found without importing Plotly, which is slow."""
    script = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    return [_HERE / "static" / "report.css", script, *sorted(_HERE.glob("static/*.js"))]


def _unbroken(text: str) -> Markup:
    """Browsers end a line within a date, or after a sign, and a loss then reads as a gain."""
    return Markup(_SIGNED_MONEY_OR_DAY.sub(r'<span class="sum">\g<0></span>', str(escape(text))))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"day": wording.day, "sign": wording.currency_sign, "part": part}
    environment.filters["unbroken"] = _unbroken
    # Jinja's `tojson` escapes <, > and &, so that no name can end the script that holds it.
    environment.policies["json.dumps_kwargs"] = {"default": str, "separators": (",", ":")}
    return environment
