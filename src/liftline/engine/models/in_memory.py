"""Runs the built-in models on clicks that are not a project's, so enrolment is written once."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from liftline.common.sql import Connection
from liftline.engine.analysis import OBSERVED, SUMS
from liftline.engine.models.model import Ref, TemplateContext, built_in_models
from liftline.engine.models.seeds import SEEDS
from liftline.engine.results.observations import ObservationLoader
from liftline.experiments.settings import Experiment
from liftline.metrics.metric import Metric
from liftline.metrics.observations import Observations
from liftline.store.relation import no_rows

_CURRENCY = {"original_revenue": "DOUBLE", "_unconverted": "VARCHAR"}
"""Columns that conversions in one currency need not give."""
_UNUSED = ("user_links", "screenings", "first_activations")


class Rules(NamedTuple):
    """What enrolment and attribution need to know, where there is no experiment's file."""

    start: date
    window_days: int
    metrics: Sequence[Metric] = ()
    keeps_crossers: bool = True
    """Whether a user who saw two variants stays in the first, or else is left out."""
    unit: str | None = None
    cuped_days: int = 0
    mere_activations: Sequence[str] = ()

    def as_experiment(self, name: str) -> Experiment:
        test = Experiment.model_construct(
            start=self.start,
            window_days=self.window_days,
            unit=self.unit,
            cuped_days=self.cuped_days,
        )
        return test.named(name).measuring(self.metrics, self.mere_activations)


def observe(
    db: Connection, names: Sequence[str], rules: Rules, clicks: str, conversions: str
) -> list[Observations]:
    """Both queries give `day`, `timestamp`, `_date_only` and a `user_id` that is a person's.

    Clicks also have `experiment` and `variant`, and conversions `event` and `revenue`. Where
    the rules need them, the clicks give `unit`, and the conversions `_readings`.
    """
    experiments = list(map(rules.as_experiment, names))
    models, context = built_in_models(), TemplateContext(experiments)
    padding = "0 as _line, null::varchar as segments, true as in_period, null::varchar as exclusion"
    if not rules.unit:
        padding += ", null::varchar as unit"
    tables = {
        "stg_clicks": f"select *, {padding} from ({clicks})",
        "conversions": f"from ({conversions}) union all by name {no_rows(_CURRENCY)}",
        **{name: no_rows(models[name].types) for name in _UNUSED},
        **{name: shape.select(experiments) for name, shape in SEEDS.items()},
    }
    made = []

    def select(ref: Ref) -> str:
        if ref.name not in tables:
            model = models[ref.name]
            tables[ref.name] = model.sql(context, select, earlier=lambda: no_rows(model.types))
            if model.declared.materialized != "view":
                made.append(table := f"in_memory_{ref.name}")
                db.execute(f"create temp table {table} as {model.typed(tables[ref.name])}")
                tables[ref.name] = f"from {table}"
        return tables[ref.name]

    try:
        marts = {name: select(Ref(name)) for name in OBSERVED if name != SUMS}
        loader = ObservationLoader(db, marts, experiments, rules.keeps_crossers)
        return [loader.load(experiment) for experiment in experiments]
    finally:
        for table in made:
            db.execute(f"drop table if exists temp.{table}")
