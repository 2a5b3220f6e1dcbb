"""What the logs and the SQL models have in common, and how work on them is batched."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import date
from itertools import count
from typing import Protocol, TypeVar

from liftline.common.days import periods
from liftline.common.sql import identifier, literal

T = TypeVar("T")

_FEW_ROWS = 50
"""DuckDB reads more of them quicker as one text a column."""


class Relation(Protocol):
    def select(self, days: Collection[date] | None = None) -> str:
        """SQL for the rows of these days, or of all. A table without days always gives all."""

    def version(self, day: date | None = None) -> str:
        """Changes when the rows of the day, or of any, may have. Empty if there are none."""

    def rows(self, day: date) -> int:
        """At most how many rows the day has."""


def on_days(days: Collection[date]) -> str:
    """A condition on the column `day`."""
    spans = [f"day between '{first}' and '{last}'" for first, last in periods(days)]
    if len(spans) > 8:
        return f"day in (select unnest({[str(day) for day in sorted(days)]}::date[]))"
    return f"({' or '.join(spans) or 'false'})"


def among(rows: str, column: str, values: str) -> str:
    """SQL for the rows whose column has one of a query's values."""
    return f"select * from ({rows}) where {column} in ({values})"


def no_rows(types: Mapping[str, str]) -> str:
    """SQL for an empty table with these columns."""
    columns = ", ".join(f"null::{kind} as {identifier(name)}" for name, kind in types.items())
    return f"select {columns} where false"


def listed_rows(types: Mapping[str, str], rows: Iterable[Iterable[object]]) -> str:
    """SQL for a small table with these columns and rows."""
    listed = list(rows)
    if not listed:
        return no_rows(types)
    columns = ", ".join(f"{name}::{kind} as {name}" for name, kind in types.items())
    if len(listed) <= _FEW_ROWS:
        table = "values " + ", ".join(f"({', '.join(map(literal, row))})" for row in listed)
    else:
        # Unlike `unnest`, a range tells the planner how many rows there are.
        cells = ", ".join(f"{_as_list(column)}[place]" for column in zip(*listed, strict=True))
        table = f"select {cells} from range(1, {len(listed) + 1}) as places (place)"
    return f"select {columns} from ({table}) as listed ({', '.join(types)})"


def _as_list(values: Iterable[object]) -> str:
    texts = list(map(str, values))
    used = set("".join(texts))
    mark = next(mark for mark in map(chr, count(ord("|"))) if mark not in used)
    return f"string_split({literal(mark.join(texts))}, {literal(mark)})"


def batches(items: Iterable[T], rows: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive items, as many at a time as stay within the limit, and at least one."""
    batch: list[T] = []
    total = 0
    for item in items:
        if batch and total + rows(item) > limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += rows(item)
    if batch:
        yield batch
