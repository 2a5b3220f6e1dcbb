"""A file's periods: which are studied, how they are spaced, and whether they look whole."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from liftline.common.errors import InputError
from liftline.common.wording import listed
from liftline.stats.arrays import Bools, Floats, Ints
from liftline.stats.calendar import WEEK, YEAR
from liftline.studies.settings import StudyOverTime
from liftline.studies.stats.diagnostics import Diagnostic

MAX_HISTORY = 1500
MAX_TREATED_PERIODS = 3000
_MONTHS = 12
_SHORTEST_MONTH = 28
_MIN_SEASON = 2


class Grid(NamedTuple):
    places: Ints
    """Each row's period, from 0."""
    days: list[date]
    """Each period's date."""
    seasons: tuple[float, ...]
    """The lengths of a week and a year, in periods."""


def even_grid(dates: list[date]) -> Grid:
    """For distinct dates in order, so that a missing date is a gap and never a zero.

    Steps are whole days or whole months.
    """
    days = np.array(dates, "datetime64[D]")
    months = days.astype("datetime64[M]")
    gaps = np.diff(days).astype(int)
    is_monthly = (
        gaps.size > 0
        and gaps.min() >= _SHORTEST_MONTH - 3
        and np.any(gaps % WEEK)
        and np.all(np.diff(months).astype(int))
    )
    ticks = months if is_monthly else days
    offsets = (ticks - ticks[0]).astype(int)
    step = int(np.gcd.reduce(offsets)) or 1
    places = offsets // step
    grid = (ticks[0] + step * np.arange(places[-1] + 1)).astype("datetime64[D]")
    grid[places] = days
    cycles = (_MONTHS,) if is_monthly else (WEEK, YEAR)
    seasons = tuple(cycle / step for cycle in cycles if cycle / step >= _MIN_SEASON)
    return Grid(places, grid.tolist(), seasons)


def studied_periods(study: StudyOverTime, rows: pd.DataFrame, run_day: date) -> pd.DataFrame:
    """The latest history, and the treated rows up to the end and the run's day."""
    last = study.last
    if not study.is_numbered:
        last = min(last or run_day.toordinal(), run_day.toordinal())
    rows = rows.loc[:last]
    start = int(np.sum(rows.index < study.first))
    refuse_long_period(study, len(rows) - start)
    return rows.iloc[max(start - MAX_HISTORY, 0) :]


def refuse_long_period(study: StudyOverTime, periods: int) -> None:
    if periods > MAX_TREATED_PERIODS:
        raise InputError(
            f"{study.label}: {periods:,} treated periods; the limit is "
            f"{MAX_TREATED_PERIODS:,}. Set `end`."
        )


def check_start(study: StudyOverTime, days: Sequence[date | None], start: int) -> list[Diagnostic]:
    """A row's date may be the first or the last day of its period, so neither is assumed."""
    if isinstance(study.start, int) or not 0 < start < len(days) or days[start] == study.start:
        return []
    detail = (
        f"No row is dated {study.start}, so the effect is counted from {days[start]}. If the row "
        f"of {days[start - 1]} includes treated days, make that date the `start`."
    )
    return [Diagnostic("start", "warn", None, detail)]


def check_begun(study: StudyOverTime, run_day: date) -> list[Diagnostic]:
    if study.is_numbered or study.first <= run_day.toordinal():
        return []
    return [
        Diagnostic("period", "fail", 0, f"The period has not begun: its start is {study.start}.")
    ]


def check_one_offs(study: StudyOverTime, places: pd.Index, found: Bools) -> list[Diagnostic]:
    if not found.any():
        return []
    detail = (
        f"Before the start, the outcome jumped far from its neighbours in "
        f"{_named(study, places[found])}. Such one-offs were not used."
    )
    return [Diagnostic("one_offs", "warn", int(found.sum()), detail)]


def check_dropouts(study: StudyOverTime, places: pd.Index, found: Bools) -> list[Diagnostic]:
    if not found.any():
        return []
    detail = (
        f"The outcome in {_named(study, places[found])} is so far below the other treated periods' "
        "that it looks incomplete. If so, leave it empty."
    )
    return [Diagnostic("dropouts", "fail", int(found.sum()), detail)]


def _named(study: StudyOverTime, places: pd.Index) -> str:
    return listed(
        [f"period {at:g}" if study.is_numbered else date.fromordinal(at) for at in places]
    )


def check_zero_end(outcome: Floats) -> list[Diagnostic]:
    """Exports often pad the periods that they do not have yet with zeros."""
    values = outcome[np.isfinite(outcome)]
    nonzero = np.flatnonzero(values)
    if not nonzero.size:
        return []
    run, earlier = len(values) - 1 - nonzero[-1], values[: nonzero[-1] + 1]
    if np.mean(earlier == 0) ** run > 0.001 or (run == 1 and earlier.mean() < 3 * earlier.std()):
        return []
    detail = (
        f"The outcome is zero in the last {run:,} periods, which looks like data that has not "
        "arrived. If so, leave those cells empty or set `end` before them."
    )
    return [Diagnostic("zero_end", "fail", run, detail)]
