"""Turns each file into a stored log. This is what runs on a worker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from liftline.common.errors import InputError
from liftline.common.files import flush
from liftline.common.sql import Connection
from liftline.sources.logs.contents import describe, describe_each
from liftline.sources.logs.erasing import without_erased
from liftline.sources.reading import LogFile, Reading, content_hash, read_log
from liftline.sources.reading.midnights import may_have_dates
from liftline.sources.reading.paths import path_columns
from liftline.sources.reading.small_files import is_small, read_joined
from liftline.sources.schema import EVENT_KINDS, SourceKind
from liftline.sources.settings import Source
from liftline.store.erasure import Erased
from liftline.store.folder import DataFolder
from liftline.store.manifest import Contents, StoredLog

_FILES_A_BATCH = 100


@dataclass(frozen=True)
class Parse:
    file: LogFile
    source: Source
    kind: SourceKind
    timezone: str
    start: date
    log_id: int
    erased: Erased
    data: DataFolder


def try_hash(_: Connection, file: LogFile) -> str | InputError:
    try:
        return content_hash(file)
    except InputError as error:
        return error


def in_batches(tasks: Sequence[Parse]) -> Iterator[list[Parse]]:
    """In order. Small files that are read in the same way go together."""

    def way(task: Parse) -> object:
        is_joinable = task.kind in EVENT_KINDS and is_small(task.file)
        return (task.source, path_columns(task.file.name)) if is_joinable else task.log_id

    for _, group in groupby(tasks, way):
        while batch := list(islice(group, _FILES_A_BATCH)):
            yield batch


def try_parse(db: Connection, tasks: Sequence[Parse]) -> list[StoredLog | InputError]:
    together = _parse_together(db, tasks) if len(tasks) > 1 else {}
    return [together.get(task.log_id) or _parse_alone(db, task) for task in tasks]


def _parse_alone(db: Connection, task: Parse) -> StoredLog | InputError:
    file = task.data.new_file(task.kind)
    try:
        reading = _read(db, task, task.file, task.data.path / file)
    except InputError as error:
        return error
    return _stored(db, task, file, reading, describe(db, task.data, task.kind, file))


def _parse_together(db: Connection, tasks: Sequence[Parse]) -> dict[int, StoredLog]:
    """Those of the files that come out as they would alone."""
    first = tasks[0]
    files, ids = [task.file for task in tasks], [task.log_id for task in tasks]
    folder = (first.data.path / first.data.new_file(first.kind)).parent
    with TemporaryDirectory(dir=folder, prefix=".reading-") as scratch:
        joined = read_joined(files, ids, Path(scratch), partial(_read, db, first))
    if joined is None:
        return {}
    db.register("joined", joined.rows)
    contents, _ = describe_each(db, first.kind, "joined")
    zones = (first.timezone, first.source.timezone or first.timezone)
    sound = contents.keys() - may_have_dates(db, "joined", zones)
    db.unregister("joined")
    logs, start = {}, 0
    for task, lines in zip(tasks, joined.lines, strict=True):
        days = contents[task.log_id].days if task.log_id in contents else {}
        kept = sum(day.rows for day in days.values())
        if task.log_id in sound:
            file = task.data.new_file(task.kind)
            pq.write_table(
                joined.rows.slice(start, kept), task.data.path / file, store_schema=False
            )
            reading = replace(joined.reading, rows_read=lines, rows_filtered=lines - kept)
            logs[task.log_id] = _stored(db, task, file, reading, contents[task.log_id])
        start += kept
    return logs


def _read(db: Connection, task: Parse, file: LogFile, destination: Path) -> Reading:
    return read_log(
        db,
        file,
        task.source,
        task.kind,
        timezone=task.timezone,
        start=task.start,
        file_id=task.log_id,
        destination=destination,
    )


def _stored(
    db: Connection, task: Parse, file: str, reading: Reading, contents: Contents
) -> StoredLog:
    flush(task.data.path / file)
    rejections_file = None
    if reading.rejected:
        lines, reasons = zip(*reading.rejected, strict=True)
        db.register("rejections", pa.table({"line": lines, "reason": reasons}))
        rejections_file, _ = task.data.write(db, "rejections", "from rejections")
    log = StoredLog(
        id=task.log_id,
        file=file,
        contents=contents,
        rows_read=reading.rows_read,
        rows_filtered=reading.rows_filtered,
        rows_undated=reading.rows_undated,
        rows_anonymous=dict(reading.rows_anonymous),
        rows_rejected=len(reading.rejected),
        rejections_file=rejections_file,
        has_variant_column="variant" in reading.columns,
        has_experiment_column="experiment" in reading.columns,
    )
    return without_erased(db, task.data, task.kind, log, task.erased)
