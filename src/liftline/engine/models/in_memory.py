"""Runs the built-in models on clicks that are not a project's, so enrolment is written once."""

from collections.abc import Sequence

from liftline.common.sql import Connection
from liftline.engine.analysis import OBSERVED
from liftline.engine.models.model import Ref, TemplateContext, built_in_models
from liftline.engine.models.seeds import SEEDS
from liftline.engine.results.observations import ObservationLoader
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import Observations
from liftline.store.relation import no_rows

_CURRENCY = {"original_revenue": "DOUBLE", "_unconverted": "VARCHAR"}
"""Columns that conversions in one currency need not give."""


def observe(
    db: Connection, experiments: Sequence[Experiment], clicks: str, conversions: str
) -> list[Observations]:
    """Both queries give `day`, `timestamp`, `_date_only` and a `user_id` that is a person's.

    Clicks also have `experiment` and `variant`, and conversions `event` and `revenue`. If an
    experiment has a unit, the clicks give it as `unit`.
    """
    models, context = built_in_models(), TemplateContext(experiments)
    padding = "0 as _line, null::varchar as segments, true as in_period, null::varchar as exclusion"
    if not any(experiment.unit for experiment in experiments):
        padding += ", null::varchar as unit"
    tables = {
        "stg_clicks": f"select *, {padding} from ({clicks})",
        "conversions": f"from ({conversions}) union all by name {no_rows(_CURRENCY)}",
        "user_links": no_rows(models["user_links"].types),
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
        loader = ObservationLoader(db, {name: select(Ref(name)) for name in OBSERVED}, experiments)
        return [loader.load(experiment) for experiment in experiments]
    finally:
        for table in made:
            db.execute(f"drop table if exists temp.{table}")
