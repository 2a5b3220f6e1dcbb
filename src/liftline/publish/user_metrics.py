"""The view `user_metrics`: what each user adds to each metric, with their attributes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta

from liftline.common.errors import InputError
from liftline.common.sql import identifier, literal, literals
from liftline.common.sql_templates import SQL_FOLDER, render
from liftline.common.tables import Table, day, flag, number, text
from liftline.engine.models.attributes import Logs, attribute_names
from liftline.engine.models.model import TemplateContext, built_in_models
from liftline.engine.models.people import People
from liftline.engine.models.relations import Query
from liftline.experiments.roles import ReportedMetric, reported_metrics
from liftline.experiments.settings import Experiment
from liftline.metrics.user_totals import UserTotals
from liftline.project.project import Project
from liftline.store.relation import Relation, listed_rows, no_rows

USER_METRICS = Table(
    "user_metrics",
    "One row an analysed user and a metric that has a value for each, with their attributes.",
    {
        "experiment": text("The experiment."),
        "user_id": text("The id on the user's first click."),
        "variant": text("The variant of that click."),
        "enrolled_on": day("Its day or, under an `activation`, the day of that."),
        "metric": text("The metric."),
        "value": number("The user's total so far, after any cap. NULL if it is not measured."),
        "is_matured": flag("Whether the user has had the metric's whole window."),
        "unit": text("What was randomised, if the experiment has a `unit`."),
    },
)

MODELS = ("enrolments", "first_clicks", "departures", "attributed_conversions")
"""Those that the view reads."""

_RULES = {
    "experiment": "VARCHAR",
    "metric": "VARCHAR",
    "window_days": "INTEGER",
    "drops_crossovers": "BOOLEAN",
}
_SKIPS = {"experiment": "VARCHAR", "first_day": "DATE", "day": "DATE"}
_COSTS = {"experiment": "VARCHAR", "variant": "VARCHAR", "cost": "DOUBLE"}

Measured = Sequence[tuple[Experiment, ReportedMetric]]


def select_user_metrics(project: Project, logs: Logs, relation: Callable[[str], Relation]) -> str:
    measured = _measured(project)
    if not measured:
        return no_rows(USER_METRICS.types)
    names = attribute_names(logs)
    context = TemplateContext(project.experiments, logs["clicks"].columns, names)
    own = {"first_clicks": Query(built_in_models()["first_clicks"], context, relation)}
    rules = ((e.name, m.name, m.window, e.has_one_even_split) for e, m in measured)
    skips = (
        (e.name, skipped - timedelta(e.longest_window), skipped)
        for e in project.experiments
        for skipped in e.skip_days
    )
    costs = (
        (e.name, name, variant.cost_per_user)
        for e in project.experiments
        for name, variant in e.variants.items()
        if variant.cost_per_user
    )
    return render(
        (SQL_FOLDER / "analyses" / "user_metrics.sql").read_text("utf-8"),
        ref=lambda name: f"({(own.get(name) or relation(name)).select()})",
        rules=listed_rows(_RULES, rules),
        costs=listed_rows(_COSTS, costs),
        skips=listed_rows(_SKIPS, skips),
        totals=_totals(measured),
        shown={_shown_as(name): People.now(name) for name in names},
        **context.values,
    )


def _measured(project: Project) -> Measured:
    """An experiment that names a metric wrongly has failed, and has said so."""
    found: list[tuple[Experiment, ReportedMetric]] = []
    for experiment in project.experiments:
        with suppress(InputError):
            metrics = reported_metrics(experiment, project.settings.metrics)
            found += [(experiment, metric) for metric in metrics if metric.adds_up]
    return found


def _totals(measured: Measured) -> list[str]:
    """Experiments that measure a metric alike share its query."""
    experiments = defaultdict(list)
    for each, metric in measured:
        totals = UserTotals(
            metric.definition, metric.window, tuple(each.readings), each.value_per_conversion
        )
        experiments[metric.name, totals].append(each.name)
    return [
        f"(select *, {literal(name)} as metric from "
        f"({totals.sql(f'from events where experiment in {literals(names)}')}))"
        for (name, totals), names in experiments.items()
    ]


def _shown_as(attribute: str) -> str:
    return identifier(f"source_{attribute}" if attribute in USER_METRICS.columns else attribute)
