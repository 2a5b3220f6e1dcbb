"""What a series' dates may explain: paydays, holidays, and the same dates of earlier years."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from math import ceil

import numpy as np

from liftline.stats import calendar
from liftline.stats.arrays import Bools, Floats, Ints
from liftline.stats.calendar import WEEK, YEAR
from liftline.studies.stats.block import Block

_FORTNIGHT, _MONTH = 14, 31
_MONTHS = 12
_PAYDAY_LASTS = 5
_MOST_STRETCHES = 28
_SIZES = (0.7, 2.0, 6.0)
_DOUBT_IF_SEEN_ONCE, _DOUBT = 0.5, 0.15
"""What the same dates did just once may have been a one-off."""


@dataclass(frozen=True)
class Calendar:
    days: Ints
    """Each period's date, as a day number."""
    place: str | None = None
    """Whose public holidays count."""
    special_days: tuple[date, ...] = ()

    def blocks(self, start: int, known: Bools) -> list[Block]:
        """Those that the `known` periods before `start` can test."""
        found = self._same_dates(start, known)
        if self._step <= WEEK:
            found += self._paydays(start) + self._holidays()
        return [block for block in found if block.columns[:start][known[:start]].any()]

    def earlier_starts(self, start: int, known: Bools) -> list[int]:
        """Where the treated dates begin in each earlier year that saw them, the latest first."""
        length = len(self.days) - start
        anchors = self._anchors(start, _MONTHS, by_weekday=self._step == 1)[::-1]
        return [
            int(first)
            for first in anchors[anchors < start]
            if self._step < YEAR / 2
            and known[max(first, 0) : max(min(first + length, start), 0)].any()
        ]

    def unseen(self, start: int, known: Bools) -> dict[str, Bools]:
        """The treated periods of each holiday that the history does not hold."""
        if self._step > _MONTH:
            return {}
        # A row's date may be the first or the last day of its period.
        around = self.days[:, None] + np.arange(1 - self._step, self._step)
        single_days = {name: days[:, None] for name, days in self._named_holidays.items()}
        found = {}
        for name, occasions in (self._peaks | single_days).items():
            periods = [np.isin(around, days).any(axis=1) & known for days in occasions]
            held = [own for own in periods if own.any()]
            # A holiday that is under way at the start has not been seen whole.
            if held and all(own[start:].any() for own in held):
                found[name] = np.any(held, axis=0) & (np.arange(len(known)) >= start)
        return found

    @property
    def _step(self) -> int:
        return round(float(np.diff(self.days).mean()))

    @property
    def _peaks(self) -> dict[str, Ints]:
        return calendar.shopping_peaks(self.days[0], self.days[-1])

    @property
    def _named_holidays(self) -> dict[str, Ints]:
        special = {"a special day": calendar.day_numbers(self.special_days)}
        return calendar.named_holidays(self.place, self.days[0], self.days[-1]) | special

    def _by_period(self, terms: Callable[[Ints], Floats]) -> Floats:
        """The mean of daily terms over the days that begin with each period's date."""
        return np.asarray(np.mean([terms(self.days + day) for day in range(self._step)], axis=0))

    def _paydays(self, start: int) -> list[Block]:
        if start * self._step < 2 * _MONTH - 4:
            # Too little to learn a month's shape from, but last month's same dates may warn.
            anchors = self._anchors(start, 1, by_weekday=False)
            return [self._stretches(start, [anchors], _DOUBT_IF_SEEN_ONCE)]
        return [
            Block(self._by_period(_day_of_month_terms), (0.3, 0.7, 2.0)),
            Block(self._by_period(_fortnight_terms), (0.7,)),
        ]

    def _holidays(self) -> list[Block]:
        """A block for each shopping peak, and one for the days off."""
        found = []
        for days in self._peaks.values():
            each_day = self._marks(list(days.T))
            found.append(np.column_stack([each_day, each_day.sum(axis=1)]))
        named = list(self._named_holidays.values())
        shared = self._by_period(lambda days: calendar.holiday_terms(days, np.concatenate(named)))
        found.append(np.hstack([shared, self._marks(named) / 2]))
        return [Block(columns[:, columns.any(axis=0)], _SIZES, _DOUBT) for columns in found]

    def _marks(self, occasions: list[Ints]) -> Floats:
        return self._by_period(lambda days: np.column_stack([np.isin(days, o) for o in occasions]))

    def _same_dates(self, start: int, known: Bools) -> list[Block]:
        """In earlier years: by the date, and for daily periods by the weekday too."""
        if not (years := len(self.earlier_starts(start, known))):
            return []
        alignments = (False, True) if self._step == 1 else (False,)
        anchors = [self._anchors(start, _MONTHS, by_weekday) for by_weekday in alignments]
        return [self._stretches(start, anchors, _DOUBT if years > 1 else _DOUBT_IF_SEEN_ONCE)]

    def _stretches(self, start: int, alignments: list[Ints], doubt: float) -> Block:
        """Marks each stretch of the treated period, and the whole, as they follow each anchor."""
        periods, columns = np.arange(len(self.days)), []
        for anchors in alignments:
            length = min(len(self.days) - start, np.diff(anchors).max())
            width = ceil(length / _MOST_STRETCHES)
            since = periods - anchors[np.searchsorted(anchors, periods, side="right") - 1]
            stretch = np.where(since < length, since // width, -1)
            columns += [stretch[:, None] == np.arange(ceil(length / width)), stretch >= 0]
        return Block(np.column_stack(columns) / np.sqrt(len(columns)), _SIZES, doubt)

    def _anchors(self, start: int, months: int, by_weekday: bool) -> Ints:
        """The periods of the start's date every so many months, from before the series to after."""
        reach = ceil((self.days[-1] - self.days[0]) / (4 * WEEK * months)) + 1
        day = int(self.days[start])
        apart = calendar.months_later(day, months * np.arange(-reach, reach + 1)) - day
        if by_weekday:
            apart = WEEK * ((apart + WEEK // 2) // WEEK)
        anchors: Ints = start + np.round(apart / np.diff(self.days).mean()).astype(np.int64)
        return anchors


def _day_of_month_terms(days: Ints) -> Floats:
    """Neighbouring dates are alike, yet a payday may begin sharply, or count from a month's end."""
    gone, left = calendar.place_in_month(days)
    apart = np.abs(np.subtract.outer(np.arange(_MONTH), np.arange(_MONTH)))
    nearness = np.maximum(1 - np.minimum(apart, _MONTH - apart) / _PAYDAY_LASTS, 0)
    dates = np.linalg.cholesky(0.85 * nearness + 0.15 * np.eye(_MONTH))
    return np.column_stack([dates[gone], (left[:, None] <= [1, 3, _PAYDAY_LASTS]) / 2])


def _fortnight_terms(days: Ints) -> Floats:
    """For wages that are paid every other week."""
    sign = np.where(days % _FORTNIGHT < WEEK, 1, -1)
    terms: Floats = sign[:, None] * np.eye(WEEK)[days % WEEK]
    return terms
