"""The lift that users who come from now on would see: everyone's, unless it has faded."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from liftline.experiments.stats.cohort_trend import CohortTrend, cohort_trend
from liftline.stats.arrays import Bools, Floats, divide, each_field
from liftline.stats.calendar import WEEK

if TYPE_CHECKING:
    from liftline.experiments.metric_result import MetricResult

_FALL_ERRORS = 2.75
"""Over its cuts and two months of daily looks, a steady lift falls this far in 1 test of 20."""
_EARLY_ERRORS = 2
"""There must have been a lift to fade."""
_STILL_GAINS = 1.645


@dataclass(frozen=True)
class LogLift:
    """Days × arms: the log of the variant's value over the control's, both before costs.

    It is signed so that a gain is positive, and is NaN unless both values are above zero.
    """

    value: Floats
    se: Floats
    base: Floats
    """The control's value before costs."""
    extra_cost: Floats
    sign: int

    @classmethod
    def of(cls, result: MetricResult) -> LogLift:
        control, variant = result.estimates.control.estimate, result.estimates.variant.estimate
        base, mean = control.mean - control.floor, variant.mean - variant.floor
        ratio = np.where((base > 0) & (mean > 0), divide(mean, base), np.nan)
        se = result.cautious.se * result.estimates.allowance / (base * np.sqrt(ratio))
        sign = result.metric.sign
        return cls(sign * np.log(ratio), se, base, control.floor - variant.floor, sign)

    def diff(self, value: Floats | float) -> Floats:
        """The variant less the control, after costs, if the lift is `value`."""
        diff: Floats = self.base * np.expm1(self.sign * value) - self.extra_cost
        return diff


@dataclass(frozen=True)
class LastingLift:
    trend: CohortTrend
    faded: Bools
    lift: LogLift
    """Of the later users where it has faded, and otherwise of all."""

    @classmethod
    def of(cls, result: MetricResult) -> LastingLift:
        overall, trend, noise = result.log_lift, _trend(result), result.estimates.unit_noise
        trend = replace(trend, early_se=trend.early_se * noise, fall_se=trend.fall_se * noise)
        faded = (trend.score > _FALL_ERRORS) & (trend.early > _EARLY_ERRORS * trend.early_se)
        faded &= ~np.isnan(overall.value)
        # The later users' own figure would stop at their age, and so favour a faster variant.
        gone, doubt = np.where(faded, trend.early_share * np.stack([trend.fall, trend.fall_se]), 0)
        lift = replace(overall, value=overall.value - gone, se=np.hypot(overall.se, doubt))
        return cls(trend, faded, lift)

    @property
    def is_lost(self) -> Bools:
        """It has faded, and the later users no longer show a gain."""
        lift = self.lift
        return self.faded & ~(lift.sign * lift.diff(lift.value - _STILL_GAINS * lift.se) > 0)


def _trend(result: MetricResult) -> CohortTrend:
    group, metric = result.group, result.metric
    if not metric.adds_up:
        return CohortTrend.unknown(*group.users.shape)
    of_days = partial(cohort_trend, group.triangle(metric.definition), sign=metric.sign)
    trend, is_weekly = group.when_complete(of_days), group.is_weekly(metric.definition)
    if not is_weekly.any():
        return trend
    by_week = group.when_complete(partial(of_days, step=WEEK))
    return each_field(partial(np.where, is_weekly[:, None]), by_week, trend)
