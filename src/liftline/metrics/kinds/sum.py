from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from liftline.metrics.capping import CappedMetric
from liftline.metrics.measures import Measure, TotalValue
from liftline.metrics.observations import earliest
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
        value_per_conversion = None if measure.column else value_per_conversion
        rows = sample.ever_counted(self, measure)
        user, value = sample.events.user[rows], sample.values(measure)[rows]
        known_on = sample.cells.known_on[rows]
        since = 0 if value_per_conversion else earliest(known_on)
        step = value_per_conversion or (value[known_on.argmin()] if len(value) else np.nan)
        repeats = np.maximum(known_on[1:], known_on[:-1])[user[1:] == user[:-1]]
        until = min(earliest(known_on[value != step]), earliest(repeats))
        return np.where((since <= days) & (days < until) & (step > 0), step, np.nan)
