"""The project, as a Dagster resource."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import Self

import dagster as dg
import duckdb
from pydantic import PrivateAttr

from liftline.common.days import Period
from liftline.common.errors import LiftlineError, UsageError
from liftline.common.folders import SETTINGS_FILE
from liftline.engine.compute import lack_of_memory
from liftline.engine.run import Engine, open_engine
from liftline.project.loading import load_project
from liftline.project.settings import ProjectSettings
from liftline.resources.history import for_history, recorded
from liftline.resources.killed_runs import alive, fail_killed_runs
from liftline.resources.unsafe_runs import delete_unsafe_runs

COMMAND_TAG = "liftline/command"
REPROCESS_TAG = "liftline/reprocess_from"
"""The first day to reprocess; the run's own is the last."""

_BACKFILL_TAG = "dagster/backfill"
_RETRIES = 2


class Pipeline(dg.ConfigurableResource["Pipeline"]):
    """A project's logs, store and compute."""

    project_dir: str
    _held: ExitStack = PrivateAttr(default_factory=ExitStack)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        """Spans the step's retries, and in one process its wait for a pool's slot."""
        root = Path(self.project_dir)
        with ExitStack() as stack:
            if context.instance and context.run and (root / SETTINGS_FILE).exists():
                stack.enter_context(alive(root, context.run.run_id))
                fail_killed_runs(root, context.instance, context.run.run_id)
            # Dagster abandons a step that it fails between two events, with the lock still held.
            stack.enter_context(self._held)
            yield self

    @contextmanager
    def engine(
        self, context: dg.AssetExecutionContext, key: Callable[[str], dg.AssetKey]
    ) -> Iterator[Engine]:
        """Holds the store's lock. A failure names its asset, and is retried if that may help."""
        engine = None
        try:
            self._held.close()  # An earlier try may have been abandoned.
            with self._held.enter_context(ExitStack()) as stack:
                stack.enter_context(_logging_to(context))
                project = load_project(Path(self.project_dir))
                delete_unsafe_runs(project, context.instance, context.run.run_id)
                days = _days(context, project.settings)
                reprocess = _reprocessed(context, days)
                engine = stack.enter_context(open_engine(project, days.last, reprocess))
                yield engine
        except Exception as error:
            cause = self._lasting_cause(error)
            if cause is None and context.retry_number < _RETRIES:
                raise dg.RetryRequested(_RETRIES, 2 * 2**context.retry_number) from recorded(error)
            cause = cause or f"{type(error).__name__}: {error}"
            # These quote only settings and paths.
            if not isinstance(error, UsageError | OSError):
                cause = for_history(cause)
            name = engine and engine.at_fault(error)
            if not name:
                raise dg.Failure(cause, allow_retries=False) from recorded(error)
            context.log_event(dg.AssetObservation(key(name), metadata={"failure": cause}))
            asset = {"asset": dg.MetadataValue.asset(key(name))}
            failure = dg.Failure(f"{name} failed: {cause}", asset, allow_retries=False)
            raise failure from recorded(error)

    def _lasting_cause(self, error: Exception) -> str | None:
        """Words for a fault that a retry cannot mend."""
        if advice := lack_of_memory(error):
            return advice
        if isinstance(error, LiftlineError):
            return str(error)
        if isinstance(error, OSError | duckdb.IOException | duckdb.TransactionException):
            return f"{self.project_dir}: the store could not be read or written: {error}"
        return None


def _days(context: dg.AssetExecutionContext, settings: ProjectSettings) -> Period:
    """The UI runs checks without a day. They judge the one that the project has reached."""
    if not context.has_partition_key and not context.has_partition_key_range:
        if context.selected_asset_keys:
            raise UsageError("Liftline's assets are kept by day, and this run has no partition")
        return Period(settings.start, settings.start)
    days = Period(*map(date.fromisoformat, context.partition_key_range))
    settings.check_day(days.first)
    return days


def _reprocessed(context: dg.AssetExecutionContext, days: Period) -> Period | None:
    if first := context.run.tags.get(REPROCESS_TAG):
        return Period(date.fromisoformat(first), days.last)
    return days if _BACKFILL_TAG in context.run.tags else None


class _StepLog(logging.Handler):
    def __init__(self, context: dg.AssetExecutionContext) -> None:
        super().__init__()
        self._log = context.log

    def emit(self, record: logging.LogRecord) -> None:
        self._log.log(record.levelno, "%s", for_history(self.format(record)))


@contextmanager
def _logging_to(context: dg.AssetExecutionContext) -> Iterator[None]:
    logger, handler = logging.getLogger("liftline"), _StepLog(context)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
