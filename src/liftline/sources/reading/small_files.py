"""Reads many small CSV files as one, since a query costs more to plan than they do to read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from liftline.common.errors import InputError
from liftline.sources.reading.files import LogFile, chunks, is_remote
from liftline.sources.reading.logs import Reading

_SMALL_BYTES = 200_000


class Joined(NamedTuple):
    reading: Reading
    rows: pa.Table
    """With each file's own `_file` and `_line`."""
    lines: Sequence[int]
    """Of each file, less its header."""


def is_small(file: LogFile) -> bool:
    return file.size <= _SMALL_BYTES and not is_remote(file.url) and not file.digest


def read_joined(
    files: Sequence[LogFile],
    file_ids: Sequence[int],
    scratch: Path,
    read: Callable[[LogFile, Path], Reading],
) -> Joined | None:
    """None unless they have one header and each of their lines is a plain row.

    Only then does nothing in one file bear on how another is read.
    """
    path, destination = scratch / "joined", scratch / "joined.parquet"
    try:
        parts = [b"".join(chunks(file)).partition(b"\n") for file in files]
        header = parts[0][0]
        if b"\0" in header or any(other != header for other, _, _ in parts):
            return None
        bodies = [body if body.endswith(b"\n") or not body else body + b"\n" for *_, body in parts]
        path.write_bytes(b"".join([header, b"\n", *bodies]))
        reading = read(replace(files[0], url=str(path)), destination)
    except InputError:
        return None
    lines = np.array([body.count(b"\n") for body in bodies])
    if not reading.is_plain or reading.rows_read != lines.sum():
        return None
    rows, before = pq.read_table(destination), lines.cumsum() - lines
    joined_line = rows["_line"].to_numpy()
    place = np.searchsorted(lines.cumsum(), joined_line - 1)
    own = {"_file": np.array(file_ids)[place], "_line": joined_line - before[place]}
    for name, values in own.items():
        rows = rows.set_column(rows.column_names.index(name), name, pa.array(values))
    return Joined(reading, rows, lines.tolist())
