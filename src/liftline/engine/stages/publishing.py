"""The warehouse, and the files that are made from it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from liftline.common.folders import REPORTS_FOLDER, REPORTS_INDEX, WAREHOUSE_FILE
from liftline.engine.catalog import ANALYSES, RESULT_TABLES
from liftline.engine.models.model import built_in_models
from liftline.engine.results.stored import ResultTable
from liftline.engine.stages.stage import CheckResult, Stage, Summary
from liftline.publish.copies.destinations import copy_results
from liftline.publish.outputs import write_outputs
from liftline.publish.warehouse import publish

if TYPE_CHECKING:
    from liftline.engine.run import Engine

WAREHOUSE = "warehouse"
REPORTS = "reports"


class WarehouseStage(Stage):
    def __init__(self, reads: Sequence[str]) -> None:
        super().__init__(
            name=WAREHOUSE,
            group="publishing",
            description="Publishes every table to warehouse.duckdb in one step, and sends alerts.",
            reads=reads,
            checks={"everything_is_current": "No file, subject or model shows older results."},
        )
        self._was_new = False

    def run(self, engine: Engine) -> None:
        workspace, manifest = engine.workspace, engine.workspace.manifest
        engine.problems = [
            problem._replace(message=manifest.erased_ids.redact_message(problem.message))
            for problem in (*engine.problems, *engine.team.problems)
        ]
        own = sorted(engine.team.models)
        for name in manifest.models.keys() - own - built_in_models().keys():
            del manifest.models[name]
        for name in manifest.analyses.keys() - {analysis.name for analysis in ANALYSES}:
            del manifest.analyses[name]
        manifest.published.settled = {name: a.settled for name, a in manifest.analyses.items()}
        manifest.published.through = workspace.through
        found = {name: engine.models.last_good(engine.team.models[name]) for name in own}
        tables = {name: table for name, table in found.items() if table}
        publishing = partial(
            publish, workspace, engine.logs, engine.source_days, engine.models.relation, tables
        )
        self._was_new = publishing(engine.problems)
        if failed_copies := list(copy_results(workspace)):
            engine.problems += failed_copies
            publishing(engine.problems)
        manifest.published.inputs = engine.input_signature

    def summary(self, engine: Engine) -> Summary:
        workspace = engine.workspace
        decisions = ResultTable(workspace, RESULT_TABLES["decisions"]).select()
        return Summary(
            facts={
                "path": workspace.project.root / WAREHOUSE_FILE,
                "through": str(workspace.through),
                "changed": self._was_new,
            },
            checks={"everything_is_current": CheckResult.of(engine.problems)},
            preview=f"""
                select experiment, decision, variant, reason from ({decisions})
                where as_of = '{workspace.through}' order by all
            """,
        )


class ReportsStage(Stage):
    def __init__(self) -> None:
        super().__init__(
            name=REPORTS,
            group="publishing",
            description="The HTML reports, the exports, and the allocations that a site serves.",
            reads=[WAREHOUSE],
            kinds=["python"],
        )

    def run(self, engine: Engine) -> None:
        write_outputs(engine.workspace)

    def summary(self, engine: Engine) -> Summary:
        return Summary({"path": engine.workspace.project.root / REPORTS_FOLDER / REPORTS_INDEX})
