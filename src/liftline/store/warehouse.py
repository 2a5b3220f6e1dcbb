"""Opens a project's published warehouse for reading."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from liftline.common.errors import LiftlineError, UsageError
from liftline.common.folders import WAREHOUSE_FILE
from liftline.common.sql import Connection, connect, literal


def open_warehouse(root: Path) -> Connection:
    path = root / WAREHOUSE_FILE
    if not path.is_file():
        raise UsageError(f"{path}: no such file. `liftline run` writes it.")
    # DuckDB shares an open database by its path within a process, and would serve a replaced one.
    db = connect()
    try:
        db.execute(f"attach {literal(path)} as warehouse (read_only); use warehouse")
    except duckdb.IOException as error:
        raise LiftlineError(f"{path}: {str(error).splitlines()[0]}") from error
    return db


@contextmanager
def current_tables() -> Iterator[None]:
    """For queries of Liftline's own, which fail only on a warehouse of another shape."""
    try:
        yield
    except (duckdb.BinderException, duckdb.CatalogException) as error:
        raise UsageError("another release wrote the warehouse; `liftline run` renews it") from error
