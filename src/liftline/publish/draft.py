"""Writes a database file that any DuckDB client can open."""

from collections.abc import Iterable
from pathlib import Path

from liftline.common.files import flush
from liftline.common.sql import Connection, literal


def write_draft(db: Connection, path: Path, statements: Iterable[str]) -> None:
    """The statements know the file as `draft`."""
    # The oldest storage version, so that old clients open it.
    attach = f"attach {literal(path)} as draft (storage_version 'v1.0.0')"
    closing = ["commit", "checkpoint draft", "detach draft"]
    db.execute(";\n".join([attach, "begin", *statements, *closing]))
    flush(path)
