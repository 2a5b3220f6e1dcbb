"""Opens a file by what it holds, whatever its name ends in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb

from liftline.common.sql import identifier, literal
from liftline.sources.reading.delimited import delimited_rows
from liftline.sources.reading.json_lines import json_rows
from liftline.sources.reading.parameters import with_parameters
from liftline.sources.reading.paths import is_part, path_columns
from liftline.sources.reading.rows import (
    TEXT,
    Request,
    Rows,
    distinct_names,
    file_literal,
    first_line,
    key,
    plain_name,
    scan_parquet,
)
from liftline.sources.reading.unpacking import Content
from liftline.sources.reading.workbook import workbook_rows
from liftline.sources.settings import Source

_MACHINE_FAULTS = (
    duckdb.OutOfMemoryException,
    duckdb.InterruptException,
    duckdb.FatalException,
    duckdb.InternalException,
)
_WRITE_FAULT = re.compile(r"(?i)write|space left|quota|fsync|too large|too many open")


def open_rows(request: Request, content: Content, *, presume: bool = False) -> Rows:
    """The file's columns, and those that its folders name."""
    rows = with_parameters(request, _own_rows(request, content, presume))
    own = set(map(key, rows.types))
    more = {
        plain_name(name): value
        for name, value in path_columns(request.name).items()
        if key(name) not in own and name != "_line"
    }
    cells = "".join(f", {literal(value)} as {identifier(name)}" for name, value in more.items())
    types = {**rows.types, **dict.fromkeys(more, TEXT)}
    return replace(rows, sql=f"select *{cells} from ({rows.sql})", types=types) if more else rows


def _own_rows(request: Request, content: Content, presume: bool) -> Rows:
    if content.kind == "parquet":
        return _parquet_rows(request, content.path)
    if content.kind == "workbook":
        return workbook_rows(request, content.path)
    if not content.lines and is_part(request.name):  # A worker that had no rows to write.
        return Rows(
            "select 0 as _line, '' as blank where false", {"blank": TEXT}, 0, is_sparse=True
        )
    with content.path.open("rb") as stream:
        start = stream.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n")
    if re.match(rb"\[\s*\{|\{\r?\n", start):
        raise request.refusal("a JSON document; write it as JSON Lines, with one object a line")
    is_named_json = re.search(r"(?i)\.(nd)?jsonl?(\.\w+)?$", request.name)
    if is_named_json or (start.startswith(b"{") and not request.form.names):
        return json_rows(request, content)
    return delimited_rows(request, content, presume=presume)


def _parquet_rows(request: Request, path: Path) -> Rows:
    scan = scan_parquet(path)
    relation = request.db.sql(f"from {scan}")
    request.check_width(len(relation.columns))
    instants = _instants(request, path)
    types, values = {}, []
    for place, name in enumerate(distinct_names(relation.columns)):
        value, types[name] = f"#{place + 1}", str(relation.types[place])
        if types[name] == "BLOB":  # Text that its writer did not mark as such.
            value, types[name] = f"coalesce(try(decode({value})), {value}::varchar)", TEXT
        elif relation.columns[place] in instants and types[name].startswith("TIMESTAMP"):
            value, types[name] = f"timezone('UTC', {value}::timestamp)", "TIMESTAMP WITH TIME ZONE"
        values.append(f"{value} as {identifier(name)}")
    cells = ", ".join(values)
    [(count,)] = request.db.execute(f"select count(*) from {scan}").fetchall()
    return Rows(f"select row_number() over () as _line, {cells} from {scan}", types, count)


def _instants(request: Request, path: Path) -> set[str]:
    """Spark's INT96 times are in UTC, though unmarked. A stated `timezone` says otherwise."""
    if isinstance(request.form, Source) and request.form.timezone:
        return set()
    query = f"select name from parquet_schema({file_literal(path)}) where type = 'INT96'"
    return {name for (name,) in request.db.execute(query).fetchall()}


@contextmanager
def refusing_damage(request: Request) -> Iterator[None]:
    """Blames the file for what DuckDB cannot read, but not for a lack of disk or memory."""
    try:
        yield
    except _MACHINE_FAULTS:
        raise
    except duckdb.Error as error:
        cause = re.sub(r"""(['"])/.*?\1""", "it", first_line(error))
        is_ours = _WRITE_FAULT.search(cause) or cause.startswith("Cannot open file")
        if isinstance(error, duckdb.IOException) and is_ours:
            raise
        raise request.refusal(f"cannot be read: {cause}") from error
