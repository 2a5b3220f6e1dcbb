"""What each randomised unit adds to the error of its arm's mean.

A row is one unit within one arm. A unit's users may resemble each other in any way, so the rows,
not the users, are what is independent.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from liftline.stats.arrays import Floats, Ints, divide, sum_by
from liftline.stats.calendar import WEEK
from liftline.stats.triangle import Cells, Cohorts, Triangle


@dataclass(frozen=True)
class UnitErrors:
    arm: Ints
    """By row."""
    share: Floats
    """By row: how much of its arm's mean it stands for."""
    errors: Floats
    """Rows × series: what it adds to the mean, less what users like the arm's would have."""
    mean: Floats
    """Arms × series."""

    @classmethod
    def of_totals(cls, arm: Ints, users: Floats, totals: Floats, arms: int) -> UnitErrors:
        """For users whose outcomes are final; `totals` is rows × series."""
        everyone = np.bincount(arm, users, arms)[:, None]
        mean = divide(sum_by(arm, totals, arms), everyone)
        errors = (totals - users[:, None] * mean[arm]) / everyone[arm]
        return cls(arm, users / everyone[arm, 0], errors, mean)

    def by_arm(self, values: Floats) -> Floats:
        return np.bincount(self.arm, values, len(self.mean)).astype(np.float64)

    def ratios(self) -> UnitErrors:
        """Divides series 0 by 1, 2 by 3 and so on. A row now counts by its denominator."""
        top, bottom = self.mean[:, ::2], self.mean[:, 1::2]
        ratio = divide(top, bottom)
        gaps = self.errors[:, ::2] - ratio[self.arm] * self.errors[:, 1::2]
        size = np.abs(self.share + divide(self.errors[:, 1], bottom[self.arm, 0], 0)).round(12)
        share = divide(size, self.by_arm(size)[self.arm], 0)
        return UnitErrors(self.arm, share, np.nan_to_num(divide(gaps, bottom[self.arm])), ratio)


def lag_weighted_errors(
    triangle: Triangle, arm: Ints, arms: int, weights: Floats, as_of: int, by_weekday: bool
) -> UnitErrors:
    """The triangle's arms are the rows. Each has its true `arm`, and a weight for its users.

    With equal weights, the means are those of `pooled_moments`.
    """
    cohorts, cells, lags = triangle.cohorts, triangle.cells, triangle.window + 1
    strata = WEEK if by_weekday else 1

    def stratum(rows: Cohorts | Cells) -> Ints:
        return arm[rows.arm] * strata + rows.day % strata

    users, age = cohorts.users_on(as_of) * weights[cohorts.arm], as_of - cohorts.day
    aged = stratum(cohorts) * lags + age.clip(0, lags - 1)
    by_age = np.bincount(aged, users, arms * strata * lags).reshape(arms, strata, lags, 1)
    shown = by_age[:, :, ::-1].cumsum(axis=2, dtype=np.float64)[:, :, ::-1]
    enrolled = shown[:, :, :1]
    everyone = enrolled.sum(axis=1, keepdims=True)

    lagged = stratum(cells) * lags + cells.lag
    counts_for = divide(enrolled, everyone * shown, 0).ravel()[lagged] * weights[cells.arm]
    added = triangle.sums * counts_for[:, None] * cells.seen(np.array([as_of]))
    at_lag = sum_by(lagged, added, shown.size).reshape(arms, strata, lags, -1)
    mean = at_lag.sum(axis=(1, 2), keepdims=True)

    def due(amounts: Floats) -> Floats:
        """Shares out each lag's amounts among the users who have shown it, and adds up by row."""
        usual = divide(amounts, shown, 0).cumsum(axis=2)
        # A user also adds to the weight of their own weekday.
        usual -= divide(amounts.sum(axis=2, keepdims=True), enrolled, 0)
        usual += divide(amounts.sum(axis=(1, 2), keepdims=True), everyone, 0)
        per_user = usual.reshape(shown.size, -1)[aged]
        return sum_by(cohorts.arm, users[:, None] * per_user, triangle.arms)

    # Late lags rest on the oldest units, which so count for more than their users.
    sizes = np.abs(at_lag[..., :1])
    sizes[:, :, :1] += enrolled * (sizes.sum(axis=(1, 2), keepdims=True) == 0)
    share = due(divide(sizes, sizes.sum(axis=(1, 2), keepdims=True), 0))[:, 0]
    errors = sum_by(cells.arm, added, triangle.arms) - due(at_lag)
    return UnitErrors(arm, share.clip(min=0), errors, np.where(everyone > 0, mean, np.nan)[:, 0, 0])
