"""What a metric's values look like on each day, judged from the events known by then."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftline.metrics.amounts import Amounts
from liftline.metrics.metric import Metric
from liftline.metrics.sample import Sample
from liftline.metrics.unmeasured import unmeasured
from liftline.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class ValueProfile:
    """One entry a day."""

    unmeasured: NDArray[Any]
    """An `Unmeasured`, or None."""
    step: Floats
    """The one value that every converter has, if there is one; else NaN."""
    cap: Floats
    """Zero for none."""
    signed: Bools
    """Whether a negative amount, such as a refund, has been counted."""

    @classmethod
    def plain(cls, days: int) -> "ValueProfile":
        return cls(np.full(days, None), np.full(days, np.nan), np.zeros(days), np.full(days, False))

    @property
    def known(self) -> Bools:
        return ~self.unmeasured.astype(bool)


def profile_values(
    sample: Sample,
    metric: Metric,
    days: Ints,
    value_per_conversion: float | None,
    needs_one_event: bool = False,
) -> ValueProfile:
    signed = np.full(len(days), False)
    for measure in metric.measures:
        if measure.reads_values:
            signed |= days >= sample.count(Amounts(metric, measure)).first_day("negative")
    return ValueProfile(
        unmeasured(sample, metric, days, needs_one_event),
        metric.sole_totals(sample, days, value_per_conversion),
        metric.caps(sample, days),
        signed,
    )
