"""Metrics in which one user can move the total by no more than a cap."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field, model_validator

from liftline.metrics.metric import Metric
from liftline.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from liftline.metrics.sample import Sample


class CappedMetric(Metric):
    cap: float | None = Field(None, gt=0)
    """The most that one user can add or, through refunds, take away."""
    cap_quantile: float | None = Field(None, gt=0, lt=1)
    """Caps each user at this quantile of buyers' totals so far, to two significant digits."""

    @model_validator(mode="after")
    def _has_one_cap(self) -> Self:
        if self.cap and self.cap_quantile:
            raise ValueError("give cap or cap_quantile, not both")
        return self

    @property
    def fixed_cap(self) -> float:
        return self.cap or 0

    @property
    def follows_outliers(self) -> bool:
        return not (self.cap or self.cap_quantile)

    def caps(self, sample: Sample, days: Ints) -> Floats:
        """A quantile is rounded, so that it seldom moves and many days share a triangle."""
        caps = super().caps(sample, days)
        if not self.cap_quantile:
            return caps
        (measure,) = self.measures
        rows = sample.ever_counted(self, measure)
        user, amounts = sample.events.user[rows], sample.amounts(measure, rows)[rows]
        known_on, left_on = sample.cells.known_on[rows], sample.cells.left_on[rows]
        for place, day in enumerate(days):
            totals = np.bincount(user, amounts * ((known_on <= day) & (day < left_on)))
            if (totals > 0).any():
                caps[place] = float(f"{np.quantile(totals[totals > 0], self.cap_quantile):.2g}")
        return caps
