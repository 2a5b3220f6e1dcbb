"""The cycle, of so many days or of the month, that best foretells a series."""

from collections.abc import Iterator

import numpy as np

from liftline.budgets.stats.history import ChannelHistory
from liftline.stats.arrays import Floats, Ints
from liftline.stats.calendar import place_in_month

_FEWEST_DAYS = 56
_LONGEST_CYCLE = 122
_FEWEST_CYCLES = 3


def cyclic_means(
    history: ChannelHistory, values: Floats, days: Ints, unexplained: float
) -> Floats | None:
    """For each of `days`, the mean of the recent rows' values at its place in the cycle.

    None if every cycle leaves more than this share of their variance.
    """
    best = None
    # A longer row stands for all of its days.
    row_days = days - (days - history.days[-1]) % history.period
    for length, phases in _cycles(np.r_[history.days, row_days], history):
        recent = history.days > history.last_day - max(_FEWEST_DAYS, 4 * length)
        own, phase = values[recent], phases[: len(values)][recent]
        if not np.ptp(own):
            continue
        rows, sums = (np.bincount(phase, weights, length) for weights in (None, own))
        # Each row is foretold by the others of its phase.
        foretold = (sums[phase] - own + 0.01 * own.mean()) / (rows[phase] - 0.99)
        left = np.mean((own - foretold) ** 2) / own.var()
        if left < unexplained - 0.01:
            unexplained, best = left, (sums / np.maximum(rows, 1))[phases[len(values) :]]
    return best


def _cycles(days: Ints, history: ChannelHistory) -> Iterator[tuple[int, Ints]]:
    """Each cycle that the history has room for: its length, and these days' places in it."""
    longest = min(history.span // _FEWEST_CYCLES, _LONGEST_CYCLE)
    for length in range(2 * history.period, longest + 1, history.period):
        yield length, days % length
    if history.period == 1 and longest >= 28:
        for from_an_end in place_in_month(days):
            yield 32, from_an_end
