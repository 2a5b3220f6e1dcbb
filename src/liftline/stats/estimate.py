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
        parts = (mean, variance, users, step, floor, users if oldest is None else oldest)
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

    @cached_property
    def rate(self) -> Floats:
        """The share of successes, where the outcome is binary."""
        return np.clip((self.mean - self.floor) / self.step, 0, 1)

    @cached_property
    def trials(self) -> Floats:
        """The effective sample size: how many matured users would give a rate this variance."""
        trials = divide(self.rate * (1 - self.rate) * self.step**2, self.variance, 0)
        return np.where(trials > 0, trials, self.oldest)

    @property
    def has_few(self) -> Bools:
        return np.minimum(self.rate, 1 - self.rate) * self.trials < FEW - 1e-6
