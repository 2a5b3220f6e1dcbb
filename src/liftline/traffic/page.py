"""A test's traffic: the split to serve next, and what was served."""

from liftline.common import wording as say
from liftline.report import charts
from liftline.report.content import Chart, Grid
from liftline.report.rows import Rows, SubjectRows


def next_split(published: SubjectRows) -> list[Grid]:
    """Two variants on a fixed split need no table."""
    shares = published["allocations"]
    if not published["traffic"] or (len(shares) <= 2 and not published["served"]):
        return []
    [status] = published["traffic"]
    rows = [(row.variant, say.rate(row.share)) for row in shares]
    if shares and (rest := shares[0].variants - len(shares)):
        rows.append(
            (f"The other {rest:,}", say.rate(1 - sum(shares.having("share").column("share"))))
        )
    note = status.reason
    if status.conversions_gained is not None:
        note += (
            " Against serving the control alone, the test has so far made "
            f"{_conversions(status.conversions_gained)} conversions"
        )
        ends = say.plausibly(status.ci_low, status.ci_high, _conversions)
        note += f", {ends.lower()}." if ends else "."
    return [Grid("The next day's split", note, ("Variant", "Share"), rows, totals=("All", "100%"))]


def served(published: SubjectRows) -> list[Chart]:
    return [_served(factor, rows) for factor, rows in published["served"].by("factor").items()]


def _conversions(gained: float | None) -> str:
    return "+" * bool(gained and gained > 0) + say.count(gained)


def _served(factor: str, served: Rows) -> Chart:
    days = sorted(set(served.column("as_of")))
    traces = []
    for place, (level, rows) in enumerate(served.by("level").items()):
        shares = {row.as_of: row.share for row in rows}
        traces.append(charts.layer(level, days, [shares.get(day, 0) for day in days], place))
    return Chart(
        f"Traffic served, by {factor}",
        "The share of each day's new users."
        + " Any white space stands for the less served." * (len(traces) == len(charts.PENS)),
        charts.plot(
            traces, charts.days_axis(days), charts.axis(say.SHARE, range=[0, 1]), showlegend=True
        ),
    )
