from typing import Literal, Self

from pydantic import model_validator

from liftline.metrics.measures import Converted, Measure
from liftline.metrics.metric import Metric


class Retention(Metric):
    """The share of users who convert `after_days` or more after their first click."""

    kind: Literal["retention"] = "retention"
    is_rate = True

    @model_validator(mode="after")
    def _starts_later(self) -> Self:
        if not self.after_days:
            raise ValueError("retention needs after_days: when a return starts to count")
        return self

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (Converted.scoped_as(self),)
