"""The charts that every experiment has: lifts, rates, delays, posteriors and segments."""

from collections.abc import Sequence
from math import exp, lgamma, log, pi, sqrt

from liftline.common import wording as say
from liftline.experiments.page.comparison import primary_rows, variant_name
from liftline.experiments.page.scales import scales
from liftline.report import charts
from liftline.report.charts import GREY, PENS, Pen, Point
from liftline.report.content import Chart, Grid
from liftline.report.rows import Row, Rows, SubjectRows

_CURVE_POINTS = 61
_CURVES = 4


def among(tables: Sequence[Grid], published: SubjectRows) -> list[Chart | Grid]:
    """The lift, the tables, then the rest. Until someone converts there is nothing to draw."""
    primary = primary_rows(published)
    if not any(primary.column("observed")):
        return [*tables]
    metric = primary[0].metric
    scale = scales(published, metric).level
    return [
        _lift(published["lifts"].having("lift"), metric),
        *tables,
        _levels(published["levels"], metric, scale),
        _delays(published["delays"]),
        _posteriors(primary, scale),
    ]


def segments(published: SubjectRows) -> list[Chart]:
    leaders = published["standings"].where(role="primary", place=2)
    note = "Among many segments some differ by chance. Treat a surprise as an idea to test."
    return [
        Chart(
            f"By {attribute}",
            f"{leader.variant} against the control. {note}",
            charts.intervals(
                [Point(row.segment, row.lift, row.lift_low, row.lift_high) for row in rows],
                say.LIFT,
                f"Lift in {leader.metric}",
            ),
        )
        for leader in leaders
        for attribute, rows in published["segments"].by("attribute").items()
    ]


def _pen(row: Row) -> Pen:
    return GREY if row.place == 1 else PENS[int(row.place) - 2]


def _lift(lifts: Rows, metric: str) -> Chart:
    """Until the control has conversions enough for a range, a lift is only noise."""
    title = f"Lift in {metric} against the control"
    if not lifts.having("decision_lift_low"):
        return Chart(title, "", None)
    variants = list(lifts.by("variant").values())
    leader = variants[0]
    ranges = ("decision_lift_low", "decision_lift_high")
    days, low, high = map(leader.column, ("as_of", *ranges))
    traces = [charts.band(days, low, high, _pen(leader[0]))]
    traces += [
        charts.line(rows[0].variant, rows.column("as_of"), rows.column("lift"), _pen(rows[0]))
        | charts.with_ranges(rows.column(ranges[0]), rows.column(ranges[1]), say.LIFT)
        for rows in variants
    ]
    # The first days are so wild that they would flatten the rest.
    recent = Rows(row for row in lifts if row.as_of >= leader[len(leader) // 2].as_of)
    ends = [getattr(row, end) for row in recent.where(variant=leader[0].variant) for end in ranges]
    today = [rows[-1].lift for rows in variants]
    y = charts.axis(say.LIFT) | charts.lift_range(today, ends + recent.column("lift"))
    x = charts.days_axis(lifts.column("as_of"))
    note = (
        f"The band is the plausible range for {leader[0].variant}, and is safe to check daily. "
        "Where it is very wide, it runs off the chart or is not drawn."
    )
    plot = charts.plot(traces, x, y, shapes=_too_early(lifts.where(place=2)), showlegend=True)
    return Chart(title, note, plot, wide=True)


def _too_early(days: Rows) -> list[dict[str, object]]:
    early = len(days.where(provisional=True))
    if not early:
        return []
    last = days[min(early, len(days) - 1)]
    return [charts.shade(days[0].as_of, last.as_of, "First window still open")]


def _levels(levels: Rows, metric: str, scale: say.Scale) -> Chart:
    traces = []
    for rows in levels.by("variant").values():
        days, pen, name = rows.column("as_of"), _pen(rows[0]), rows[0].variant
        dotted = pen._replace(dash="2px,7px" if pen is GREY else "2px,2px")
        traces += [
            charts.line(f"{name} expected", days, rows.column("estimate"), pen),
            charts.line(f"{name} so far", days, rows.column("observed"), dotted),
        ]
    return Chart(
        "Counted so far, and expected in the end",
        f"Recent users have not had time to convert, so the plain count of {metric} runs behind.",
        charts.plot(
            traces,
            charts.days_axis(levels.column("as_of")),
            charts.axis(scale),
            shapes=_too_early(levels.where(place=1)),
        ),
    )


def _delays(delays: Rows) -> Chart:
    traces = [
        charts.line(variant_name(r[0]), r.column("lag"), r.column("cumulative_share"), _pen(r[0]))
        for r in delays.by("variant").values()
        if len(r) > 1
    ]
    x = charts.axis(say.COUNT, "Days since the first click")
    if (last := max(delays.column("lag"), default=0)) < 8:
        x["dtick"] = 1
    return Chart(
        "How soon conversions arrive",
        f"Of those that come within {say.plural(last, 'day')}, the share that is in by each day. "
        "Faster is not better, so Liftline corrects for it.",
        charts.plot(traces, x, charts.axis(say.SHARE, rangemode="tozero"), showlegend=True),
    )


def _posteriors(primary: Rows, scale: say.Scale) -> Chart:
    traces = [
        charts.line(variant_name(row), *_density(row), _pen(row))
        | {"fill": "tozeroy", "fillcolor": f"{_pen(row).colour}1a", "hoverinfo": "name+x"}
        for row in primary[:_CURVES]
        if row.users and row.posterior_sd and row.posterior_mean is not None
    ]
    x, y = charts.axis(scale, primary[0].metric), {"visible": False}
    return Chart(
        "Where each true value may lie",
        "Higher is likelier. The less two curves overlap, the surer the difference.",
        charts.plot(traces, x, y, hovermode="closest", showlegend=True),
    )


def _density(row: Row) -> tuple[list[float], list[float]]:
    """A Beta posterior where its shapes are given, and otherwise a normal one."""
    mean, sd, a, b = row.posterior_mean, row.posterior_sd, row.posterior_alpha, row.posterior_beta
    steps = [8 * step / (_CURVE_POINTS - 1) - 4 for step in range(_CURVE_POINTS)]
    x = [mean + sd * z for z in steps]
    if not (a and b):
        return x, [exp(-z * z / 2) / (sd * sqrt(2 * pi)) for z in steps]
    x = [p for p in x if 0 < p < 1]
    constant = lgamma(a + b) - lgamma(a) - lgamma(b)
    return x, [exp(constant + (a - 1) * log(p) + (b - 1) * log(1 - p)) for p in x]
