"""Lets DuckDB read a caller's data in place."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from typing import TYPE_CHECKING, TypeAlias, Union

import duckdb

from liftline.api.arguments import one_of
from liftline.common.errors import InputError
from liftline.common.sql import Connection, connect, identifier

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Data: TypeAlias = Union["pd.DataFrame", "pa.Table", str, PathLike[str]]
"""A data frame, an Arrow table, or the path or glob of Parquet files."""


@contextmanager
def opened(**tables: Data) -> Iterator[Connection]:
    """A connection with a view of each table. What DuckDB cannot read is an InputError."""
    try:
        with connect() as db:
            for name, data in tables.items():
                if isinstance(data, str | PathLike):
                    _parquet(db, fspath(data)).create_view(name)
                else:
                    db.register(name, data)
            yield db
    except duckdb.Error as error:
        raise InputError(f"the data cannot be used: {str(error).splitlines()[0]}") from error


def _parquet(db: Connection, path: str) -> duckdb.DuckDBPyRelation:
    try:
        return db.read_parquet(path)
    except duckdb.InvalidInputException as error:
        raise InputError(
            f"{path} is not a whole Parquet file; read any other kind into a data frame first"
        ) from error


def column(db: Connection, table: str, name: str) -> str:
    """The quoted name of a column that the table must have."""
    one_of(f"column of the {table} named", name, db.table(table).columns)
    return identifier(name)
