"""Gathers result rows day by day. A day on which nothing changed repeats the one before."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from liftline.analysis.contract import Results
from liftline.stats.arrays import Ints
from liftline.tables import Table

Columns = dict[str, Any]
"""Sequences of one length, or single values that stand for every row."""


@dataclass(frozen=True)
class Stretch:
    """Days, counted from the experiment's start, that all have the results of `day`."""

    day: int
    asked: Ints

    def until(self, days_later: int) -> "Stretch":
        return Stretch(self.day, self.asked[self.asked <= self.day + days_later])

    def after(self, days_later: int) -> "Stretch":
        return Stretch(self.day, self.asked[self.asked > self.day + days_later])


def stretches(start: date, days: Sequence[date], change_days: Ints) -> Iterator[Stretch]:
    """`change_days` are sorted and begin with 0."""
    asked = np.arange((days[0] - start).days, (days[-1] - start).days + 1)
    changed_on = change_days[np.searchsorted(change_days, asked, side="right") - 1]
    for part in np.split(np.arange(len(asked)), np.flatnonzero(np.diff(changed_on)) + 1):
        yield Stretch(int(changed_on[part[0]]), asked[part])


class DailyRows:
    def __init__(self, start: date) -> None:
        self._start = np.datetime64(start, "D")
        self._blocks: dict[Table, list[tuple[Ints, int, Columns]]] = defaultdict(list)

    def add(
        self, table: Table, stretch: Stretch, columns: Columns, most: int | None = None
    ) -> None:
        """Each call for a table gives the same columns. Only the first `most` rows are kept."""
        columns = {name: v[:most] if _is_column(v) else v for name, v in columns.items()}
        rows = next((len(values) for values in columns.values() if _is_column(values)), 1)
        if rows and len(stretch.asked):
            self._blocks[table].append((stretch.asked, rows, columns))

    def results(self) -> Results:
        return {table: self._table(blocks) for table, blocks in self._blocks.items()}

    def _table(self, blocks: list[tuple[Ints, int, Columns]]) -> pa.Table:
        columns = {}
        for name in blocks[0][2]:
            values = np.concatenate([_column(block[name], rows) for _, rows, block in blocks])
            columns[name] = pa.array(values, from_pandas=True)
        if any(len(asked) > 1 for asked, _, _ in blocks):
            ends = np.cumsum([rows for _, rows, _ in blocks])
            repeats = [
                np.tile(np.arange(end - rows, end), len(asked))
                for end, (asked, rows, _) in zip(ends, blocks, strict=True)
            ]
            taken = np.concatenate(repeats)
            columns = {name: values.take(taken) for name, values in columns.items()}
        days = np.concatenate([asked.repeat(rows) for asked, rows, _ in blocks])
        return pa.table({"as_of": self._start + days, **columns})


def _is_column(values: object) -> bool:
    return isinstance(values, list | np.ndarray)


def _column(values: Any, rows: int) -> Any:
    if isinstance(values, np.ndarray):
        return values
    if isinstance(values, list):
        return np.array(values, dtype=object)
    return np.full(
        rows, values, dtype=object if values is None or isinstance(values, str) else None
    )
