"""The SQL models: Liftline's, and a project's own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from liftline.common.errors import InputError
from liftline.common.folders import MODELS_FOLDER
from liftline.engine.models.model import Model
from liftline.engine.models.relations import WHOLE
from liftline.engine.models.team import BUILD_CHECK
from liftline.engine.models.writing import DataTestError
from liftline.engine.stages.stage import ROWS, CheckResult, DailyFigures, Stage, Summary
from liftline.project.project import Problem

if TYPE_CHECKING:
    from liftline.engine.run import Engine


class ModelStage(Stage):
    def __init__(
        self, model: Model, reads: Sequence[str], checks: Mapping[str, str] | None = None
    ) -> None:
        tests = {name: test.description for name, test in model.declared.tests.items()}
        super().__init__(
            name=model.name,
            group=model.file.split("/")[0],
            description=f"{model.description}\n\n```sql\n{model.text}```",
            reads=reads,
            checks={**(checks or {}), **tests},
            columns=model.declared.columns,
            kinds=["sql", "duckdb"],
            is_view=model.declared.materialized == "view",
        )
        self.model = model

    def run(self, engine: Engine) -> None:
        engine.models.build(self.model)

    def summary(self, engine: Engine) -> Summary:
        relation = engine.models.relation(self.name)
        # A partition is stored only once it has passed its tests.
        checks = dict.fromkeys(self.checks, CheckResult())
        if self.is_view:
            return Summary(checks=checks, table=relation.select([]))
        partitions = engine.workspace.manifest.models[self.name].partitions
        latest = relation.select(sorted(day for day, part in partitions.items() if part.rows)[-1:])
        facts = {"partitions_computed": len(engine.models.computed[self.name])}
        return Summary(facts, checks, latest, latest, sum(p.rows for p in partitions.values()))

    def daily_figures(self, engine: Engine) -> DailyFigures | None:
        if self.model.declared.materialized != "daily":
            return None
        partitions = engine.workspace.manifest.models[self.name].partitions
        return {day: {ROWS: partition.rows} for day, partition in partitions.items()}


class TeamModelStage(ModelStage):
    """One that fails does so alone, and keeps its last good rows."""

    def __init__(self, model: Model, reads: Sequence[str]) -> None:
        super().__init__(model, reads, {BUILD_CHECK: "The SELECT runs and its tests pass."})

    def run(self, engine: Engine) -> None:
        try:
            super().run(engine)
        except InputError as error:
            engine.problems.append(Problem(MODELS_FOLDER, self.name, str(error)))

    def summary(self, engine: Engine) -> Summary:
        error = engine.models.errors.get(self.name)
        failures = dict.fromkeys(self.checks, str(error)) if error else {}
        if isinstance(error, DataTestError):
            failures = {BUILD_CHECK: str(error), **error.failures}
        checks = dict.fromkeys(self.checks, CheckResult())
        checks |= {name: CheckResult([message]) for name, message in failures.items()}
        if error:
            return Summary(checks=checks, is_built=False)
        stored = engine.models.relation(self.name).select()
        rows = engine.workspace.manifest.models[self.name].partitions[WHOLE].rows
        return Summary(checks=checks, table=stored, preview=stored, rows=rows)
