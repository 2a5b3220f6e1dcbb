"""Plotly figures as plain dicts. Lines differ by dash and points by symbol, not by colour alone.

Plotly reads labels as HTML, so every name goes through `labels`, and none enters a hover template.
"""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from liftline.common.wording import LIFT, Scale, span
from liftline.report.content import Plot
from liftline.report.labels import label, labels

Values = Sequence[Any]
Trace = dict[str, Any]


class Pen(NamedTuple):
    colour: str
    dash: str
    symbol: str


# Okabe and Ito's palette.
GREY = Pen("#5b6470", "dash", "square")
PENS = (
    Pen("#0072b2", "solid", "circle"),
    Pen("#d55e00", "dot", "diamond"),
    Pen("#009e73", "dashdot", "triangle-up"),
    Pen("#cc79a7", "longdash", "x"),
    Pen("#e69f00", "longdashdot", "star"),
    Pen("#56b4e9", "2px,6px", "cross"),
)
BLUE, ORANGE = PENS[:2]

_HATCHES = ("", "/", ".", "\\", "x", "-")
_LABEL_WIDTH, _LEGEND_WIDTH = 20, 34
_HEIGHT, _ROW_HEIGHT = 310, 34
_LEAST_REACH = 1.0


class Point(NamedTuple):
    name: str
    value: float | None
    low: float | None = None
    high: float | None = None
    pen: Pen = BLUE


def line(name: str, x: Values, y: Values, pen: Pen = BLUE, **more: object) -> Trace:
    is_short = sum(value is not None for value in y) < 12
    return {
        "name": name,
        "x": x,
        "y": y,
        "mode": "lines+markers" if is_short else "lines",
        "line": {"color": pen.colour, "dash": pen.dash, "width": 2},
        "marker": {"symbol": pen.symbol, "size": 6},
        **more,
    }


def with_ranges(low: Values, high: Values, scale: Scale) -> Trace:
    """Adds to a line's hover the range that its band draws."""
    texts = [
        "" if None in ends else f"plausibly {span(*ends, scale.text)}"
        for ends in zip(low, high, strict=True)
    ]
    return {"hovertext": texts, "hovertemplate": "%{y} %{hovertext}"}


def band(x: Values, low: Values, high: Values, pen: Pen = BLUE) -> Trace:
    known = [point for point in zip(x, low, high, strict=True) if None not in point]
    outline = [(at, top) for at, _, top in known] + [(at, end) for at, end, _ in reversed(known)]
    return {
        "x": [at for at, _ in outline],
        "y": [value for _, value in outline],
        "mode": "none",
        "fill": "toself",
        "fillcolor": f"{pen.colour}26",
        "hoverinfo": "skip",
        "showlegend": False,
    }


def marker(name: str, x: float | None, y: float | None, pen: Pen) -> Trace:
    style = {"symbol": pen.symbol, "size": 12, "color": pen.colour}
    edge = {"line": {"color": "white", "width": 1}}
    return {
        "name": name,
        "x": [x],
        "y": [y],
        "mode": "markers",
        "marker": style | edge,
        "cliponaxis": False,
    }


def axis(scale: Scale, title: str = "", **more: Any) -> dict[str, Any]:
    formats = {"tickformat": scale.tick, "hoverformat": scale.hover}
    return {"title": {"text": label(title, 44)}, **formats, **more}


def days_axis(days: Values) -> dict[str, Any]:
    """A short run would otherwise be ticked by the hour."""
    length = (max(days) - min(days)).days if days else 0
    ticks = {"dtick": 86_400_000} if length < 5 else {"nticks": 5}
    tick = "%-d %b" if length < 300 else "%b %Y"
    return {"type": "date", "tickformat": tick, "hoverformat": "%-d %b %Y", **ticks}


def plot(
    traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any], **layout: object
) -> Plot | None:
    drawn = [trace for trace in traces if any(value is not None for value in trace["y"])]
    if not drawn:
        return None
    names = labels([trace.get("name", "") for trace in drawn], _LEGEND_WIDTH, 2)
    drawn = [trace | {"name": name} for trace, name in zip(drawn, names, strict=True)]
    height = _HEIGHT + _ROW_HEIGHT * sum("<br>" in name for name in names)
    return {"data": drawn, "layout": {"height": height, "xaxis": x, "yaxis": y, **layout}}


def shade(first: date, last: date, text: str) -> dict[str, Any]:
    """A layout shape over a stretch of the x axis."""
    return {
        "type": "rect",
        "x0": first,
        "x1": last,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": "rgba(91,100,112,0.09)",
        "line": {"width": 0},
        "layer": "below",
        "label": {"text": text, "textposition": "bottom left", "font": {"size": 11}},
    }


def divider(at: date | int) -> dict[str, Any]:
    """A layout shape: an upright line."""
    place = {"x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "line", **place, "line": {"color": GREY.colour, "width": 1}}


def layer(name: str, x: Values, y: Values, place: int) -> Trace:
    """One of a stack of areas, each with its own hatching."""
    colour = PENS[place].colour
    hatching = {
        "shape": _HATCHES[place],
        "fgcolor": colour,
        "bgcolor": f"{colour}55",
        "solidity": 0.15,
    }
    return line(name, x, y, PENS[place]) | {
        "mode": "lines",
        "stackgroup": "all",
        "fillcolor": f"{colour}55",
        "fillpattern": hatching,
    }


def rows_axis(names: Sequence[str]) -> dict[str, Any]:
    """Positions stand in for names, which Plotly would take for numbers or dates, or merge."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [f"{text} " for text in labels(names, _LABEL_WIDTH, 2)],
        "range": [len(names) - 0.5, -0.5],
        "zeroline": False,
    }


def intervals(
    points: Sequence[Point], scale: Scale, title: str, *, zero: bool = True
) -> Plot | None:
    """A row a point, with its interval as a bar."""
    names = labels([point.name for point in points], _LEGEND_WIDTH, 3)
    traces = [_interval(at, names[at], point, scale) for at, point in enumerate(points)]
    x = axis(scale, title, showgrid=True, zeroline=zero, rangemode="tozero" if zero else "normal")
    if scale is LIFT:
        ends = [end for point in points for end in (point.low, point.high)]
        x |= lift_range([point.value for point in points], ends)
    y = rows_axis([point.name for point in points]) | {"showgrid": False}
    return plot(traces, x, y, **rows_layout(len(points)), showlegend=False)


def lift_range(lifts: Values, ends: Values) -> dict[str, Any]:
    """A range that reaches +6,000% would flatten the lifts, so it runs off the chart."""
    known = [0, *filter(None, lifts)]
    reach = max(_LEAST_REACH, 2 * max(map(abs, known)))
    known += [min(max(end, -reach), reach) for end in filter(None, ends)]
    room = 0.1 * (max(known) - min(known))
    return {"range": [min(known) - room, max(known) + room]} if room else {}


def rows_layout(rows: int) -> dict[str, Any]:
    return {"height": 80 + _ROW_HEIGHT * max(rows, 2), "hovermode": "closest"}


def _interval(at: int, name: str, point: Point, scale: Scale) -> Trace:
    _, value, low, high, pen = point
    trace = marker("", value, None if value is None else at, pen)
    text = f"{name}: {scale.text(value)}"
    if value is not None and low is not None and high is not None:
        lengths = {"array": [high - value], "arrayminus": [value - low]}
        trace["error_x"] = lengths | {"color": pen.colour, "thickness": 2, "width": 0}
        text += f"<br>Plausibly {span(low, high, scale.text)}"
    return trace | {"hovertext": [text], "hoverinfo": "text"}


def heat_map(
    columns: Sequence[str],
    rows: Sequence[str],
    values: Sequence[Values],
    texts: Sequence[Sequence[str]],
    titles: tuple[str, str],
    reach: float,
) -> Plot | None:
    """Every cell also states its value. Colour is strongest at `reach` from zero."""
    cells = {
        "type": "heatmap",
        "y": list(range(len(rows))),
        "z": values,
        "xgap": 3,
        "ygap": 3,
        "zmin": -reach,
        "zmax": reach,
        "showscale": False,
        "hoverinfo": "skip",
        "text": texts,
        "texttemplate": "%{text}",
        "textfont": {"color": "#1c2530"},
        "colorscale": [[0, "#f0a868"], [0.5, "#f4f5f6"], [1, "#6fb3dd"]],
    }
    x, y = (
        rows_axis(names) | {"showgrid": False, "title": {"text": label(title, _LEGEND_WIDTH)}}
        for names, title in zip((columns, rows), titles, strict=True)
    )
    x["range"] = [-0.5, len(columns) - 0.5]
    return plot([cells], x, y, height=110 + 44 * len(rows))
