"""Cuts an extract into days, so that a change to one day leaves the others as they are."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from liftline.common.days import Period
from liftline.common.sql import Connection, identifier, literal
from liftline.sources.reading.conventions import settle
from liftline.sources.reading.databases.tables import Day
from liftline.sources.reading.formats import open_rows, refusing_damage
from liftline.sources.reading.layout import lay_out, wanted_columns
from liftline.sources.reading.log_query import QUERIES, LogQuery
from liftline.sources.reading.rows import Request, file_literal
from liftline.sources.reading.unpacking import Content
from liftline.sources.schema import KINDS, SourceKind
from liftline.sources.settings import Source

_OTHER = "other"
_OPTIONS = "format parquet, compression uncompressed, dictionary_size_limit 4096"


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
        folder, empty = extract.with_suffix(""), extract.with_suffix(".empty")
        with refusing_damage(request := self._request(extract)):
            query = self._log_query(request, extract)
            if times := query.written([query.layout.time]):
                texts = f"from ({query.texts()}) where _is_wanted"
                query = replace(query, conventions=settle(request, query.rows, texts, [], times))
            within = f"day between '{self.period.first}' and '{self.period.last}'"
            keys = f"select if({within}, day::varchar, '{_OTHER}') as _key from ({query.judged()})"
            cells = ", ".join(f"rows.{identifier(name)}" for name in query.rows.types)
            rows = f"({query.rows.sql}) as rows"
            self.db.execute(
                f"copy (select {cells} from {rows} limit 0) to {literal(empty)} ({_OPTIONS})"
            )
            self.db.execute(
                f"copy (select {cells}, keys._key as _day_of_row from {rows} "
                f"positional join ({keys}) as keys) "
                f"to {literal(folder)} ({_OPTIONS}, partition_by (_day_of_row))"
            )
        extract.unlink()
        return dict.fromkeys(days, empty) | {
            _day(p): self._one_file(p) for p in list(folder.glob("*"))
        }

    def _request(self, extract: Path) -> Request:
        wanted = wanted_columns(self.source, self.kind)
        return Request(self.db, self.source.label, self.source, wanted, extract.parent)

    def _log_query(self, request: Request, extract: Path) -> LogQuery:
        rows, start = open_rows(request, Content(extract, "parquet")), self.period.first
        layout = lay_out(request, rows, self.source, self.kind, start)
        zones = (self.timezone, self.source.timezone or self.timezone)
        return QUERIES[KINDS[self.kind].grain](rows, layout, *zones, start)

    def _one_file(self, part: Path) -> Path:
        """DuckDB keeps only so many files open, and starts another for a day that comes again."""
        files = sorted(part.iterdir(), key=lambda file: (len(file.name), file.name))
        if len(files) == 1:
            return files[0]
        whole = part.with_suffix(".parquet")
        scan = f"read_parquet([{', '.join(map(file_literal, files))}], hive_partitioning = false)"
        self.db.execute(f"copy (from {scan}) to {literal(whole)} ({_OPTIONS})")
        return whole


def _day(part: Path) -> Day:
    key = part.name.partition("=")[2]
    return None if key == _OTHER else date.fromisoformat(key)
