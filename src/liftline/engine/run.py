"""Runs stages. Dagster's asset, the commands and the Python API all come through here.

A stage runs after those that it reads, once, and does only the work that is stale. So any
selection of stages, in any order and after any crash, leaves a consistent store.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from liftline.common.days import Period
from liftline.common.errors import LiftlineError, TableError
from liftline.engine.catalog import RESULT_TABLES
from liftline.engine.compute import Compute, DaskCompute, Limits, LocalCompute, lack_of_memory
from liftline.engine.models.graph import ModelGraph
from liftline.engine.results.inputs import SharedInputs
from liftline.engine.results.runner import Runner
from liftline.engine.results.running_sums import RunningSums
from liftline.engine.results.stored import ResultTable, SettledDays
from liftline.engine.stages.graph import build_stages, team_models, with_upstream
from liftline.engine.stages.logs import LOG_FILES
from liftline.engine.stages.stage import Stage
from liftline.engine.workspace import Workspace
from liftline.project.loading import load_project
from liftline.project.project import Problem, Project
from liftline.project.watch import input_signature
from liftline.sources.feeds.source_days import SourceDays
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.logs.users.cleaned import cleaned_log
from liftline.sources.schema import LOGS, SourceKind
from liftline.store.locks import locked
from liftline.store.manifest import SourceState
from liftline.store.store import Store


@dataclass(frozen=True)
class Outcome:
    through: date
    """The last day that has results."""
    problems: tuple[Problem, ...]
    """What failed alone. Everything else was published."""


class Engine:
    """What the stages of one run share."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.input_signature = input_signature(workspace.project)
        self.team = team_models(workspace.project.root)
        self.stages = build_stages(self.team)
        self.logs: dict[SourceKind, CleanedLog] = {}
        self.source_days = SourceDays()
        self.sums = RunningSums(workspace)
        self.problems: list[Problem] = []
        self.running: str | None = None
        """The stage that is at work, or that raised."""
        self._done: set[Stage] = set()

    @cached_property
    def models(self) -> ModelGraph:
        results = {n: ResultTable(self.workspace, table) for n, table in RESULT_TABLES.items()}
        settled = SettledDays(self.workspace, RESULT_TABLES["variant_estimates"])
        return ModelGraph(self.workspace, self.logs, {**results, "_settled_experiments": settled})

    @cached_property
    def runner(self) -> Runner:
        return Runner(
            SharedInputs(
                self.workspace, self.logs, self.models.relation, self.source_days, self.sums
            )
        )

    def stream(self, names: Iterable[str]) -> Iterator[Stage]:
        """Runs the named stages and all that they read, and yields each once it is committed."""
        for stage in with_upstream(self.stages, names):
            if stage not in self._done:
                self.running = stage.name
                stage.run(self)
                if not stage.is_view:
                    self.workspace.store.commit()
                self._done.add(stage)
                yield stage
                self.running = None

    def at_fault(self, error: Exception) -> str | None:
        """The table in whose name the run fails."""
        return error.table if isinstance(error, TableError) else self.running

    def take_logs_as_stored(self) -> None:
        """In place of reading the users' files."""
        for kind in LOGS:
            self.workspace.manifest.sources.setdefault(kind, SourceState())
        for kind in LOGS:
            self.logs[kind] = cleaned_log(self.workspace, kind)
        self._done.add(self.stages[LOG_FILES])

    def run(self, *names: str) -> None:
        """With no names, runs every stage."""
        list(self.stream(names or self.stages))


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
        try:
            engine.run()
        except Exception as error:
            if advice := lack_of_memory(error):
                raise LiftlineError(f"{engine.at_fault(error)} failed: {advice}") from error
            raise
        return Outcome(engine.workspace.through, tuple(engine.problems))
