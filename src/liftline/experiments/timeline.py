"""The days to report, and the fewer days that have to be computed for them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from liftline.stats.arrays import Bools, Ints

Columns = Mapping[str, Any]
Block = dict[str, NDArray[Any]]
"""Rows of a table as flat columns; `as_of` holds day numbers."""


@dataclass(frozen=True)
class Stretch:
    """Days, counted from the experiment's start, that all have the results of `day`."""

    day: int
    asked: Ints

    def until(self, days_later: int) -> Stretch:
        return Stretch(self.day, self.asked[self.asked <= self.day + days_later])

    def after(self, days_later: int) -> Stretch:
        return Stretch(self.day, self.asked[self.asked > self.day + days_later])


@dataclass(frozen=True)
class Timeline:
    """Days are numbers that count from `start`."""

    start: date
    asked: Ints
    analysed: Ints
    """For each day asked, itself or, after a roll-out or the logs' end, the last that counts."""
    changes: Ints
    """The days on which a result may differ from the day before's."""

    @classmethod
    def of(cls, start: date, asked: Ints, analysed: Ints, changes: Ints) -> Timeline:
        return cls(start, asked, analysed, np.unique(np.append(changes, min(asked[0], 0))))

    def with_changes(self, more: Ints) -> Timeline:
        return replace(self, changes=np.union1d(self.changes, more))

    @cached_property
    def computed(self) -> Ints:
        """A day on which nothing changed repeats the last of these."""
        latest = np.searchsorted(self.changes, self.analysed, side="right") - 1
        return np.unique(self.changes[latest])

    def stretches(self) -> list[Stretch]:
        cuts = np.flatnonzero(np.diff(self.sources)) + 1
        days, parts = self.computed[self.sources[np.append(0, cuts)]], np.split(self.asked, cuts)
        return [Stretch(int(day), part) for day, part in zip(days, parts, strict=True)]

    @property
    def sources(self) -> Ints:
        """For each day asked, the place in `computed` that has its results."""
        return np.searchsorted(self.computed, self.analysed, side="right") - 1

    def dates(self, days: ArrayLike) -> NDArray[np.datetime64]:
        """NaN gives no date."""
        elapsed = np.asarray(days).astype("timedelta64[D]")
        dates: NDArray[np.datetime64] = np.datetime64(self.start, "D") + elapsed
        return dates

    def table(self, blocks: Sequence[Block], *, fill: bool = True) -> pa.Table:
        """Rows for every day asked. Without `fill`, a day gets only rows that are its own."""
        if not blocks:
            return pa.table({})
        rows = {name: np.concatenate([part[name] for part in blocks]) for name in blocks[0]}
        order = np.argsort(rows["as_of"], kind="stable")
        source = self.computed[self.sources] if fill else self.asked
        first, stop = np.searchsorted(rows["as_of"][order], [source, source + 1])
        return self.repeat(rows, self.asked, first, stop, order)

    def repeat(
        self, rows: Block, days: Ints, first: Ints, stop: Ints, order: Ints | None = None
    ) -> pa.Table:
        """Each of the days gets the rows from its `first` up to its `stop`, counted in `order`."""
        counts = stop - first
        taken = np.arange(counts.sum()) + np.repeat(stop - counts.cumsum(), counts)
        taken = taken if order is None else order[taken]
        columns = {name: pa.array(v, from_pandas=True).take(taken) for name, v in rows.items()}
        return pa.table(columns | {"as_of": self.dates(np.repeat(days, counts))})


def block(days: Ints, shown: Bools, columns: Columns) -> Block:
    """Flattens columns that broadcast to `shown`, whose first axis is `days`."""
    flat = {}
    for name, column in {"as_of": days.reshape(-1, *[1] * (shown.ndim - 1)), **columns}.items():
        values = np.asarray(column, dtype=object if isinstance(column, str) else None)
        if values.shape != shown.shape:
            values = np.broadcast_to(values, shown.shape)
        flat[name] = values[shown]
    return flat


def first_that_applies(*cases: tuple[Bools, str]) -> NDArray[Any]:
    """The text of the first case that holds, element by element, or None."""
    texts = np.full(np.broadcast(*(holds for holds, _ in cases)).shape, None, dtype=object)
    for holds, text in reversed(cases):
        np.copyto(texts, np.array(text, dtype=object), where=holds)
    return texts
