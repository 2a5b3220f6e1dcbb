"""Metrics in which one user can move the total by no more than a cap."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from liftline.metrics.metric import Metric
from liftline.metrics.rounded_totals import RoundedTotals, rounded_quantiles
from liftline.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from liftline.metrics.sample import Sample
    from liftline.metrics.tally import Tally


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
        if not self.cap_quantile:
            return super().caps(sample, days)
        return rounded_quantiles(sample, RoundedTotals(self), self.cap_quantile, days)

    @property
    def tallies(self) -> tuple[Tally, ...]:
        return (RoundedTotals(self),) if self.cap_quantile else ()
