from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from liftline.metrics.amounts import Amounts, sole_amounts
from liftline.metrics.capping import CappedMetric
from liftline.metrics.measures import Measure, TotalValue
from liftline.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from liftline.metrics.sample import Sample


class Sum(CappedMetric):
    """Revenue per user, or the total of `value`."""

    kind: Literal["sum"] = "sum"

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (TotalValue.scoped_as(self),)

    def sole_totals(self, sample: Sample, days: Ints, value_per_conversion: float | None) -> Floats:
        """While all conversions are worth the same and nobody has two, money is a scaled rate."""
        if self.cap or self.cap_quantile:
            return super().sole_totals(sample, days, value_per_conversion)
        (measure,) = self.measures
        assumed = None if measure.column else value_per_conversion
        return sole_amounts(sample.count(Amounts(self, measure)), days, assumed)
