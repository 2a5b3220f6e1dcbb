"""What a date says about demand: holidays, paydays, weekdays and the time of year.

Days are whole numbers that count from 1970-01-01.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from liftline.stats.arrays import Floats, Ints

WEEK = 7
YEAR = 365.25
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def to_date(day: int) -> date:
    return _EPOCH + timedelta(int(day))


def day_numbers(days: Iterable[date]) -> Ints:
    return np.array([day_number(day) for day in days], dtype=np.int64)


def named_holidays(place: str | None, first: int, last: int) -> dict[str, Ints]:
    """Each public holiday's days, in the whole years from the day before `first` to after `last`.

    `place` is a country, such as GB, or a region of one, such as GB-SCT.
    """
    if place is None:
        return {}
    days: dict[str, list[date]] = defaultdict(list)
    for year in range(to_date(first - 1).year, to_date(last + 1).year + 1):
        for day, name in _public_holidays(place, year).items():
            days[name].append(day)
    return {name: day_numbers(sorted(own)) for name, own in days.items()}


def days_off(place: str | None, first: int, last: int, special: Iterable[date] = ()) -> Ints:
    """The days of `named_holidays`, together with the `special` ones."""
    holidays = named_holidays(place, first, last).values()
    return np.unique(np.concatenate([day_numbers(special), *holidays]))


def black_fridays(first: int, last: int) -> Ints:
    """The day after November's fourth Thursday, in each year that these days touch."""
    years = range(to_date(first).year, to_date(last).year + 1)
    earliest = (date(year, 11, 23) for year in years)
    return day_numbers(day + timedelta((4 - day.weekday()) % 7) for day in earliest)


def shopping_peaks(first: int, last: int) -> dict[str, Ints]:
    """Seasons that move sales, days off or not. Each is year × day of the season."""
    import pandas as pd

    years = range(to_date(first).year - 1, to_date(last).year + 1)
    easters = (pd.Timestamp(year, 1, 1) + pd.offsets.Easter() for year in years)
    seasons = {
        "Black Friday": (black_fridays(first, last), range(-4, 5)),
        "Christmas": (day_numbers(date(year, 12, 25) for year in years), range(-4, 8)),
        "Easter": (day_numbers(day.date() for day in easters), range(-2, 2)),
        "Singles' Day": (day_numbers(date(year, 11, 11) for year in years), range(1)),
    }
    return {name: days[:, None] + np.array(around) for name, (days, around) in seasons.items()}


def months_later(day: int, months: Ints) -> Ints:
    """The same date in other months. One that a month lacks runs on into the next."""
    month = np.datetime64(day, "D").astype("datetime64[M]")
    return _first_day(month + months) + day - _first_day(month)


def weekday_terms(days: Ints) -> Floats:
    """Seven columns that add up to zero."""
    terms: Floats = np.eye(7)[days % 7] - 1 / 7
    return terms


def holiday_terms(days: Ints, holidays: Ints) -> Floats:
    """Three columns: a holiday, its eve, and the day after it."""
    return np.isin(days[:, None] + [0, 1, -1], holidays).astype(np.float64)


def payday_terms(days: Ints, harmonics: int) -> Floats:
    """Waves over the calendar month, as sines and then cosines. Paydays show in these."""
    gone, left = place_in_month(days)
    return _waves(gone / (gone + left), harmonics)


def place_in_month(days: Ints) -> tuple[Ints, Ints]:
    """How many days of its month are before each day, and how many are not."""
    month = days.astype("datetime64[D]").astype("datetime64[M]")
    return days - _first_day(month), _first_day(month + 1) - days


def season_terms(days: Ints, harmonics: int) -> Floats:
    """Waves over the year, as sines and then cosines."""
    return _waves(days / YEAR, harmonics)


def _first_day(months: ArrayLike) -> Ints:
    return np.asarray(months, "datetime64[D]").astype(np.int64)


def _waves(phase: Floats, harmonics: int) -> Floats:
    angles = 2 * np.pi * phase[:, None] * np.arange(1, harmonics + 1)
    return np.column_stack([np.sin(angles), np.cos(angles)])


@lru_cache(maxsize=256)
def _public_holidays(place: str, year: int) -> dict[date, str]:
    """A country's are those of the nation, and those that most of its regions keep.

    The law of many countries leaves big holidays to the regions: Britain's Easter Monday and
    Canada's Thanksgiving are not national ones.
    """
    import holidays

    country, _, region = place.partition("-")
    own = holidays.country_holidays(country, subdiv=region or None, years=year)
    regions = () if region else own.subdivisions
    regional = [holidays.country_holidays(country, subdiv=each, years=year) for each in regions]
    kept_by = Counter(day for calendar in regional for day in calendar)
    widely_kept = {
        day: name
        for calendar in regional
        for day, name in calendar.items()
        if kept_by[day] > len(regions) / 2
    }
    return widely_kept | dict(own)
