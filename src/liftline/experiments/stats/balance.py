"""Whether something that the variants should not affect is as common in each of them."""

from dataclasses import dataclass

import numpy as np

from liftline.stats.arrays import Floats, Ints, divide

_LEAST_EXPECTED = 10
"""With fewer users on either side, the normal tail is too thin."""


@dataclass(frozen=True)
class Counts:
    """Rows of users, of whom `hits` have the trait. A stratum was served one split."""

    stratum: Ints
    arm: Ints
    unit: Ints | None
    users: Floats
    hits: Floats


def imbalance(counts: Counts, arms: int) -> Floats:
    """Each arm's excess of hits, in the standard errors that assignment at random would give."""
    stratum, strata = counts.stratum, int(counts.stratum.max(initial=0)) + 1
    users, hits = (
        np.bincount(stratum * arms + counts.arm, each, strata * arms).reshape(strata, arms)
        for each in (counts.users, counts.hits)
    )
    total = users.sum(axis=1)
    rate, share = divide(hits.sum(axis=1), total, 0), divide(users, total[:, None], 0)
    spread = total * rate * (1 - rate)
    if counts.unit is not None:
        cells, cell = np.unique(counts.unit * strata + stratum, return_inverse=True)
        residuals = np.bincount(cell, counts.hits - counts.users * rate[stratum])
        spread = np.bincount(cells % strata, residuals**2, strata).astype(np.float64)
        # It was units that were dealt out, so it is their share that counts.
        units = np.zeros((strata, arms))
        first = np.unique(cell, return_index=True)[1]
        np.add.at(units, (stratum[first], counts.arm[first]), 1)
        share = divide(units, units.sum(axis=1, keepdims=True), 0)
    expected = rate @ users
    is_enough = np.minimum(expected, users.sum(axis=0) - expected) >= _LEAST_EXPECTED
    error = np.sqrt(np.maximum(spread @ (share * (1 - share)), 0))
    return np.where(is_enough, divide(hits.sum(axis=0) - expected, error, 0), 0)
