"""Cuts an extract into days, so that a change to one day leaves the others as they are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import pyarrow as pa

from liftline.common.days import Period
from liftline.common.sql import Connection, identifier
from liftline.sources.reading.conventions import settle
from liftline.sources.reading.databases.extract import no_rows, write_extract
from liftline.sources.reading.databases.tables import Day
from liftline.sources.reading.formats import open_rows, refusing_damage
from liftline.sources.reading.layout import lay_out, wanted_columns
from liftline.sources.reading.log_query import QUERIES, LogQuery
from liftline.sources.reading.rows import Request
from liftline.sources.reading.unpacking import Content
from liftline.sources.schema import KINDS, SourceKind
from liftline.sources.settings import Source

_BATCH_ROWS = 50_000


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
                f"positional join ({keys}) as keys order by keys.day, rows._line"
            ).to_arrow_reader(_BATCH_ROWS)
            files = {
                day: self._write((rows for _, rows in runs), extract, day)
                for day, runs in groupby(_runs_of_one_day(reader), itemgetter(0))
            }
        empty = self._write([no_rows(reader.schema.remove(0))], extract, "empty")
        extract.unlink()
        return dict.fromkeys(days, empty) | files

    def _write(self, batches: Iterable[pa.RecordBatch], beside: Path, name: object) -> Path:
        return write_extract(
            self.db, (batch for batch in batches), beside.with_suffix(f".{name}.parquet")
        )

    def _request(self, extract: Path) -> Request:
        wanted = wanted_columns(self.source, self.kind)
        return Request(self.db, self.source.label, self.source, wanted, extract.parent)

    def _log_query(self, request: Request, extract: Path) -> LogQuery:
        rows, start = open_rows(request, Content(extract, "parquet")), self.period.first
        layout = lay_out(request, rows, self.source, self.kind, start)
        zones = (self.timezone, self.source.timezone or self.timezone)
        return QUERIES[KINDS[self.kind].grain](rows, layout, *zones, start)


def _runs_of_one_day(reader: pa.RecordBatchReader) -> Iterator[tuple[Day, pa.RecordBatch]]:
    for batch in reader:
        start = 0
        for run in batch.column(0).value_counts().to_pylist():
            day = None if run["values"] == date.min else run["values"]
            yield day, batch.slice(start, run["counts"]).remove_column(0)
            start += run["counts"]
