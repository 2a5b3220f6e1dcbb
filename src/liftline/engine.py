"""The pipeline's stages. Dagster's assets, the commands and the Python API all call these.

Each stage first brings what it reads up to date, once, and does only the work that is stale.
So any subset of stages, in any order and after any crash, leaves a consistent store.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from liftline.analysis.catalog import ANALYSES, RESULT_TABLES
from liftline.analysis.contract import Analysis
from liftline.compute import Compute, DaskCompute, Limits, LocalCompute
from liftline.days import Period
from liftline.errors import InputError
from liftline.layout import MODELS_FOLDER
from liftline.locks import locked
from liftline.logs.cleaned import CleanedLog
from liftline.logs.duplicates import update_duplicates
from liftline.logs.ingest import Ingest
from liftline.logs.schema import LOGS
from liftline.models.graph import ModelGraph
from liftline.models.model import built_in_models, team_models
from liftline.models.seeds import SEEDS
from liftline.project import Problem, Project, load_project
from liftline.publish.outputs import write_outputs
from liftline.publish.warehouse import TABLES, publish
from liftline.relation import Relation
from liftline.results.inputs import Library
from liftline.results.runner import AnalysisRun, ResultTable, Runner
from liftline.settings.sources import SourceKind
from liftline.store.store import Store
from liftline.watch import input_signature
from liftline.workspace import Workspace

RESERVED_NAMES = {
    *("log_files", "settings", "warehouse", "reports"),
    *LOGS,
    *SEEDS,
    *built_in_models(),
    *(table.name for table in TABLES),
    *(analysis.name for analysis in ANALYSES),
}
"""A project's own model cannot take the name of a table or an asset."""


@dataclass(frozen=True)
class Outcome:
    through: date
    """The last day that has results."""
    problems: tuple[Problem, ...]
    """What failed alone. Everything else was published."""


class Engine:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.problems = list(workspace.project.problems)
        self.team_errors: dict[str, InputError] = {}
        self._analysed: dict[str, AnalysisRun] = {}
        self._signature = input_signature(workspace.project)
        self._earlier_versions: dict[SourceKind, dict[date, str]] = {}

    @cached_property
    def logs(self) -> dict[SourceKind, CleanedLog]:
        for kind in LOGS:
            ingest = Ingest(self.workspace, kind)
            self._earlier_versions[kind] = CleanedLog(self.workspace, kind).versions
            self.problems += ingest.run()
            update_duplicates(self.workspace, kind)
            self.workspace.store.commit()
        return {kind: CleanedLog(self.workspace, kind) for kind in LOGS}

    def restated_days(self, kind: SourceKind) -> list[date]:
        """The days that had rows before this run, and have others now."""
        log = self.logs[kind]
        return [day for day, old in self._earlier_versions[kind].items() if log.version(day) != old]

    @cached_property
    def models(self) -> ModelGraph:
        return ModelGraph(self.workspace, self.logs)

    @cached_property
    def _runner(self) -> Runner:
        relations = self.models.built_ins()
        self.workspace.store.commit()
        return Runner(Library(self.workspace, self.logs, relations))

    def analyse(self, analysis: Analysis[Any]) -> AnalysisRun:
        if analysis.name not in self._analysed:
            for upstream in ANALYSES:
                if upstream.name in analysis.after:
                    self.analyse(upstream)
            self._analysed[analysis.name] = self._runner.run(analysis)
            self.problems += self._analysed[analysis.name].problems
        return self._analysed[analysis.name]

    def team_tables(self) -> dict[str, Relation]:
        """The project's own models. One that fails keeps its last good rows."""
        return self._team_tables

    @cached_property
    def _team_tables(self) -> dict[str, Relation]:
        for analysis in ANALYSES:
            self.analyse(analysis)
        models, problems = team_models(self.workspace.project.root, RESERVED_NAMES)
        results = {name: ResultTable(self.workspace, t) for name, t in RESULT_TABLES.items()}
        self.models.extend(results, models)
        for name in models:
            try:
                self.models.relation(name)
            except InputError as error:
                self.team_errors[name] = error
                problems.append(Problem(MODELS_FOLDER, name, str(error)))
        self.problems += problems
        names = models.keys() | {problem.name for problem in problems} - RESERVED_NAMES
        stored = self.workspace.manifest.models
        for name in stored.keys() - names - built_in_models().keys():
            del stored[name]
        return {name: table for name in sorted(names) if (table := self.models.last_good(name))}

    def publish(self) -> bool:
        """Gives whether there was anything new."""
        return self._is_new

    @cached_property
    def _is_new(self) -> bool:
        team_tables = self.team_tables()
        analyses = self.workspace.manifest.analyses
        for name in analyses.keys() - {analysis.name for analysis in ANALYSES}:
            del analyses[name]
        is_new = publish(self.workspace, self.logs, team_tables, self.problems)
        self.workspace.manifest.published.inputs = self._signature
        return is_new

    def report(self) -> None:
        self.publish()
        write_outputs(self.workspace)

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.workspace.through, tuple(self.problems))


@contextmanager
def open_engine(project: Project, day: date, reprocess: Period | None = None) -> Iterator[Engine]:
    """Holds the store's lock. An earlier `day` than the store has reached removes nothing."""
    project.settings.check_day(day)
    compute_settings = project.settings.compute
    with locked(project.root), ExitStack() as stack:
        store = Store(project.root)
        # A crashed run's litter goes first: it may be what filled the disk.
        store.vacuum(project.settings.grace_hours)
        limits = Limits(compute_settings.memory_limit, store.spill_folder)
        db = stack.enter_context(limits.connect())
        compute: Compute = LocalCompute(db)
        if compute_settings.dask_scheduler:
            compute = DaskCompute(compute_settings.dask_scheduler, limits)
        stack.callback(compute.close)
        through = store.manifest.through = max(day, store.manifest.through or day)
        yield Engine(Workspace(project, store, db, compute, through, reprocess))
        stack.close()
        store.vacuum(project.settings.grace_hours)


def run(project: Path | str = ".", day: date | str | None = None) -> Outcome:
    """Brings a project up to date through `day` (default: yesterday), without Dagster."""
    loaded = load_project(Path(project))
    last_day = date.fromisoformat(day) if isinstance(day, str) else day
    with open_engine(loaded, last_day or loaded.settings.yesterday()) as engine:
        engine.report()
        return engine.outcome
