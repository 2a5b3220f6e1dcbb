"""One asset for each SQL model, with `ref()` as lineage and its tests as checks."""

from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg

from liftline.analysis.catalog import ANALYSES
from liftline.assets.common import (
    PARTITION_ROWS,
    AssetFactory,
    Events,
    column_schema,
    findings_check,
    key,
    problems_check,
    record_by_day,
)
from liftline.fingerprint import fingerprint
from liftline.layout import MODELS_FOLDER
from liftline.logs.schema import LOGS
from liftline.models.building import DataTestError
from liftline.models.model import Context, Model, built_in_models
from liftline.models.seeds import SEEDS
from liftline.resources.pipeline import Pipeline


def built_in_model_asset(asset: AssetFactory, model: Model) -> dg.AssetsDefinition:
    is_daily = model.declared.materialized == "daily"

    @asset(
        model.name,
        group=model.file.split("/")[0],
        after=_refs(model),
        checks=_tests(model),
        **_description(model),
    )
    def build(context: dg.AssetExecutionContext, liftline: Pipeline) -> Events:
        with liftline.stage(context) as engine:
            try:
                relation = engine.models.relation(model.name)
            except DataTestError as error:
                if error.test in model.declared.tests:
                    yield findings_check(error.test, [str(error)])
                raise
            if is_daily:
                record_by_day(context, lambda day: {PARTITION_ROWS: relation.rows(day)})
            computed = engine.models.computed.get(model.name, [])
            # A partition is stored only once it has passed its tests.
            yield dg.MaterializeResult(
                metadata={"partitions_computed": len(computed)},
                check_results=[findings_check(test, []) for test in model.declared.tests],
            )

    return build


def team_model_asset(
    asset: AssetFactory, model: Model, team: Mapping[str, Model]
) -> dg.AssetsDefinition:
    @asset(
        model.name,
        group=MODELS_FOLDER,
        after=_upstream_assets(model, team),
        checks={"model_builds": "The SELECT runs and its tests pass.", **_tests(model)},
        **_description(model),
    )
    def build(context: dg.AssetExecutionContext, liftline: Pipeline) -> Events:
        with liftline.stage(context) as engine:
            engine.team_tables()
            problems = [p for p in engine.problems if p[:2] == (MODELS_FOLDER, model.name)]
            failed_test = getattr(engine.team_errors.get(model.name), "test", None)
            yield dg.MaterializeResult(
                check_results=[
                    problems_check("model_builds", problems),
                    *(
                        problems_check(test, problems if failed_test in (test, None) else [])
                        for test in model.declared.tests
                    ),
                ]
            )

    return build


def _upstream_assets(model: Model, team: Mapping[str, Model]) -> Iterator[str]:
    """An unknown or a circular ref is left out: it fails its model, and must not fail the job."""
    for name in _refs(model):
        yield from (a.name for a in ANALYSES if name in (table.name for table in a.tables))
        is_built_in = name in LOGS or name in SEEDS or name in built_in_models()
        if is_built_in or (name in team and model.name not in _ancestors(name, team)):
            yield name


def _ancestors(name: str, team: Mapping[str, Model]) -> set[str]:
    found: set[str] = set()
    waiting = [name]
    while waiting:
        refs = (team.keys() & _refs(team[waiting.pop()])) - found
        found |= refs
        waiting += refs
    return found


def _refs(model: Model) -> list[str]:
    return list(dict.fromkeys(ref.name for ref in model.needs(Context()).refs))


def _tests(model: Model) -> dict[str, str]:
    return {
        name: f"Unique: {', '.join(test.unique)}" if test.unique else f"Always: `{test.holds}`"
        for name, test in model.declared.tests.items()
    }


def _description(model: Model) -> Mapping[str, Any]:
    return {
        "description": f"{model.description}\n\n```sql\n{model.text}```",
        "code_version": fingerprint(model.text),
        "kinds": {"sql", "duckdb"},
        "metadata": column_schema(model.columns) | _column_lineage(model),
    }


def _column_lineage(model: Model) -> dict[str, object]:
    """A column keeps its name from model to model, so equal names are the lineage."""
    sources = {
        column: [dg.TableColumnDep(key(name), column) for name in _holders(model, column)]
        for column in model.columns
    }
    known = {column: deps for column, deps in sources.items() if deps}
    return {"dagster/column_lineage": dg.TableColumnLineage(known)} if known else {}


def _holders(model: Model, column: str) -> list[str]:
    """The nearest stored tables upstream that have the column."""
    stored = {str(kind): table.columns for kind, table in LOGS.items()}
    holders = []
    for name in _refs(model):
        upstream = built_in_models().get(name)
        if upstream and upstream.declared.materialized == "view":
            holders += _holders(upstream, column)
        elif column in (upstream.columns if upstream else stored.get(name, ())):
            holders.append(name)
    return list(dict.fromkeys(holders))
