from typing import Literal

from liftline.metrics.capping import CappedMetric
from liftline.metrics.measures import EventCount, Measure


class Count(CappedMetric):
    """Conversions per user."""

    kind: Literal["count"] = "count"

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (EventCount.scoped_as(self),)
