"""A day's figures, the days to compare them with, and when a difference is beyond chance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from math import log
from statistics import median

from liftline.store.day_figures import DayFigures, Share

BEYOND_CHANCE = 25
"""A deviance, and so five standard errors: a project makes thousands of these comparisons."""
KEPT_DAYS = 28
ESTABLISHED_DAYS = 3
"""Fewer days with rows than this do not show what is usual."""
_RECENT_DAYS = 7
SATURDAY = 5
_HARDLY_ANY, _QUIETER = 0.1, 0.6
"""The users and the clicks of a day off, as shares of a usual day's."""
_NO_SHARE = Share(0, 0)


@dataclass(frozen=True)
class Day:
    """One source's day, and what the other logs had on it."""

    date: date
    own: DayFigures
    clicks: DayFigures
    conversions: DayFigures
    recent_clicks: int = 0
    """The rows of the days before it that its conversions are matched with."""
    left_out: int = 0
    """Rows that were filtered or rejected, in files that hold this day alone."""
    blocks: Mapping[int, int] = field(default_factory=dict)
    """Rows by block of settings."""
    is_promised: bool = False
    nameless: Share = _NO_SHARE
    """Of the files' rows, those whose only id is a placeholder."""


Figure = Callable[[Day], float]


@dataclass(frozen=True)
class LikeDays:
    """The last week's days that had rows, and the same weekday of the last four weeks."""

    day: date
    sound: Sequence[Day]
    """The nearest days that passed, in order."""

    @cached_property
    def recent(self) -> list[Day]:
        return [day for day in self.sound if day.own.rows][-_RECENT_DAYS:]

    @cached_property
    def weekdays(self) -> list[Day]:
        return [day for day in self.sound if day.date.weekday() == self.day.weekday()]

    @cached_property
    def ripe(self) -> "LikeDays":
        """Less the days, such as a log's first, that had far fewer earlier clicks to match."""
        enough = self.recent[-1].recent_clicks / 2
        return LikeDays(self.day, [day for day in self.sound if day.recent_clicks >= enough])

    @property
    def knows_weekday(self) -> bool:
        """A first weekend may be like no day before it."""
        return bool(self.weekdays) or self.day.weekday() < SATURDAY

    @property
    def is_established(self) -> bool:
        return len(self.recent) >= ESTABLISHED_DAYS

    @cached_property
    def days_off(self) -> list[Day]:
        """Those with clicks and next to no users, where that is a habit of some weekday."""
        if not self.recent:
            return []
        most = _HARDLY_ANY * self.usual(users)
        quiet = [day for day in self.sound if day.clicks.rows and users(day) < most]
        worked = {day.date.weekday() for day in self.sound if users(day) >= most}
        off = [day for day in quiet if day.date.weekday() not in worked]
        return off if len(off) > 1 else []

    def is_holiday(self, today: Day) -> bool:
        """Whether a business that has days off is quiet. A lost file leaves the clicks as usual."""
        if not self.days_off:
            return False
        usual = self.usual(clicks)
        # With hardly any clicks either, both feeds may be down.
        least = min(median(map(clicks, self.days_off)) / 2, _HARDLY_ANY * usual)
        return least < clicks(today) < _QUIETER * usual

    def usual(self, figure: Figure) -> float:
        return median(map(figure, self.recent))

    def low(self, figure: Figure) -> float:
        return min(median(map(figure, days)) for days in (self.recent, self.weekdays) if days)

    def high(self, figure: Figure) -> float:
        return max(median(map(figure, days)) for days in (self.recent, self.weekdays) if days)

    def least(self, figure: Figure) -> float:
        return min(map(figure, [*self.recent, *self.weekdays]))

    def scale(self, figure: Figure, today: Day) -> float:
        """Today's figure as a share of the usual one, at most 1; and 1 if there usually is none."""
        usual = self.usual(figure)
        return min(figure(today) / usual, 1) if usual else 1


def users(day: Day) -> float:
    return day.own.users


def clicks(day: Day) -> float:
    return day.clicks.rows


def clicks_on(experiment: str) -> Figure:
    return lambda day: day.clicks.experiments.get(experiment, (0,))[0]


def deviance(count: float, expected: float) -> float:
    """Of a Poisson count; near the square of its z-score."""
    return 2 * (expected - count + (count * log(count / expected) if count else 0))


def falls_short(count: float, expected: float, ratio: float) -> bool:
    """Whether a count is under this share of what was expected, and not by chance."""
    return count < ratio * expected and deviance(count, expected) > BEYOND_CHANCE
