"""A Delta table at its current version. Its log tells which days a commit has touched."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import Any

import pyarrow as pa

from liftline.common.days import Period
from liftline.common.errors import InputError, needs_extra
from liftline.common.fingerprint import fingerprint
from liftline.common.sql import identifier
from liftline.sources.reading.databases.extract import Batches, no_rows
from liftline.sources.reading.databases.tables import Calendar, Day, Table
from liftline.sources.reading.files import LogFile, reaching, resolved_options

_OPTION_NAMES = {
    "key": "aws_access_key_id",
    "secret": "aws_secret_access_key",
    "anon": "skip_signature",
}
"""What fsspec calls the options that the Delta reader knows by other names."""
_PHYSICAL_NAME = b"delta.columnMapping.physicalName"


class DeltaTable(Table):
    def __init__(self, folder: LogFile) -> None:
        try:
            import deltalake
        except ImportError:
            raise InputError(
                f"{folder.name}: a Delta table, which {needs_extra('delta')}"
            ) from None
        self._folder = folder
        with self._reaching():
            given = resolved_options(folder.storage_options)
            options = {_OPTION_NAMES.get(name, name): str(given[name]) for name in given}
            self._table = deltalake.DeltaTable(folder.url, storage_options=options)
            self.place = str(self._table.metadata().id)
            self._schema = pa.schema(self._table.schema().to_arrow())

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            with reaching(self._folder.name, "read", self._folder.storage_options):
                yield
        except InputError as error:
            raise InputError(str(error).splitlines()[0]) from None

    def typed_columns(self) -> list[pa.Field]:
        return list(self._schema)

    def version(self) -> str:
        return str(self._table.version())

    def day_versions(self, calendar: Calendar) -> dict[Day, str]:
        """Of the live files whose times reach into each day, and of their deleted rows."""
        stored_name = (calendar.column.metadata or {}).get(_PHYSICAL_NAME, b"").decode()
        with self._reaching():
            actions = pa.table(self._table.get_add_actions(flatten=True))
        name = stored_name or calendar.column.name
        bounds = [f"{bound}.{name}" for bound in ("min", "max", "null_count", "partition")]
        identity = [n for n in actions.column_names if n.startswith(("path", "deletion_vector."))]
        used = actions.select([*identity, *(n for n in bounds if n in actions.column_names)])
        files: dict[Day, list[str]] = defaultdict(list)
        for file in used.to_pylist():
            version = fingerprint([file[n] for n in identity if file[n] is not None])
            for day in _days(calendar, *map(file.get, bounds)):
                files[day].append(version)
        columns = self._schema.to_string(show_field_metadata=True, truncate_metadata=False)
        return {day: fingerprint(columns, sorted(versions)) for day, versions in files.items()}

    def batches(self) -> Batches:
        return self._scan(None)

    def batches_on(self, calendar: Calendar, days: Collection[Day]) -> Batches:
        return self._scan(calendar.condition(identifier(calendar.column.name), days))

    def _scan(self, condition: str | None) -> Batches:
        with self._reaching():
            # In one partition, the rows of a file keep their order.
            in_order = {"datafusion.execution.target_partitions": "1"}
            rows = self._table.scan(predicate=condition, session_config=in_order)
            reader = pa.RecordBatchReader.from_stream(rows)
            yield no_rows(reader.schema)
            yield from reader


def _days(calendar: Calendar, low: Any, high: Any, blanks: int | None, partition: Any) -> list[Day]:
    """A file without statistics may hold any day."""
    if isinstance(partition, date):
        low, high, blanks = partition, partition, 0
    if low is None or high is None:
        return [*calendar.period.days(), None]
    first, last = (calendar.day_of(_within_range(moment)) for moment in (low, high))
    period = calendar.period
    days: list[Day] = [*Period(max(first, period.first), min(last, period.last)).days()]
    return days if blanks == 0 and period.holds(first) and period.holds(last) else [*days, None]


def _within_range(moment: date) -> date:
    """A placeholder such as 9999-12-31 cannot be moved to another zone."""
    if isinstance(moment, datetime) and not 1 < moment.year < 9999:
        return moment.astimezone(UTC).date()
    return moment
