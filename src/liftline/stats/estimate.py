"""An arm's mean and its variance: what the fixed, sequential and Bayesian figures start from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from liftline.stats.arrays import Bools, Floats, divide

FEW = 30
"""With fewer successes or failures than this, a rate is not treated as normal."""


@dataclass(frozen=True)
class Estimate:
    """Arrays of one shape. NaN stands for what cannot be computed."""

    mean: Floats
    variance: Floats
    """Of the mean."""
    users: Floats
    step: Floats
    """Where each user's outcome is `floor` or `floor + step`: 1 for a rate. Otherwise NaN."""
    floor: Floats
    oldest: Floats
    """How many of the users have shown the longest lag seen."""
    size: Floats
    """How many independent users the users are worth: all of them, unless they come in units."""
    units: Floats
    """How many were randomised; NaN where that is the users themselves."""
    freedom: Floats
    """The degrees of freedom of `variance`; infinite for a rate of independent users."""
    design_effect: Floats
    """`variance`, over what it would be if users were independent."""
    textbook: Floats
    """The usual clustered variance, with no allowance for few units, as a share of `variance`."""

    @classmethod
    def of(
        cls,
        mean: ArrayLike,
        variance: ArrayLike,
        users: ArrayLike,
        *,
        step: ArrayLike = np.nan,
        floor: ArrayLike = 0,
        oldest: ArrayLike | None = None,
    ) -> Estimate:
        oldest = users if oldest is None else oldest
        freedom = np.where(np.isnan(step), np.maximum(np.subtract(users, 1), 1), np.inf)
        parts = (mean, variance, users, step, floor, oldest, users, np.nan, freedom, 1, 1)
        return cls(*np.broadcast_arrays(*(np.asarray(part, dtype=np.float64) for part in parts)))

    @classmethod
    def from_counts(
        cls, successes: ArrayLike, users: ArrayLike, *, value: float = 1, cost: ArrayLike = 0
    ) -> Estimate:
        """A rate or, with a positive `value` per success and a `cost` per user, a profit."""
        rate, floor = divide(successes, users), np.negative(cost)
        variance = divide(value**2 * rate * (1 - rate), users)
        return cls.of(floor + value * rate, variance, users, step=value, floor=floor)

    @property
    def is_binary(self) -> Bools:
        return ~np.isnan(self.step)

    @property
    def is_clustered(self) -> Bools:
        return ~np.isnan(self.units)

    @property
    def has_several(self) -> Bools:
        """There are at least two of whatever was randomised."""
        return np.fmin(self.users, self.units) > 1

    @cached_property
    def rate(self) -> Floats:
        """The share of successes, where the outcome is binary."""
        return np.clip((self.mean - self.floor) / self.step, 0, 1)

    @cached_property
    def trials(self) -> Floats:
        """The effective sample size: how many matured users would give a rate this variance."""
        trials = divide(self.rate * (1 - self.rate) * self.step**2, self.variance, 0)
        return np.where(trials > 0, trials, self.oldest * divide(self.size, self.users, 1))

    @property
    def has_few(self) -> Bools:
        return np.minimum(self.rate, 1 - self.rate) * self.trials < FEW - 1e-6
