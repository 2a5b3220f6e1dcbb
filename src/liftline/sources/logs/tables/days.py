"""A query or a Delta table as days: it lists their versions, and reads those that are asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import ClassVar
from uuid import uuid4

import pyarrow as pa

from liftline.common.days import Period
from liftline.common.errors import InputError
from liftline.common.progress import progress
from liftline.common.sql import Connection
from liftline.project.project import Project
from liftline.sources.reading.databases.extract import Batches, write_extract
from liftline.sources.reading.databases.opening import open_table
from liftline.sources.reading.databases.query import Query
from liftline.sources.reading.databases.splitting import Splitter
from liftline.sources.reading.databases.tables import Calendar, Day, Table, is_time
from liftline.sources.reading.rows import key
from liftline.sources.schema import EVENT_KINDS, KINDS, Grain, SourceKind
from liftline.sources.settings import Source

_ONE_DAY = timedelta(1)
UNKNOWN = ""
"""The version of a day that must be read to tell whether it has changed."""


class TableDays(ABC):
    reads_everything: ClassVar[bool] = False
    """Whether asking for one day brings all that have rows."""

    def __init__(
        self,
        table: Table,
        source: Source,
        kind: SourceKind,
        timezone: str,
        period: Period,
        through: date,
    ) -> None:
        self.place = table.place
        self._table = table
        self._source = source
        self._kind: SourceKind = kind
        self._timezone = timezone
        self._period = period
        self._through = through

    @abstractmethod
    def versions(self, known: Sequence[Day]) -> dict[Day, str]:
        """Of every day that may have rows. `known` are those that were read before."""

    @abstractmethod
    def read(self, days: list[Day], db: Connection, folder: Path) -> dict[Day, Path]:
        """An extract for each of these days, and for any other that came with them."""

    def _splitter(self, db: Connection) -> Splitter:
        return Splitter(db, self._source, self._kind, self._timezone, self._period)


class QueryEachDay(TableDays):
    """A query with `{date}`. A day is left out only if it names a table that is not there."""

    _table: Query

    def versions(self, known: Sequence[Day]) -> dict[Day, str]:
        # The table's days may be another zone's, and so reach into ours from either side.
        days = Period(self._period.first - _ONE_DAY, self._through + _ONE_DAY).days()
        versions: dict[Day, str] = dict.fromkeys(days, UNKNOWN)
        for day in days:
            with self._unless_absent(day):
                versions[day] = self._table.on(day).version()
        return versions

    def read(self, days: list[Day], db: Connection, folder: Path) -> dict[Day, Path]:
        extracts: dict[Day, Path] = {}
        for day in progress(filter(None, days), len(days), f"Querying {self._kind}"):
            with self._unless_absent(day):
                extracts[day] = _extract(db, self._table.on(day).batches(), folder)
        if extracts:
            self._splitter(db).check_columns(max(extracts.values(), key=_size))
        return extracts

    @contextmanager
    def _unless_absent(self, day: date) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not self._table.lacks_table_for(day, error):
                raise


class ChosenByColumn(TableDays):
    """The table picks out days by its column of times."""

    @property
    def _calendar(self) -> Calendar:
        column = _time_column(self._table, self._source, self._kind, self._timezone)
        assert column
        return Calendar(column, self._timezone, self._period)

    def versions(self, known: Sequence[Day]) -> dict[Day, str]:
        if (versions := self._table.day_versions(self._calendar)) is not None:
            return {None: "no rows"} | versions
        days = Period(self._period.first, self._through).days()
        return dict.fromkeys([None, *days, *known], UNKNOWN)

    def read(self, days: list[Day], db: Connection, folder: Path) -> dict[Day, Path]:
        wanted = [*days, *Period(self._through + _ONE_DAY, self._period.last).days()]
        extract = _extract(db, self._table.batches_on(self._calendar, wanted), folder)
        found = self._splitter(db).split(extract, days)
        return {day: found[day] for day in wanted if day in found}


class ReadWhole(TableDays):
    reads_everything = True

    def versions(self, known: Sequence[Day]) -> dict[Day, str]:
        return dict.fromkeys([None, *known], self._table.version())

    def read(self, days: list[Day], db: Connection, folder: Path) -> dict[Day, Path]:
        extract = _extract(db, self._table.batches(), folder)
        if KINDS[self._kind].grain is Grain.PROFILE:
            return {None: extract}  # A day's file would be taken for that day's whole table.
        return self._splitter(db).split(extract, [None])


@contextmanager
def open_days(
    project: Project, source: Source, kind: SourceKind, through: date, period: Period | None = None
) -> Iterator[TableDays]:
    """The table cut into the project's days, or into those of another `period`."""
    timezone = project.settings.timezone
    with open_table(project.root, source, source.timezone or timezone) as table:
        way: type[TableDays] = ReadWhole
        if source.promises_days:
            way = QueryEachDay
        elif _time_column(table, source, kind, timezone):
            way = ChosenByColumn
        yield way(table, source, kind, timezone, period or _project_days(project), through)


def _time_column(table: Table, source: Source, kind: SourceKind, timezone: str) -> pa.Field | None:
    """The column that gives an event its day as it stands, if there is one."""
    is_derived = source.preset or "timestamp" in map(key, source.computed)
    if kind not in EVENT_KINDS or is_derived or source.timezone not in (None, timezone):
        return None
    mapped = {key(ours): theirs for ours, theirs in source.columns.items()}
    name = key(mapped.get("timestamp", "timestamp"))
    named = [field for field in table.typed_columns() if key(field.name) == name]
    return named[0] if len(named) == 1 and is_time(named[0].type) else None


def _project_days(project: Project) -> Period:
    """Later rows are mistakes or placeholders, and could make thousands of days."""
    settings = project.settings
    return Period(settings.start, settings.yesterday() + 2 * _ONE_DAY)


def _extract(db: Connection, batches: Batches, folder: Path) -> Path:
    return write_extract(db, batches, folder / f"{uuid4().hex}.parquet")


def _size(file: Path) -> int:
    return file.stat().st_size
