"""Measures: the ways in which a user's events add up to one number."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import numpy as np

from liftline.common.settings import by_kind
from liftline.metrics.readings import Reading
from liftline.metrics.scope import Scope, Selection
from liftline.stats.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from liftline.metrics.sample import Sample


class Measure(Scope):
    reads_values: ClassVar[bool] = False
    total_sql: ClassVar[str]
    """The user's total, as an aggregate over the `value` of each event that counts."""

    @abstractmethod
    def added(self, user: Ints, value: Floats) -> Floats:
        """What each event adds to its user's total. Events are sorted by user, then by time."""

    def rows(self, sample: Sample, period: Bools) -> Bools:
        """The events of the period that count."""
        return sample.matching(self, period)

    @property
    def parts(self) -> tuple[Measure, ...]:
        """Each must match some event for the measure to mean anything."""
        return (self,)

    @property
    def readings(self) -> list[Reading]:
        return [part.reading for part in self.parts if part.reading]

    @property
    def adds_money(self) -> bool:
        return self.reads_values and bool(self.is_money)

    @property
    def follows_sales(self) -> bool:
        """Money whose events are left open is that of the sales, whatever those are."""
        names_events = self.event or "event" in map(str.lower, self.mentions)
        return self.adds_money and not names_events

    def following(self, sales: Selection) -> Self:
        return self.within(sales).model_copy(update={"less_refunds": self.follows_sales})


class Converted(Measure):
    """Whether the user converted."""

    kind: Literal["rate"] = "rate"
    total_sql = "count(*) > 0"

    def added(self, user: Ints, value: Floats) -> Floats:
        return np.where(np.diff(user, prepend=-1) != 0, 1.0, 0.0)


class TotalValue(Measure):
    """The user's revenue, or their total of `value`."""

    kind: Literal["sum"] = "sum"
    reads_values = True
    total_sql = "sum(value)"

    def added(self, user: Ints, value: Floats) -> Floats:
        return np.where(np.isnan(value), 0, value)


class EventCount(Measure):
    """The user's conversions."""

    kind: Literal["count"] = "count"
    total_sql = "count(*)"

    def added(self, user: Ints, value: Floats) -> Floats:
        return np.ones(len(user))


AnyMeasure = Annotated[Measure, *by_kind([Converted, TotalValue, EventCount], default="rate")]
