"""Quantiles by arm, with a variance from the order statistics around them (Woodruff)."""

import numpy as np

from liftline.stats.arrays import Floats, Ints, divide
from liftline.stats.estimate import Estimate

_SPAN = 1.96
"""Standard errors either side over which the slope of the quantile function is read."""


def arm_quantiles(arm: Ints, values: Floats, zeros: Floats, share: float) -> Estimate:
    """`values` are sorted by `arm`, then by size. Each arm has a further count of `zeros`."""
    counts = np.bincount(arm, minlength=len(zeros))
    negatives = np.bincount(arm[values < 0], minlength=len(zeros))
    starts, users = counts.cumsum() - counts, counts + zeros
    padded = np.append(values, np.nan)

    def ranked(rank: Floats) -> Floats:
        place = starts + np.where(rank < negatives, rank, rank - zeros)
        value = padded[np.clip(place, 0, len(values)).astype(np.int64)]
        return np.where((negatives <= rank) & (rank < negatives + zeros), 0, value)

    def quantile(at: Floats | float) -> Floats:
        rank = at * (users - 1)
        below, above = ranked(np.floor(rank)), ranked(np.ceil(rank))
        inside = (users > 0) & (np.minimum(at, 1 - at) >= 0)
        return np.where(inside, below + (above - below) * (rank % 1), np.nan)

    reach = _SPAN * np.sqrt(divide(share * (1 - share), users, 0))
    se = (quantile(share + reach) - quantile(share - reach)) / (2 * _SPAN)
    return Estimate.of(quantile(share), se**2, users)
