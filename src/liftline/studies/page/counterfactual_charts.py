"""A series against what it would have been: as it is, period by period, and summed."""

from liftline.common.wording import COUNT, Scale
from liftline.report import charts
from liftline.report.charts import BLUE, GREY, Pen, Trace
from liftline.report.content import Chart, Plot
from liftline.report.rows import Rows

_MOST_POINTS = 800
_LEAST_HISTORY = 60


def counterfactual_charts(
    series: Rows, event: str, unit: str, level: Scale, change: Scale
) -> list[Chart]:
    after = Rows(row for row in series if row.period >= 0)
    if not after:
        return []
    history = max(3 * len(after), _LEAST_HISTORY)
    rows = _thinned(Rows(row for row in series if row.period >= -history))
    moment = "period" if after[0].day is None else "day"
    start, after = getattr(after[0], moment), _thinned(after)

    def with_band(rows: Rows, column: str, name: str, pen: Pen, scale: Scale) -> list[Trace]:
        x, low, high = map(rows.column, (moment, f"{column}_low", f"{column}_high"))
        line = charts.line(name, x, rows.column(column), pen) | charts.with_ranges(low, high, scale)
        return [charts.band(x, low, high, pen), line]

    def plot(rows: Rows, traces: list[Trace], y: dict[str, object]) -> Plot | None:
        x = charts.axis(COUNT, f"Periods since {event}", zeroline=False)
        if moment == "day":
            x = charts.days_axis(rows.column("day"))
        return charts.plot(traces, x, y, shapes=[] if rows is after else [charts.divider(start)])

    gap = charts.axis(change, rangemode="tozero")
    actual = charts.line("Actual", rows.column(moment), rows.column("actual"))
    both = [*with_band(rows, "counterfactual", f"Forecast without {event}", GREY, level), actual]
    return [
        Chart(
            "What happened, and what would have",
            f"In {unit}. The upright line marks {event}. Before it the two should agree, and "
            "after it the gap is the effect.",
            plot(rows, both, charts.axis(level)),
            wide=True,
        ),
        Chart(
            "The gap in each period",
            "Actual less forecast, with its plausible range.",
            plot(rows, with_band(rows, "effect", "Gap", BLUE, change), gap),
        ),
        Chart(
            "The gap, added up",
            "The running total of those gaps, for one treated unit. A range that ends clear of "
            "zero is more than chance.",
            plot(after, with_band(after, "cumulative", "Sum", BLUE, change), gap),
        ),
    ]


def _thinned(rows: Rows) -> Rows:
    """Keeps the last."""
    return Rows(rows[:: -1 - len(rows) // _MOST_POINTS][::-1])
