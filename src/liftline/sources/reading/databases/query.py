"""A user's query. It is only ever sent as a subquery, so it can be nothing but a SELECT."""

import re
from collections.abc import Collection
from datetime import date
from functools import cached_property

import pyarrow as pa

from liftline.common.errors import InputError
from liftline.common.fingerprint import fingerprint
from liftline.sources.reading.databases.database import ONE_SELECT, Database
from liftline.sources.reading.databases.extract import Batches
from liftline.sources.reading.databases.tables import Calendar, Day, Table, is_time
from liftline.sources.reading.rows import key
from liftline.sources.settings import DATE_FIELD, ISO_DAY

_TOKEN = re.compile(r"""(?P<filler>--[^\n]*|/\*.*?\*/|;)|'[^']*'|"[^"]*"|\S""", re.DOTALL)
_COMMAND = re.compile(
    r"(?:\s|--.*\n)*(?:insert|update|delete|merge|create|drop|alter|truncate|copy|call|set)\s",
    re.IGNORECASE,
)
"""Any database would refuse these as a subquery, but only with a syntax error."""
_NO_SUCH_TABLE = re.compile(r"does not exist|no such table|not found|no files found", re.IGNORECASE)


class Query(Table):
    def __init__(self, database: Database, text: str, changed_at: str | None) -> None:
        if _COMMAND.match(text):
            raise InputError(f"{database.address.name}: cannot be read: {ONE_SELECT}")
        self.place = database.address.place
        self._database = database
        self._text = text
        self._relation = f"(\n{_without_ending(text)}\n)"
        self._changed_at = changed_at

    def on(self, day: date) -> "Query":
        text = DATE_FIELD.sub(lambda field: day.strftime(field[1] or ISO_DAY), self._text)
        return Query(self._database, text, self._changed_at)

    def lacks_table_for(self, day: date, error: InputError) -> bool:
        """Whether the error is only that a table such as events_{date} is not there."""
        spellings = (day.strftime(form or ISO_DAY) for form in DATE_FIELD.findall(self._text))
        if not _NO_SUCH_TABLE.search(str(error)) or not any(s in str(error) for s in spellings):
            return False
        self._database.begin()
        return True

    @cached_property
    def _schema(self) -> pa.Schema:
        return self._database.schema(self._relation)

    def typed_columns(self) -> list[pa.Field]:
        names = self._schema.names if self._database.knows_days else []
        return [self._schema.field(name) for name in names if names.count(name) == 1]

    def version(self) -> str:
        if not self._changed_at:
            return ""
        found = self._database.fetch(f"select {self._signs_of_change()} from {self._relation} q")
        return _versions(found)[0]

    def day_versions(self, calendar: Calendar) -> dict[Day, str] | None:
        if not self._changed_at:
            return None
        column, days = self._column(calendar.column.name), calendar.period.days()
        day = f"case when {calendar.condition(column, days)} then cast({column} as date) end"
        found = self._database.fetch(
            f"select {day} as day, {self._signs_of_change()} from {self._relation} q "
            f"where {calendar.condition(column, [*days, None])} group by 1"
        )
        return dict(zip(found["day"].to_pylist(), _versions(found), strict=True))

    def _signs_of_change(self) -> str:
        """A deleted row leaves no time behind, so the rows are counted too."""
        names = [name for name in self._schema.names if key(name) == key(str(self._changed_at))]
        if len(names) != 1:
            raise InputError(
                f"changed_at: the query gives {'several columns' if names else 'no column'} "
                f"called `{self._changed_at}`; it has {', '.join(self._schema.names)}"
            )
        column = self._column(names[0])
        checksum = self._database.checksum(column)
        return f"count(*) as size, max({column}) as latest, {checksum} as total"

    def _column(self, name: str) -> str:
        return f"q.{self._database.quoted(name)}"

    def batches(self) -> Batches:
        return self._database.batches(self._relation, "1 = 1")

    def batches_on(self, calendar: Calendar, days: Collection[Day]) -> Batches:
        condition = calendar.condition(self._column(calendar.column.name), days)
        return self._database.batches(self._relation, condition)


def _without_ending(text: str) -> str:
    """A subquery can have no last semicolon, and comments may follow it."""
    ends = [token.end() for token in _TOKEN.finditer(text) if not token["filler"]]
    return text[: max(ends, default=0)] if ";" in text else text


def _versions(found: pa.Table) -> list[str]:
    # Times stay numbers, since Python's cannot hold all that a database's can.
    columns = [
        (c.cast(f"int{c.type.bit_width}") if is_time(c.type) else c).to_pylist()
        for c in found.columns
    ]
    return [fingerprint(row) for row in zip(*columns, strict=True)]
