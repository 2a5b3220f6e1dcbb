"""Runs of calendar days."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

FIRST_REAL_DAY, LAST_REAL_DAY = date(1990, 1, 1), date(2199, 12, 31)
"""Other dates are placeholders, such as 1970-01-01 and 9999-12-31."""


class Period(NamedTuple):
    """Both ends are included."""

    first: date
    last: date

    def days(self) -> list[date]:
        return [self.first + timedelta(days=n) for n in range((self.last - self.first).days + 1)]

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def periods(days: Iterable[date]) -> list[Period]:
    """The fewest periods that hold exactly these days."""
    found: list[Period] = []
    for day in sorted(set(days)):
        if found and (day - found[-1].last).days == 1:
            found[-1] = Period(found[-1].first, day)
        else:
            found.append(Period(day, day))
    return found
