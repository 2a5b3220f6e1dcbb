"""An extract: a table's rows in a local Parquet file, written a few batches at a time."""

from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from liftline.common.errors import InputError
from liftline.common.fingerprint import fingerprint
from liftline.common.sql import Connection, identifier, literal, row_hash, types_of
from liftline.sources.reading.rows import scan_parquet

Batches = Generator[pa.RecordBatch, None, None]
"""At least one, which may be empty."""

_ROW_GROUP_BYTES = 8_000_000
_DICTIONARY_BYTES = 8_192
"""In a column whose values fit, such as the variant, DuckDB trims and hashes each only once."""


class Digest(NamedTuple):
    rows: int
    value: str


def no_rows(schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)


def is_storable(kind: pa.DataType) -> bool:
    """Whether Parquet has a form for it, and for all that is nested in it."""
    if pa.types.is_interval(kind) or pa.types.is_union(kind):
        return False
    return all(is_storable(kind.field(n).type) for n in range(kind.num_fields))


def write_extract(db: Connection, batches: Batches, path: Path) -> Path:
    """The file is read once or twice and deleted, so no time goes into making it small."""
    import pyarrow.parquet as pq

    with closing(batches):
        first = next(batches)
        for field in first.schema:
            if not is_storable(field.type):
                raise InputError(
                    f"the column `{field.name}` is of type {field.type}; cast it to text"
                )
        plain = {
            "compression": "none",
            "dictionary_pagesize_limit": _DICTIONARY_BYTES,
            "write_statistics": False,
        }
        with (
            pq.ParquetWriter(path, first.schema, store_schema=False, **plain) as writer,
            ThreadPoolExecutor(1) as beside,
        ):
            writing: Future[None] | None = None
            for group in _row_groups(first, batches):
                if writing:
                    writing.result()
                writing = beside.submit(writer.write_table, group)
            if writing:
                writing.result()
    _type_numerics(db, first.schema, path)
    return path


def _row_groups(first: pa.RecordBatch, batches: Batches) -> Iterator[pa.Table]:
    group, size = [first], first.nbytes
    for batch in batches:
        group.append(batch)
        if (size := size + batch.nbytes) >= _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(group)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group)


def _type_numerics(db: Connection, schema: pa.Schema, path: Path) -> None:
    """PostgreSQL's `numeric` arrives as text. Whole ones may be ids, which a double would round."""
    places = [
        n for n, field in enumerate(schema) if getattr(field.type, "type_name", "") == "numeric"
    ]
    if not places:
        return
    rows = db.sql(f"from {scan_parquet(path)}")
    cells = [identifier(name) for name in rows.columns]
    tests = (rf"bool_and(regexp_full_match({cells[n]}, '-?\d{{1,38}}(\.0*)?'))" for n in places)
    for n, is_whole in zip(places, rows.aggregate(", ".join(tests)).fetchall()[0], strict=True):
        cells[n] = f"{cells[n]}::{'decimal(38, 0)' if is_whole else 'double'} as {cells[n]}"
    typed = path.with_suffix(".typed")
    query = f"select {', '.join(cells)} from {scan_parquet(path)}"
    db.execute(f"copy ({query}) to {literal(typed)} (format parquet)")
    typed.replace(path)


def digest(db: Connection, path: Path) -> Digest:
    """The same whatever the order of the rows, which a table does not keep."""
    rows = f"from {scan_parquet(path)}"
    types = types_of(db, rows)
    [(count, total)] = db.sql(f"select count(*), sum(hash({row_hash(types)})) {rows}").fetchall()
    return Digest(count, fingerprint(types, count, total))
