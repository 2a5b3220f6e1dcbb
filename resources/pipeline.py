"""The project, as a Dagster resource: one open engine for all the steps in a process."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path

import dagster as dg
import duckdb
from pydantic import PrivateAttr

from liftline.days import Period
from liftline.engine import Engine, open_engine
from liftline.errors import LiftlineError
from liftline.project import load_project

FIRST_DAY_TAG = "dagster/asset_partition_range_start"
LAST_DAY_TAG = "dagster/asset_partition_range_end"
REPROCESS_TAG = "liftline/reprocess"
_BACKFILL_TAG = "dagster/backfill"


class Pipeline(dg.ConfigurableResource["Pipeline"]):
    """A project's logs, store and compute. It holds the store's lock from first use."""

    project_dir: str

    _stack: ExitStack = PrivateAttr(default_factory=ExitStack)
    _engine: Engine | None = PrivateAttr(default=None)

    @contextmanager
    def stage(self, context: dg.AssetExecutionContext) -> Iterator[Engine]:
        """The engine, for one step. Faults that a retry cannot mend are not retried."""
        handler = _StepLog(context)
        logging.getLogger("liftline").addHandler(handler)
        try:
            self._engine = self._engine or self._open(context)
            yield self._engine
        except Exception as error:
            # What the engine has not committed is dropped, so that a retry starts clean.
            self._engine = None
            self._stack.__exit__(type(error), error, None)
            if isinstance(error, LiftlineError):
                raise dg.Failure(str(error), allow_retries=False) from None
            if isinstance(error, OSError | duckdb.IOException | duckdb.TransactionException):
                message = f"{self.project_dir}: the store could not be read or written: {error}"
                raise dg.Failure(message, allow_retries=False) from error
            raise
        finally:
            logging.getLogger("liftline").removeHandler(handler)

    def _open(self, context: dg.AssetExecutionContext) -> Engine:
        project = load_project(Path(self.project_dir))
        days = Period(*map(date.fromisoformat, context.partition_key_range))
        is_backfill = REPROCESS_TAG in context.run.tags or _BACKFILL_TAG in context.run.tags
        engine = open_engine(project, days.last, days if is_backfill else None)
        return self._stack.enter_context(engine)

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        self._engine = None
        self._stack.close()


class _StepLog(logging.Handler):
    def __init__(self, context: dg.AssetExecutionContext) -> None:
        super().__init__()
        self._log = context.log

    def emit(self, record: logging.LogRecord) -> None:
        self._log.log(record.levelno, "%s", self.format(record))


logging.getLogger("liftline").setLevel(logging.INFO)
