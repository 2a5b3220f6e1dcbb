"""What every kind of metric declares: its events, its window, its value and its statistic."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from liftline.metrics.measures import Measure
from liftline.metrics.readings import Reading
from liftline.metrics.scope import Scope, Selection
from liftline.stats.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from liftline.metrics.arm_group import ArmEstimates, ArmGroup
    from liftline.metrics.profile import ValueProfile
    from liftline.metrics.sample import Sample
    from liftline.metrics.tally import Tally
    from liftline.stats.lag_weights import Moments

MeasuredIn = Literal["share", "money", "number"]


class Metric(Scope):
    """The statistic is a mean over users, corrected for delay, unless a kind says otherwise."""

    kind: str
    window_days: int | None = Field(None, ge=0, le=365)
    """Its own window, in place of the experiment's. With 0, the day of the first click counts."""
    after_days: float = Field(0, ge=0, le=365)
    """Counts only conversions at least this long after the first click."""
    within_days: float | None = Field(None, ge=0, le=365)
    """Counts only conversions at most this long after the first click."""
    better: Literal["higher", "lower"] | None = None
    """Which way is good. By default higher; errors, refunds and latency must say."""

    is_rate: ClassVar[bool] = False
    """It is a share of users."""
    adds_up: ClassVar[bool] = True
    """It is the mean of one number a user, as factorial models and traffic policies need."""
    needs_whole_window: ClassVar[bool] = False
    """Users count only once their window has closed, since lag weights do not apply."""

    @model_validator(mode="after")
    def _has_a_window(self) -> Self:
        if self.within_days is not None and self.within_days < self.after_days:
            raise ValueError("within_days is less than after_days, so nothing could count")
        if self.window_days is not None and (fault := self.misfit(self.window_days)):
            raise ValueError(f"it {fault}")
        return self

    @property
    @abstractmethod
    def measures(self) -> tuple[Measure, ...]:
        """What is added up for each user: one thing, or a ratio's two."""

    @property
    def readings(self) -> list[Reading]:
        return [reading for measure in self.measures for reading in measure.readings]

    @property
    def measured_in(self) -> MeasuredIn:
        return "share" if self.is_rate else "money" if self.measures[0].adds_money else "number"

    @property
    def companions(self) -> dict[str, Metric]:
        """Further metrics that go with it, by what their names add to its own."""
        return {}

    @property
    def parts(self) -> dict[str, Metric]:
        """The means that it is worked out from, unless it is one itself."""
        return {}

    @property
    def outcome(self) -> Selection:
        """Were it `conversion`, the events that revenue would follow."""
        return self

    @property
    def follows_sales(self) -> bool:
        return any(measure.follows_sales for measure in self.measures)

    def following(self, sales: Selection) -> Self:
        """For a metric that `follows_sales`."""
        return self.within(sales).model_copy(update={"less_refunds": True})

    @property
    def timing(self) -> dict[str, Any]:
        """The settings that say when its events count."""
        return {name: getattr(self, name) for name in ("window_days", "after_days", "within_days")}

    @property
    def is_same_day(self) -> bool:
        """Its window ends with the day of the first click."""
        return self.window_days == 0

    def misfit(self, window: int) -> str | None:
        """Why it cannot be measured in a window of so many days, if it cannot."""
        reach = max(self.after_days, self.within_days or 0)
        if reach <= window and not 0 < window == self.after_days:
            return None
        return (
            f"looks {reach:g} days after the first click, but window_days is {window}; "
            "give it a longer `window_days`"
        )

    def in_window(self, elapsed_days: Floats) -> Bools:
        last = np.inf if self.within_days is None else self.within_days
        return (elapsed_days >= self.after_days) & (elapsed_days <= last)

    @property
    def fixed_cap(self) -> float:
        """The most that a user can add, where that does not depend on the data. Zero for none."""
        return 0

    @property
    def follows_outliers(self) -> bool:
        """Whether one user can move it without limit."""
        return True

    def caps(self, sample: Sample, days: Ints) -> Floats:
        """The cap as of each day."""
        return np.full(len(days), float(self.fixed_cap))

    @property
    def tallies(self) -> tuple[Tally, ...]:
        """What it counts beside what every metric does."""
        return ()

    def sole_totals(self, sample: Sample, days: Ints, value_per_conversion: float | None) -> Floats:
        """As of each day, the one total that every converter has, if there is one; else NaN."""
        return np.full(len(days), 1.0 if self.is_rate else np.nan)

    def combine(self, moments: Moments) -> Moments:
        """The metric's own moments, from those of its measures."""
        return moments

    def estimate(self, group: ArmGroup, profile: ValueProfile) -> ArmEstimates:
        return group.means(self, profile)
