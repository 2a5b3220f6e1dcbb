"""The causal checks on an experiment."""

from liftline.experiments.page.scales import scales
from liftline.report import charts
from liftline.report.charts import BLUE, ORANGE, Point
from liftline.report.content import Chart, Grid, Section, check_grid, section
from liftline.report.rows import SubjectRows
from liftline.studies.page.counterfactual_charts import counterfactual_charts


def table(published: SubjectRows) -> Grid:
    return check_grid("Causal checks", published["checks"])


def findings(published: SubjectRows) -> Section:
    checks = published["checks"]
    if not checks:
        return section("")
    metric = checks[0].metric
    units = scales(published, metric)
    points = [
        Point(
            f"{row.segment}: {row.level}" + " (harmed)" * bool(row.harmed),
            *(row.estimate, row.ci_low, row.ci_high),
            pen=ORANGE if row.harmed else BLUE,
        )
        for row in published["check_segments"]
    ]
    segments = Chart(
        f"Does {checks[0].variant} harm anyone?",
        "Among users who have had the whole window. “Harmed” allows for the many segments.",
        charts.intervals(points, units.change, units.change_in(metric)),
    )
    rollout = counterfactual_charts(published["rollout"], "the roll-out", metric, *units)
    return section(
        "Is it safe, and did it last?",
        table(published),
        segments,
        *(chart._replace(wide=False) for chart in rollout[:1]),
    )
