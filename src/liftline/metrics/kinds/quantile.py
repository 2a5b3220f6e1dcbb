from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from liftline.metrics.arm_group import ArmEstimates, ArmGroup
from liftline.metrics.matured_values import MaturedValues
from liftline.metrics.measures import Measure, TotalValue
from liftline.metrics.metric import Metric
from liftline.metrics.profile import ValueProfile
from liftline.metrics.sample import Sample
from liftline.metrics.scope import Selection
from liftline.stats.arrays import Bools, Floats, Ints


class Quantile(Metric):
    """A quantile of matured users' revenue or `value`: of their totals, or of single events."""

    kind: Literal["quantile"] = "quantile"
    quantile: float = Field(0.5, gt=0, lt=1)
    """Which quantile."""
    of: Literal["users", "events"] = "users"
    """Whether it is of each user's total, or of each event's own value."""
    among: Literal["buyers", "users"] = "buyers"
    """Whose totals it is taken over: those of users with a value, or everyone's."""
    adds_up = False
    needs_whole_window = True

    @model_validator(mode="after")
    def _is_of_one_thing(self) -> Self:
        if self.of == "events" and (self.among == "users" or self.less_refunds):
            raise ValueError("`among: users` and `less_refunds` are for totals, not `of: events`")
        return self

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (TotalValue.scoped_as(self),)

    @property
    def follows_outliers(self) -> bool:
        return False

    def following(self, sales: Selection) -> Self:
        return self.within(sales) if self.of == "events" else super().following(sales)

    def estimate(self, group: ArmGroup, profile: ValueProfile) -> ArmEstimates:
        sample = group.sample.with_rows
        group = replace(group, sample=sample)
        elapsed = sample.events.elapsed_days
        periods = [self.in_window(elapsed), *([elapsed < 0] if group.cuped else [])]
        rows, values = zip(*(self._values(sample, period) for period in periods), strict=True)
        matured = MaturedValues(
            group, np.concatenate(rows), np.concatenate(values), self.among == "users"
        )
        return matured.quantiles(self.quantile)

    def _values(self, sample: Sample, period: Bools) -> tuple[Ints, Floats]:
        """With the event that stands for each. A refund is no order of a negative size."""
        (measure,) = self.measures
        values = sample.values(measure)
        counted = measure.rows(sample, period) & ~np.isnan(values)
        if self.of == "events":
            rows = np.flatnonzero(counted & sample.occurrences(measure))
            return rows, values[rows]
        if self.among == "buyers":
            # The refund of an order from before the test makes nobody a buyer.
            users = sample.events.user
            counted &= np.isin(users, users[counted & sample.occurrences(measure)])
        rows = np.flatnonzero(counted)
        _, first, user = np.unique(sample.events.user[rows], return_index=True, return_inverse=True)
        return rows[first], np.bincount(user, values[rows]).astype(np.float64)
