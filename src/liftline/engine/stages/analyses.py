"""The analyses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from liftline.common.sql import identifier
from liftline.engine.analysis import Analysis
from liftline.engine.results.runner import AnalysisRun
from liftline.engine.results.stored import StoredResults
from liftline.engine.stages.stage import ROWS, CheckResult, DailyFigures, Stage, Summary

if TYPE_CHECKING:
    from liftline.engine.run import Engine


class AnalysisStage(Stage):
    def __init__(self, analysis: Analysis[Any], reads: Sequence[str]) -> None:
        tables = "\n".join(f"- `{table.name}`: {table.description}" for table in analysis.tables)
        super().__init__(
            name=analysis.name,
            group=analysis.folder or "models",
            description=f"{analysis.description}\n\n{tables}",
            reads=reads,
            checks={"subjects_are_computed": "No subject failed.", **analysis.checks},
            columns=analysis.tables[0].columns,
            kinds=["python"],
        )
        self._analysis = analysis
        self._done = AnalysisRun()

    def run(self, engine: Engine) -> None:
        self._done = engine.runner.run(self._analysis)
        engine.problems += self._done.problems

    def summary(self, engine: Engine) -> Summary:
        done, table = self._done, self._analysis.tables[0]
        stored = StoredResults(engine.workspace, self._analysis)
        rows, latest = stored.select(table), stored.latest(table)
        [(count,)] = engine.workspace.db.execute(f"select count(*) from ({rows})").fetchall()
        checks = self._checks(engine, latest) if self._analysis.checks else {}
        return Summary(
            facts={"subjects_computed": done.subjects, "computed_from": str(done.first_day or "")},
            checks={"subjects_are_computed": CheckResult.of(done.problems), **checks},
            table=rows,
            preview=f"from ({latest}) order by all",
            rows=count,
        )

    def _checks(self, engine: Engine, rows: str) -> dict[str, CheckResult]:
        subject = identifier(self._analysis.tables[0].subject_column)
        # A test with an outcome repeats its last findings, which nobody can act on any more.
        experiments = engine.workspace.project.experiments if self._analysis.every_day else []
        closed = {each.name for each in experiments if each.outcome_by(engine.workspace.through)}
        query = f"""
            select concat({subject}, ': ', detail), {subject}, check_name, status from ({rows})
            where status in ('fail', 'warn') order by all
        """
        found = defaultdict(list)
        for text, owner, name, status in engine.workspace.db.execute(query).fetchall():
            if owner not in closed:
                found[name, status].append(text)
        return {
            name: CheckResult(found[name, "fail"], found[name, "warn"])
            for name in self._analysis.checks
        }

    def daily_figures(self, engine: Engine) -> DailyFigures | None:
        analysis = self._analysis
        if not analysis.every_day:
            return None
        stored = StoredResults(engine.workspace, analysis)
        tables = {table.name: f"({stored.select(table)})" for table in analysis.tables}
        rows = f"select as_of, '{ROWS}', count(*) from {{{analysis.tables[0].name}}} group by all"
        figures: DailyFigures = defaultdict(dict)
        for query in filter(None, [rows, analysis.plot]):
            found = engine.workspace.db.execute(query.format_map(tables)).fetchall()
            for day, label, value in found:
                figures[day][label] = value
        return dict(figures)
