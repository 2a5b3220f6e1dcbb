"""What queries and Delta tables have in common: versions that are cheap to ask for, and rows."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa

from liftline.common.days import FIRST_REAL_DAY, Period, periods
from liftline.sources.reading.databases.extract import Batches

Day = date | None
"""None stands for the rows that belong to none of the project's days."""


def is_time(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


@dataclass(frozen=True)
class Calendar:
    """How a typed column cuts a table into days, so that the table can pick them out itself."""

    column: pa.Field
    timezone: str
    period: Period

    def condition(self, column: str, days: Collection[Day]) -> str:
        """Real times before the period are never asked for; placeholders such as 1970 are."""
        spans = [
            f"({column} >= {self._start(first)} and {column} < {self._start(last + timedelta(1))})"
            for first, last in periods(day for day in days if day)
        ]
        if None in days:
            spans.append(f"{column} is null or {column} < {self._start(FIRST_REAL_DAY)}")
            spans.append(f"{column} >= {self._start(self.period.last + timedelta(1))}")
            # Where dates are midnights in UTC, the first day's may be before that day starts.
            midnight = datetime.combine(self.period.first, time(), UTC)
            if self._has_zone and self.day_of(midnight) < self.period.first:
                spans.append(f"{column} = '{midnight.isoformat()}'")
        return " or ".join(spans)

    def day_of(self, moment: date) -> date:
        if not isinstance(moment, datetime):
            return moment
        return (moment.astimezone(ZoneInfo(self.timezone)) if moment.tzinfo else moment).date()

    @property
    def _has_zone(self) -> bool:
        return bool(getattr(self.column.type, "tz", None))

    def _start(self, day: date) -> str:
        if self._has_zone:
            return f"'{datetime.combine(day, time(), ZoneInfo(self.timezone)).isoformat()}'"
        return f"'{day}'"


class Table(ABC):
    place: str
    """Tells it from the same table elsewhere."""

    @abstractmethod
    def typed_columns(self) -> list[pa.Field]:
        """Those that a Calendar may use, if they hold dates or times."""

    @abstractmethod
    def version(self) -> str:
        """Changes whenever a row does. Empty where only reading them tells."""

    @abstractmethod
    def day_versions(self, calendar: Calendar) -> dict[Day, str] | None:
        """The same for each day that may have rows."""

    @abstractmethod
    def batches(self) -> Batches: ...

    @abstractmethod
    def batches_on(self, calendar: Calendar, days: Collection[Day]) -> Batches: ...
