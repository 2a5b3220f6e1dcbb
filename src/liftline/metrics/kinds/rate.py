from typing import Literal

from liftline.metrics.measures import Converted, Measure
from liftline.metrics.metric import Metric


class Rate(Metric):
    """The share of users who convert. This is the kind if none is named."""

    kind: Literal["rate"] = "rate"
    is_rate = True

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (Converted.scoped_as(self),)
