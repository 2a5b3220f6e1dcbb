"""The one seam between a single machine and a cluster: a map over files or shards."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar
from uuid import uuid4

import duckdb

from liftline.common.errors import LiftlineError, needs_extra
from liftline.common.folders import SETTINGS_FILE
from liftline.common.sql import Connection, connect, literal

Task = TypeVar("Task")
Result = TypeVar("Result")

_BYTES_A_ROW = 200


@dataclass(frozen=True)
class Limits:
    memory: str
    spill_folder: Path

    def connect(self) -> Connection:
        db = connect()
        db.execute(f"set memory_limit = {literal(self.memory)}")
        db.execute(f"set temp_directory = {literal(self.spill_folder / uuid4().hex)}")
        return db


def rows_in_memory(db: Connection) -> int:
    """How many clicks one query can sort or join without spilling."""
    [(limit,)] = db.execute(
        "select parse_formatted_bytes(current_setting('memory_limit'))"
    ).fetchall()
    return int(limit) // _BYTES_A_ROW


def lack_of_memory(error: Exception) -> str | None:
    """In place of DuckDB's words, which advise SET commands that a user cannot give."""
    if not isinstance(error.__cause__ or error, duckdb.OutOfMemoryException):
        return None
    return f"{str(error).splitlines()[0]}. Raise compute.memory_limit in {SETTINGS_FILE}."


class Compute(Protocol):
    @property
    def workers(self) -> int:
        """How many machines or processes share a map."""

    def map(
        self,
        work: Callable[[Connection, Task], Result],
        tasks: Sequence[Task],
        *,
        light: bool = False,
    ) -> Iterator[Result]:
        """Results in the tasks' order. A task may run twice, so it writes only to new names.

        Several `light` tasks fit in one process's memory at once.
        """

    def close(self) -> None: ...


class LocalCompute:
    workers = 1

    def __init__(self, db: Connection) -> None:
        self._db = db

    def map(
        self,
        work: Callable[[Connection, Task], Result],
        tasks: Sequence[Task],
        *,
        light: bool = False,
    ) -> Iterator[Result]:
        if not light:
            yield from (work(self._db, task) for task in tasks)
            return

        def on_own_cursor(task: Task) -> Result:
            with self._db.cursor() as cursor:
                return work(cursor, task)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            yield from pool.map(on_own_cursor, tasks)

    def close(self) -> None:
        """The connection is its owner's to close."""


class DaskCompute:
    def __init__(self, address: str, limits: Limits) -> None:
        self._limits = limits
        try:
            from distributed import Client

            self._client = Client(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, timeout=60)
        except ImportError as error:
            raise LiftlineError(f"compute.dask_scheduler {needs_extra('dask')}") from error
        except (OSError, ValueError) as error:
            raise LiftlineError(f"compute.dask_scheduler: {error}") from error
        self.workers = len(self._client.nthreads())

    def map(
        self,
        work: Callable[[Connection, Task], Result],
        tasks: Sequence[Task],
        *,
        light: bool = False,
    ) -> Iterator[Result]:
        shared = (work, self._limits, duckdb.__version__)
        futures = [self._client.submit(_on_worker, *shared, task, pure=False) for task in tasks]
        return (future.result() for future in futures)

    def close(self) -> None:
        self._client.close()


def _on_worker(
    work: Callable[[Connection, Task], Result], limits: Limits, version: str, task: Task
) -> Result:
    from distributed import get_worker

    # Shards are cut by DuckDB's hash, which may differ between its versions.
    if duckdb.__version__ != version:
        raise LiftlineError(f"a Dask worker has DuckDB {duckdb.__version__}, not {version}")
    if not limits.spill_folder.is_dir():
        raise LiftlineError(f"a Dask worker cannot see {limits.spill_folder}")
    with limits.connect() as db:
        db.execute(f"set threads = {get_worker().state.nthreads}")
        return work(db, task)
