"""Does a lift fade? Users who enrolled early against those who came later, lag for lag.

Both parts weigh the lags alike, so a variant that is merely faster or slower shows no trend.
"""

from dataclasses import dataclass, fields
from functools import partial
from typing import Self

import numpy as np

from liftline.stats.arrays import Floats, Ints, divide, each_field, stack, sum_by
from liftline.stats.calendar import WEEK
from liftline.stats.lag_weights import day_chunks, day_weights, old_enough
from liftline.stats.triangle import Triangle

_EARLY_DAYS = (7, 14, 28)
_RECENT_DAYS = 14
_FEWEST_OUTCOMES = 10


@dataclass(frozen=True)
class CohortTrend:
    """Days × arms, at the cut that shows the steepest fall. A lift is the log of a ratio to arm 0,
    signed so that a gain is positive. NaN until each part has a week of users."""

    cut: Floats
    """The first day of the later part."""
    early: Floats
    early_se: Floats
    fall: Floats
    """The early part's lift less the later part's."""
    fall_se: Floats
    early_share: Floats
    """Of the lag-weighted estimate over all users."""

    @classmethod
    def unknown(cls, days: int, arms: int) -> Self:
        return cls(*np.full((len(fields(cls)), days, arms), np.nan))

    @property
    def score(self) -> Floats:
        return np.nan_to_num(divide(self.fall, self.fall_se), nan=-np.inf)


def cohort_trend(triangle: Triangle, as_of: Ints, sign: int, step: int = 1) -> CohortTrend:
    """Of the triangle's first series. Users count at a lag once `step` days of them have shown it.

    Where conversions come in weekly batches, only whole weeks of users are alike.
    """
    return stack([_steepest(triangle, days, sign, step) for days in day_chunks(triangle, as_of)])


def _steepest(triangle: Triangle, as_of: Ints, sign: int, step: int) -> CohortTrend:
    first, users = triangle.days[0], triangle.users(as_of)
    stop = np.append(first, triangle.days + 1)[np.searchsorted(triangle.days, as_of, side="right")]
    best = CohortTrend.unknown(len(as_of), triangle.arms)
    aged_from = triangle.days + (first - triangle.days - 1) % step
    recent = stop - _RECENT_DAYS - (stop - first) % step
    for cut in (*(np.full(len(as_of), first + days) for days in _EARLY_DAYS), recent):
        usable = (first + WEEK <= cut) & (cut <= stop - WEEK)
        if usable.any():
            trend = _at_cut(triangle, as_of, users, aged_from, cut, sign)
            steeper = usable[:, None] & (trend.score > best.score)
            best = each_field(partial(np.where, steeper), trend, best)
    return best


def _at_cut(
    triangle: Triangle, as_of: Ints, users: Floats, aged_from: Ints, cut: Ints, sign: int
) -> CohortTrend:
    """`users` is arms × enrolment days × `as_of` days; `aged_from` is by enrolment day."""
    cells, days, lags = triangle.cells, triangle.days, triangle.window + 1
    parts = np.stack([days[:, None] < cut, days[:, None] >= cut])
    weights = day_weights(users[0], users[1:].sum(axis=0)) * (users > 0)
    shown = np.stack([old_enough(weights * part, aged_from, as_of, lags) for part in parts])
    by_lag = divide(day_weights(*shown[:, 0]), shown, 0)

    cell_day = np.searchsorted(days, cells.day)
    early, later = by_lag[:, cells.arm, cells.lag]
    seen = divide(weights, users, 0)[cells.arm, cell_day] * cells.seen(as_of)
    seen *= (aged_from[cell_day] + cells.lag)[:, None] <= as_of
    cell_weight = seen * np.where(parts[0, cell_day], early, later)
    totals, squares = (
        sum_by(cells.arm * len(days) + cell_day, terms, triangle.arms * len(days))
        for terms in (
            cell_weight * triangle.sums[:, :1],
            cell_weight * (triangle.products[0, 0] @ cell_weight),
        )
    )
    totals = totals.reshape(users.shape)
    spreads = squares.reshape(users.shape) - divide(totals**2, users, 0)
    means, variances = (np.einsum("acd,pcd->pda", sums, parts) for sums in (totals, spreads))
    usable = (means > 0) & (means**2 > _FEWEST_OUTCOMES * variances)
    means = np.where(usable, means, np.nan)
    noise = np.maximum(variances, 0) / means**2
    lifts, noise = sign * np.log(means / means[..., :1]), noise + noise[..., :1]

    # Only the early users have shown the late lags, so they count for more than their number.
    at_lag = sum_by(cells.lag, seen * np.abs(triangle.sums[:, :1]), lags)
    sizes, shares = divide([at_lag, shown[0, 0]], shown[:, 0].sum(axis=0), 0)
    early_share = divide((sizes * shares).sum(axis=0), sizes.sum(axis=0))
    figures = (lifts[0], np.sqrt(noise[0]), lifts[0] - lifts[1], np.sqrt(noise.sum(axis=0)))
    return CohortTrend(*np.broadcast_arrays(cut[:, None], *figures, early_share[:, None]))
