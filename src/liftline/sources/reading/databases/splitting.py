"""Cuts an extract into days, so that a change to one day leaves the others as they are."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from liftline.common.days import Period
from liftline.common.sql import Connection, identifier
from liftline.sources.reading.conventions import settle
from liftline.sources.reading.databases.extract import Batches, no_rows, write_extract
from liftline.sources.reading.databases.tables import Day
from liftline.sources.reading.formats import open_rows, refusing_damage
from liftline.sources.reading.layout import wanted_columns
from liftline.sources.reading.log_query import LogQuery, log_query
from liftline.sources.reading.rows import Request
from liftline.sources.reading.unpacking import Content
from liftline.sources.schema import SourceKind
from liftline.sources.settings import Source

_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Splitter:
    db: Connection
    source: Source
    kind: SourceKind
    timezone: str
    period: Period

    def check_columns(self, extract: Path) -> None:
        """Raises one error for what would refuse every day."""
        with refusing_damage(request := self._request(extract)):
            self._log_query(request, extract)

    def split(self, extract: Path, days: list[Day]) -> dict[Day, Path]:
        """By the day that reading will give each row. These `days` get a file even if empty."""
        with refusing_damage(request := self._request(extract)):
            query = self._log_query(request, extract)
            if times := query.written([query.layout.time]):
                texts = f"from ({query.texts()}) where _is_wanted"
                query = replace(query, conventions=settle(request, query.rows, texts, [], times))
            within = f"day between '{self.period.first}' and '{self.period.last}'"
            keys = f"select if({within}, day, '{date.min}') as day from ({query.judged()})"
            cells = ", ".join(f"rows.{identifier(name)}" for name in query.rows.types)
            # A partitioned COPY would lose the rows' order, which breaks ties.
            reader = self.db.sql(
                f"select keys.day, {cells} from ({query.rows.sql}) as rows "
                f"positional join ({keys}) as keys"
            ).to_arrow_reader(_BATCH_ROWS)
            places = _group_by_day(reader, spool := extract.with_suffix(".arrow"))
        extract.unlink()
        with pa.OSFile(str(spool)) as stream:
            grouped = pa.ipc.open_file(stream)
            files = {
                day: write_extract(
                    self.db,
                    _batches(grouped, places.get(day, [])),
                    extract.with_suffix(f".{day}.parquet"),
                )
                for day in {*places, *days}
            }
        spool.unlink()
        return files

    def _request(self, extract: Path) -> Request:
        wanted = wanted_columns(self.source, self.kind)
        return Request(self.db, self.source.label, self.source, wanted, extract.parent)

    def _log_query(self, request: Request, extract: Path) -> LogQuery:
        rows = open_rows(request, Content(extract, "parquet"))
        return log_query(request, rows, self.source, self.kind, self.timezone, self.period.first)


def _group_by_day(reader: pa.RecordBatchReader, spool: Path) -> dict[Day, list[int]]:
    """Writes batches of one day each, and gives their numbers. Sorting all rows would spill."""
    places: dict[Day, list[int]] = defaultdict(list)
    with pa.ipc.new_file(str(spool), reader.schema.remove(0)) as writer:
        for batch in reader:
            is_one_day = len(batch.column(0).unique()) == 1
            rows, start = batch if is_one_day else batch.take(pc.sort_indices(batch.column(0))), 0
            for run in rows.column(0).value_counts().to_pylist():
                day = None if run["values"] == date.min else run["values"]
                places[day].append(writer.stats.num_record_batches)
                writer.write_batch(rows.slice(start, run["counts"]).remove_column(0))
                start += run["counts"]
    return places


def _batches(spool: pa.ipc.RecordBatchFileReader, numbers: list[int]) -> Batches:
    yield no_rows(spool.schema)
    yield from map(spool.get_batch, numbers)
