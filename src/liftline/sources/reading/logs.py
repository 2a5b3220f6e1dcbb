"""Reads one log file into one Parquet file, and accounts for every row."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb

from liftline.common.errors import InputError
from liftline.common.sql import Connection, literal
from liftline.sources.reading.conventions import settle
from liftline.sources.reading.files import LogFile
from liftline.sources.reading.formats import open_rows, refusing_damage
from liftline.sources.reading.layout import wanted_columns
from liftline.sources.reading.log_query import (
    ANONYMOUS,
    FILTERED,
    REJECTED,
    UNDATED,
    UNWANTED,
    LogQuery,
    log_query,
)
from liftline.sources.reading.midnights import dates_zone
from liftline.sources.reading.rows import Rejection, Request, Rows, scan_parquet
from liftline.sources.reading.unpacking import unpack
from liftline.sources.schema import PERSONAL_KINDS, SourceKind
from liftline.sources.settings import Source

_ROW_GROUP_CELLS = 2_000_000
"""A row group is held in memory while it is written, so wide files get shorter ones."""
_PARQUET_OPTIONS = (
    "parquet_version v2, compression lz4_raw, dictionary_size_limit 4096, "
    "write_bloom_filter false, use_tmp_file false"
)


@dataclass(frozen=True)
class Reading:
    rows_read: int
    """The rows written, filtered and rejected, together. Titles and empty lines are not rows."""
    rows_filtered: int
    """Left out by `where` or the project's start, repeated headers, and total rows."""
    rejected: tuple[Rejection, ...]
    columns: tuple[str, ...] = ()
    """Those of our columns that the file gives. The others are written as NULL."""
    rows_undated: int = 0
    """Of the filtered rows, those whose date is a placeholder."""
    is_plain: bool = False
    """Whether it had a header and then a row a line, and each row was read on its own."""
    rows_anonymous: tuple[tuple[date, int], ...] = ()
    """Of the filtered conversions, those whose only id is a placeholder, by day."""


class _Counts(NamedTuple):
    rows: int
    filtered: int = 0
    rejected: int = 0
    unwanted: int = 0
    undated: int = 0
    anonymous: int = 0


def read_log(
    db: Connection,
    file: LogFile,
    source: Source,
    kind: SourceKind,
    *,
    timezone: str,
    start: date,
    file_id: int,
    destination: Path,
) -> Reading:
    """Writes the file's good rows to `destination`, or raises InputError and leaves nothing.

    A file is first presumed to be as programs write them, which takes one pass. If anything
    shows that it is not, it is read again line by line and with every spelling.
    """
    with TemporaryDirectory(dir=destination.parent, prefix=".reading-") as scratch:
        request = Request(db, file.name, source, wanted_columns(source, kind), Path(scratch))
        job = _Job(request, source, kind, timezone, start, file_id)
        with refusing_damage(request):
            content = unpack(request, file)
            query = job.query(open_rows(request, content, presume=kind in PERSONAL_KINDS))
            reading = job.read_plainly(query)
            if reading is None:
                if query.rows.is_presumed:
                    query = job.query(open_rows(request, content))
                reading = job.read_thoroughly(query)
        job.output.replace(destination)
    return replace(reading, columns=tuple(query.layout.ours))


@dataclass(frozen=True)
class _Job:
    request: Request
    source: Source
    kind: SourceKind
    timezone: str
    start: date
    file_id: int

    @property
    def output(self) -> Path:
        return self.request.scratch / "rows.parquet"

    def query(self, rows: Rows) -> LogQuery:
        return log_query(self.request, rows, self.source, self.kind, self.timezone, self.start)

    def read_plainly(self, query: LogQuery) -> Reading | None:
        rows, source = query.rows, self.source
        may_have_commas = source.decimal == "comma" or (
            rows.separator == ";" and not source.decimal
        )
        if source.date_format or rows.malformed or (may_have_commas and query.layout.amounts):
            return None
        for presumed in (query, replace(query, is_slashed=True)):
            with suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
                read, written = self._write_minding_dates(presumed)
                # Lines may be blank, or parts of one row.
                is_counted = written == rows.count or not rows.is_presumed
                if not is_counted and self._count(read).rows != rows.count:
                    return None
                return Reading(
                    rows.count + rows.skipped,
                    rows.count - written + rows.skipped,
                    rejected=(),
                    is_plain=rows.is_presumed and rows.header_line == 1 and not read.dates_zone,
                )
        return None

    def read_thoroughly(self, query: LogQuery) -> Reading:
        rows, layout = query.rows, query.layout
        conventions = settle(
            self.request,
            rows,
            f"from ({query.texts()}) where _is_wanted",
            query.written(layout.amounts),
            query.written([layout.time]),
        )
        query, written = self._write_minding_dates(replace(query, conventions=conventions))
        count, filtered, faulty, unwanted, undated, anonymous = (
            _Counts(rows.count) if written == rows.count else self._count(query)
        )
        read = count + rows.skipped + len(rows.malformed)
        bad, among = faulty + len(rows.malformed), read
        if faulty > (count - unwanted) / 2 and not rows.malformed:
            among = count - unwanted  # The rows that `where` drops must not hide a wrong mapping.
        is_refused = bad > 0 and bad / among > self.source.max_bad_rows
        listed = min(faulty, 1) if is_refused else faulty
        rejected = tuple(sorted([*rows.malformed, *self._rejections(query, listed)]))
        if is_refused:
            raise self._refusal(rejected[0], bad, among)
        reading = Reading(read, filtered + rows.skipped, rejected, (), undated)
        return replace(reading, rows_anonymous=self._anonymous(query)) if anonymous else reading

    def _write_minding_dates(self, query: LogQuery) -> tuple[LogQuery, int]:
        """Only the typed rows show whether the file writes its dates as midnights."""
        written = self._write(query)
        times = f"from {scan_parquet(self.output)}"
        if not written:  # West of Greenwich, the first day's midnight in UTC is before the start.
            times = query.early_times()
        zones = query.timezone, query.clock_zone
        if self.kind in PERSONAL_KINDS and (zone := dates_zone(self.request.db, times, *zones)):
            query = replace(query, dates_zone=zone)
            written = self._write(query)
        return query, written

    def _write(self, query: LogQuery) -> int:
        group = min(122_880, max(2_048, _ROW_GROUP_CELLS // (len(query.layout.attributes) + 1)))
        [(written,)] = self.request.db.execute(
            f"copy ({query.kept(self.file_id)}) to {literal(self.output)} (format parquet, "
            f"row_group_size {group}, {_PARQUET_OPTIONS})"
        ).fetchall()
        return int(written)

    def _count(self, query: LogQuery) -> _Counts:
        fates = (FILTERED, REJECTED, UNWANTED, UNDATED, ANONYMOUS)
        counts = ", ".join(f"count(*) filter ({fate})" for fate in fates)
        found = self.request.db.execute(f"select count(*), {counts} from ({query.judged()})")
        return _Counts(*found.fetchall()[0])

    def _anonymous(self, query: LogQuery) -> tuple[tuple[date, int], ...]:
        found = self.request.db.execute(
            f"select day, count(*) from ({query.judged()}) where {ANONYMOUS} group by 1 order by 1"
        )
        return tuple(found.fetchall())

    def _rejections(self, query: LogQuery, limit: int) -> list[Rejection]:
        if not limit:
            return []
        found = self.request.db.execute(
            f"select _line, fate from ({query.judged()}) where {REJECTED} order by 1 limit {limit}"
        )
        return [Rejection(*row) for row in found.fetchall()]

    def _refusal(self, first: Rejection, bad: int, among: int) -> InputError:
        return self.request.refusal(
            f"{first.reason}. The file is refused, since {bad:,} of {among:,} rows are bad "
            f"and `max_bad_rows` allows {self.source.max_bad_rows * 100:g}%",
            first.line,
        )
