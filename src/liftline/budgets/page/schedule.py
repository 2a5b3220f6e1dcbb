"""The plan as a buyer enters it: a row a day and a column a channel, in round amounts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from math import floor
from statistics import median
from typing import Self

from liftline.common import wording as say
from liftline.report.content import Grid
from liftline.report.rows import Rows

_MOST_COLUMNS = 12
_WHOLE_FROM = 100
"""Cents are dropped where a usual amount is at least this."""


@dataclass(frozen=True)
class Schedule:
    channels: Sequence[str]
    units: Mapping[date, Sequence[int]]
    """Each day's amounts by channel, in the last decimal place, so that they add up exactly."""
    decimals: int
    currency: str | None

    @classmethod
    def of(cls, cells: Rows, currency: str | None) -> Self:
        amounts = cells.column("amount")
        is_large = median([amount for amount in amounts if amount] or [0]) >= _WHOLE_FROM
        decimals = 0 if is_large else say.currency_decimals(currency)
        rounded = _rounded([amount * 10**decimals for amount in amounts])
        known = {(row.day, row.channel): units for row, units in zip(cells, rounded, strict=True)}
        channels = list(cells.by("channel"))
        units = {
            day: [known.get((day, channel), 0) for channel in channels]
            for day in sorted(cells.by("day"))
        }
        return cls(channels, units, decimals, currency)

    def total(self, channels: Collection[str]) -> str:
        places = [at for at, channel in enumerate(self.channels) if channel in channels]
        return self._text(sum(row[at] for row in self.units.values() for at in places))

    def grid(self, title: str, note: str) -> Grid:
        columns = list(self.channels[:_MOST_COLUMNS])
        if rest := len(self.channels) - len(columns):
            columns.append(f"The other {rest:,}")

        def cells(row: Sequence[int]) -> list[str]:
            others = [sum(row[_MOST_COLUMNS:])] * bool(rest)
            return [self._text(units) for units in (*row[:_MOST_COLUMNS], *others, sum(row))]

        rows = [(f"{day:%a} {day.day} {day:%b}", *cells(row)) for day, row in self.units.items()]
        totals = ("Total", *cells(self._totals))
        return Grid(title, note, ("Day", *columns, "Total"), rows, totals=totals)

    def csv_rows(self) -> list[Sequence[object]]:
        """With no row of totals, which a spreadsheet would add in again."""
        heading = ("day", *self.channels, " ".join(filter(None, ["total", self.currency])))
        rows = [(day, *map(self._number, (*row, sum(row)))) for day, row in self.units.items()]
        return [heading, *rows] if rows else []

    @property
    def _totals(self) -> list[int]:
        return [sum(column) for column in zip(*self.units.values(), strict=True)]

    def _number(self, units: int) -> float:
        return round(units / 10**self.decimals, self.decimals) if self.decimals else units

    def _text(self, units: int) -> str:
        return say.fixed(self._number(units), self.decimals, self.currency)


def _rounded(amounts: Sequence[float]) -> list[int]:
    """Those nearest to the next unit go up, as many as keep the total."""
    whole = [floor(amount) for amount in amounts]
    nearest = sorted(range(len(amounts)), key=lambda at: whole[at] - amounts[at])
    for at in nearest[: round(sum(amounts)) - sum(whole)]:
        whole[at] += 1
    return whole
