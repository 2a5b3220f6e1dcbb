"""Sharp changes in a running channel's spend, which smooth seasons and drift would smear."""

from typing import NamedTuple

import numpy as np
import scipy

from liftline.budgets.stats.history import ChannelHistory
from liftline.budgets.stats.pauses import RECENT_DAYS, runs
from liftline.budgets.stats.rhythm import cyclic_means
from liftline.stats.arrays import Bools, Floats, Ints, divide
from liftline.stats.calendar import holiday_terms

_FEWEST_DAYS = 28
_LEVEL_DAYS = 57
"""Mirrored at the log's end, a median of so many follows a change that has lasted two weeks."""
_SHARP = np.log(1.7)
_CLEAR_Z = 3
_FEWEST_FOR_A_HABIT = 3
_LASTING = 0.35
"""The correlation of one day's spend with the next's, below which there are no pulses to seek."""
_UNEXPLAINED = 0.65


class Bursts(NamedTuple):
    rows: Bools
    """Those that say nothing of the level of spend."""
    habitual: bool
    """They come often, so that some are to be expected ahead."""


def pulses(history: ChannelHistory, ahead: Ints) -> tuple[Floats, Floats]:
    """The factors of a regular cycle of high and low spend: on each row, and on each day ahead."""
    factors = np.ones(len(history.days) + len(ahead))
    if history.span >= _FEWEST_DAYS:
        level = _log_cost(history)
        swing = level - scipy.ndimage.uniform_filter1d(
            level, max(RECENT_DAYS // 2 // history.period, 1)
        )
        lasts = history.period > 1 or swing[1:] @ swing[:-1] > _LASTING * (swing @ swing)
        days = np.r_[history.days, ahead]
        means = cyclic_means(history, swing, days, _UNEXPLAINED) if lasts else None
        if means is not None and np.ptp(means) > _SHARP:
            factors = np.exp(means)
    return factors[: len(history.days)], factors[len(history.days) :]


def find_bursts(history: ChannelHistory, holidays: Ints) -> Bursts:
    """Short runs of far more spend than the weeks around them, or far less, as in a sale."""
    if len(history.days) * history.period < _FEWEST_DAYS or len(history.days) < 3:
        return Bursts(np.zeros(len(history.days), dtype=bool), False)
    level = _log_cost(history)
    swing = level - scipy.ndimage.median_filter(
        level, _LEVEL_DAYS // history.period | 1, mode="reflect"
    )
    swing = scipy.ndimage.median_filter(swing, 3 // history.period | 1, mode="mirror")
    # The median step between neighbours is about one standard deviation of their noise.
    sharp = max(_SHARP, _CLEAR_Z * np.median(np.abs(np.diff(level))))
    rows = (np.abs(swing) > sharp) & ~holiday_terms(history.days, holidays).any(axis=1)
    age = history.last_day - history.days
    starts, _ = runs(rows & (age < RECENT_DAYS))
    habitual = len(starts) >= _FEWEST_FOR_A_HABIT
    # An old burst may be a season, and no longer moves the level.
    return Bursts(rows & (habitual | (age < _LEVEL_DAYS)), habitual)


def _log_cost(history: ChannelHistory) -> Floats:
    """Less what its weekday explains."""
    level = np.log(np.minimum(history.cost, history.highest_spend))
    weekday = history.days % 7 * (history.period == 1)
    means = divide(np.bincount(weekday, level), np.bincount(weekday), 0)
    adjusted: Floats = level - means[weekday]
    return adjusted
