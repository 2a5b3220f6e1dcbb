"""A panel's units: each treated one's effect, the donors' weights, and every unit's placebo."""

from liftline.common import wording as say
from liftline.report import charts
from liftline.report.charts import GREY, ORANGE, Point
from liftline.report.content import Chart, Grid, shown_of
from liftline.report.labels import label
from liftline.report.rows import Rows

_MOST_POINTS = 12


def every_unit(units: Rows) -> Grid:
    donors = sorted(units.where(role="donor"), key=lambda row: -abs(row.weight or 0))
    rows = [
        (
            row.unit_id,
            "Treated" if row.role == "treated" else say.share(row.weight),
            say.gain(row.estimate),
            say.span(row.ci_low, row.ci_high, say.gain),
            say.lift(row.lift),
        )
        for row in (*units.where(role="treated"), *donors)
    ]
    note = "An untreated unit's effect is a placebo, and should be near zero."
    return Grid("By unit", note, ("Unit", "Weight", "Effect", "Plausibly", "Lift"), rows)


def treated_units(units: Rows, unit: str) -> Chart:
    treated = units.where(role="treated")
    shown = treated[:_MOST_POINTS] if len(treated) > 1 else []
    points = [Point(row.unit_id, row.estimate, row.ci_low, row.ci_high) for row in shown]
    note = "Each against a blend of its own. Alone, each is less certain than all are together."
    note += shown_of(len(points), len(treated), "units")
    return Chart("By treated unit", note, charts.intervals(points, say.GAIN, unit))


def donor_weights(units: Rows) -> Chart:
    donors = sorted(units.where(role="donor"), key=lambda row: -abs(row.weight))
    points = [Point(row.unit_id, row.weight) for row in donors[:_MOST_POINTS]]
    note = "The untreated units whose blend stands for the treated. The weights add up to 100%."
    note += shown_of(len(points), len(donors), "units, the heaviest")
    return Chart("Whom they are compared with", note, charts.intervals(points, say.SHARE, "Weight"))


def unit_placebos(units: Rows) -> Chart:
    """In lifts where every unit has a sound one, since units differ in size."""
    units = units.having("estimate")
    is_relative = all(row.baseline > 0 for row in units)
    scale = say.LIFT if is_relative else say.GAIN
    traces = []
    for name, role, pen in (("Untreated", "donor", GREY), ("Treated", "treated", ORANGE)):
        own = units.where(role=role)
        found = [row.estimate / (row.baseline if is_relative else 1) for row in own]
        texts = [f"{label(r.unit_id)}: {scale.text(y)}" for r, y in zip(own, found, strict=True)]
        points = {"x": own.column("baseline"), "y": found, "hovertext": texts, "hoverinfo": "text"}
        traces.append(charts.marker(name, 0, 0, pen) | points)
    x = charts.axis(say.MONEY, "Size of the unit")
    if is_relative:
        x |= {"type": "log", "dtick": "D2"}
    return Chart(
        "Every unit, as if it were treated",
        "The untreated show what chance alone does. A real effect stands apart from the units "
        "of its size.",
        charts.plot(traces, x, charts.axis(scale, zeroline=True), hovermode="closest"),
    )
