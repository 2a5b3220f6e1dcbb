"""Names cut to fit a chart, so that they still differ. Plotly reads labels as HTML."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from os.path import commonprefix
from unicodedata import east_asian_width


def labels(names: Sequence[str], width: int, lines: int = 1) -> list[str]:
    """Escaped, and within so many lines of so many Latin letters."""
    texts = [" ".join(name.split()) for name in names]
    if any(east_asian_width(char) == "W" for text in texts for char in text):
        width = width * 3 // 5
    short = {text: _cut(text, texts, width * lines) for text in texts}
    # Many names that differ in many places may not be told apart in the room that there is.
    uses = Counter(short.values())
    numbered = {
        text: cut if uses[cut] == 1 else f"{cut} ({number})"
        for number, (text, cut) in enumerate(short.items(), start=1)
    }
    return [_wrapped(numbered[text], width, lines) for text in texts]


def label(name: str, width: int = 60) -> str:
    return labels([name], width)[0]


def _cut(text: str, others: Sequence[str], room: int) -> str:
    """Keeps what is nearest to the two ends, and to each place where it parts from another."""
    if len(text) <= room:
        return text
    forks = {len(commonprefix([text, other])) for other in others if other != text}  # noqa: RUF071
    anchors = {0, len(text) - 1} | forks
    nearest = sorted(range(len(text)), key=lambda at: min(abs(at - place) for place in anchors))
    kept = set(nearest[: max(room - len(anchors), len(anchors))])
    return "".join(char if at in kept else "…" * (at - 1 in kept) for at, char in enumerate(text))


def _wrapped(text: str, width: int, lines: int) -> str:
    """Breaks after a word, where the rest still fits."""
    parts = []
    for lines_left in range(lines - 1, 0, -1):
        if len(text) > width:
            earliest = max(width // 2, len(text) - width * lines_left - 1)
            cut = max(text.rfind(mark, earliest, width) for mark in " /_") + 1 or width
            parts.append(text[:cut])
            text = text[cut:]
    return "<br>".join(escape(part, quote=False) for part in (*parts, text))
