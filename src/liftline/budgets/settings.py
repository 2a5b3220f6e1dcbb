"""A period of ad spend to plan."""

from collections.abc import Mapping
from datetime import date
from typing import Self

from pydantic import Field, model_validator

from liftline.common.calendar_settings import CalendarSettings, Place
from liftline.common.days import FIRST_REAL_DAY
from liftline.common.settings import Names, Settings, Subject
from liftline.metrics.catalogue import Catalogue
from liftline.metrics.metric import Metric

LONGEST_PERIOD = 366
_MOST_MONEY = 1e18


class DailyLimits(Settings):
    min: float = Field(0, ge=0, le=_MOST_MONEY)
    """The least to spend on a day on which the channel runs."""
    max: float | None = Field(None, ge=0, le=_MOST_MONEY)
    """The most to spend on a day."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise ValueError("max is below min")
        return self


class Budget(Subject, CalendarSettings):
    start: date = Field(ge=FIRST_REAL_DAY)
    """The first day to plan. Days that the log already covers count as spent."""
    end: date = Field(le=date(2200, 1, 1))
    """The last day to plan. A period has at most 366 days."""
    total: float | None = Field(None, ge=0, le=_MOST_MONEY)
    """The whole period's spend. Adds the `fixed_total` strategy."""
    target_revenue: float | None = Field(None, gt=0, le=_MOST_MONEY)
    """The whole period's revenue. Adds the strategy that reaches it most cheaply."""
    target_roas: float | None = Field(None, ge=1e-12, le=1e12)
    """Revenue per unit of spend: 4 for 400%. Adds the largest plan that reaches it."""
    margin: float = Field(1, ge=1e-6, le=1)
    """The share of revenue that is profit before ad spend."""
    max_change: float | None = Field(0.3, ge=0, le=100)
    """How far a day's spend may be from what is usual for such a day; null lifts the bound."""
    daily_limits: dict[str, DailyLimits] = {}
    """Hard limits by channel. They override `max_change`."""
    channels: tuple[str, ...] = ()
    """The channels or groups to plan, even if they have stopped. By default, all that run."""
    groups: dict[str, Names] = {}
    """Campaigns by group; `*` stands for any text. Small ones borrow their group's curve."""
    attribute_by: str | None = None
    """The click attribute that names the channel. Revenue then comes from your conversions."""
    window_days: int = Field(30, ge=1, le=90)
    """With `attribute_by`: how long after a paid click a conversion still counts."""
    event: Names = ()
    """With `attribute_by`: the events that count. By default, those of the `revenue` metric."""
    markets: dict[str, Place] = {}
    """The country of each `revenue_<market>` column whose holidays differ from `country`'s."""
    settle_days: int | None = Field(None, ge=0, le=365)
    """How many of the latest days still lack revenue. By default 7 to 30; 0 if attributed."""
    carry_over_days: float | None = Field(None, ge=0, le=90)
    """The half-life of spend's effect. By default it is fitted for each channel."""
    jitter: float = Field(0, ge=0, le=0.5)
    """Offers each day's spend moved up or down by this share at random, to measure its effect."""
    backtests: int = Field(3, ge=1, le=26)
    """How many 28-day windows to backtest."""
    confidence: float = Field(0.95, ge=0.5, le=0.999)
    """The level of the intervals."""

    def sales(self, metrics: Mapping[str, Metric]) -> tuple[str, ...]:
        """The events whose revenue is attributed; all, if none is named."""
        return self.event or Catalogue(metrics).sales(adds_money=True).event

    @model_validator(mode="after")
    def _plannable_period(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        if (self.end - self.start).days >= LONGEST_PERIOD:
            raise ValueError(f"start to end is over {LONGEST_PERIOD} days; split the budget")
        return self
