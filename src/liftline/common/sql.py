"""DuckDB connections, and quoting that keeps users' text out of the grammar."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection


def connect(database: Path | str = ":memory:", *, read_only: bool = False) -> Connection:
    """Opens DuckDB so that it downloads nothing and ignores the host's time zone."""
    db = duckdb.connect(
        database,
        read_only=read_only,
        config={"autoinstall_known_extensions": False, "preserve_insertion_order": True},
    )
    db.execute("set global TimeZone = 'UTC'; set enable_progress_bar = false")
    # For what it takes to be few rows DuckDB would loop, which is quadratic in a bot's clicks.
    db.execute("set global asof_loop_join_threshold = 0")
    # A partitioned COPY sorts what it holds, and smaller lots are a third quicker.
    db.execute("set global partitioned_write_flush_threshold = 131072")
    return db


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def literals(values: Iterable[object]) -> str:
    """A DuckDB list of text values."""
    return "[" + ", ".join(map(literal, values)) + "]"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def row_hash(types: Mapping[str, str]) -> str:
    """SQL for a hash of these columns, which changes with any of them.

    DuckDB's own is the same for many texts that differ only in every eighth character.
    """
    texts = [identifier(name) for name, kind in types.items() if kind == "VARCHAR"]
    shifted = [f"if(strlen({text}) > 8, '.' || {text}, null)" for text in texts]
    return f"hash({', '.join([*map(identifier, types), *shifted])})"


def types_of(db: Connection, query: str) -> dict[str, str]:
    rows = db.sql(query)
    return dict(zip(rows.columns, map(str, rows.types), strict=True))


def with_value(value: str, name: str, body: str) -> str:
    """SQL that works a value out once, and only on the rows that reach it."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"
