"""What a running test can detect, and how long it still needs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from liftline.experiments.columns import challengers, comparison_reasons, labels
from liftline.experiments.experiment_data import RECENT_DAYS, ExperimentData
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.timeline import Block, block, first_that_applies
from liftline.experiments.wording import ENDS_TOO_SOON
from liftline.stats.arrays import Bools, Floats, divide
from liftline.stats.intervals import critical_value
from liftline.stats.power import (
    LONGEST_TEST_DAYS,
    days_needed,
    days_worth,
    detectable_effect,
    power_at,
)
from liftline.stats.sequential import boundary
from liftline.stats.spending import planned_share, planned_threshold

PATIENT_DAYS = 90
"""How long a test with no planned end is worth waiting for."""
_MORE_UNITS = "More days will not show such a lift: it takes more units, or CUPED."


def power_rows(data: ExperimentData, primary: MetricResult) -> Block:
    rule, days = data.experiment.decision, primary.group.days
    base = np.abs(primary.estimates.control.estimate.mean)
    target = np.where(base > 0, rule.target_lift * base, np.nan)
    pace = Pace.of(data, primary)
    se, critical = primary.cautious.se, pace.threshold(pace.worth)
    detectable = detectable_effect(se, critical, rule.power)
    days_left = pace.days_left(target)
    idle = np.minimum(days, data.last_enrolment_day) - data.last_busy_day(days)
    stopped = (idle[:, None] >= RECENT_DAYS) & (days_left != 0)
    own_reason = first_that_applies(
        (stopped, "No users have enrolled for a week."),
        (np.isnan(days_left) & pace.needs_more_units(target), _MORE_UNITS),
        (np.isnan(days_left), ENDS_TOO_SOON),
    )
    reason = comparison_reasons(primary)
    columns = {
        **labels(primary),
        "detectable_diff": detectable,
        "detectable_lift": divide(detectable, base),
        "target_lift": rule.target_lift,
        "power": power_at(target, se, critical),
        "days_left": np.where(stopped, np.nan, days_left),
        "days_to_add": np.where(own_reason == ENDS_TOO_SOON, pace.days_to_add(target), np.nan),
        "reason": np.where(reason.astype(bool), reason, own_reason),
    }
    return block(days, data.shown(primary.group) & challengers(primary), columns)


@dataclass(frozen=True)
class Pace:
    """How a metric's precision will grow at the same traffic and delays; days × arms."""

    result: MetricResult
    power: float
    age: Floats
    enrolment: Floats
    """The days on which users enrol, from first to last."""
    lag_shares: Floats
    fixed: Floats
    """The share of the variance that lies between units which stay, so no more users remove it."""

    @classmethod
    def of(cls, data: ExperimentData, result: MetricResult) -> Pace:
        control, variant = result.estimates.control, result.estimates.variant
        before = np.maximum(control.first_day, variant.first_day) - 1
        age = result.group.days[:, None] - before
        enrolment = np.maximum(data.last_enrolment_day - before, 1)
        arms = (control.estimate, variant.estimate)
        within = divide(
            sum(a.variance / a.design_effect for a in arms), sum(a.variance for a in arms), 1
        )
        fixed = (1 - within) * data.recurring(result.group.days)
        return cls(
            result, data.experiment.decision.power, age, enrolment, _lag_shares(result), fixed
        )

    @cached_property
    def worth(self) -> Floats:
        """Variance falls with the days' worth of matured users, which delay holds below the age."""
        return days_worth(self.age, self.lag_shares, self.enrolment)

    @property
    def horizon(self) -> Floats:
        """What the users will be worth at the planned end, or else after a patient wait."""
        return self.enrolment if self.result.has_end else np.maximum(2 * self.worth, PATIENT_DAYS)

    def threshold(self, worth: Floats) -> Floats:
        """The standard errors that a difference must reach once the users are worth these days."""
        if self.result.has_end:
            return self._as_t(planned_threshold(worth / self.enrolment, self._alpha, self.power))
        return self._as_t(boundary(self.result.progress * worth / self.worth, self._alpha))

    def _as_t(self, score: Floats) -> Floats:
        """With units, at today's degrees of freedom."""
        if not self.result.group.sample.units:
            return score
        return critical_value(2 * ndtr(-score), self.result.cautious.freedom)

    def needs_more_units(self, effect: Floats) -> Bools:
        """Whether any number of further users would leave a difference of this size unseen."""
        least_se = self.result.cautious.se * np.sqrt(self.fixed)
        return detectable_effect(least_se, self.threshold(self.horizon), self.power) >= effect

    def se(self, worth: Floats | int) -> Floats:
        se: Floats = self.result.cautious.se * np.sqrt(
            self.fixed + (1 - self.fixed) * self.worth / worth
        )
        return se

    def days_left(self, effect: Floats) -> Floats:
        """Until a true difference of this size has likely shown; NaN if the test ends first."""
        if self.result.has_end:
            last = planned_threshold(1, self._alpha, self.power)
            final_score = effect / self.se(self.enrolment) - (self._as_t(last) - last)
            worth = self.enrolment * planned_share(final_score, self._alpha, self.power)
        else:
            worth = self.worth
            # The boundary moves with the size that is sought, but so slowly that two rounds do.
            for _ in range(2):
                critical = self.threshold(np.maximum(worth, self.worth))
                worth = self._worth_needed(effect, critical)
        left: Floats = np.maximum(days_needed(worth, self.lag_shares, self.enrolment) - self.age, 0)
        return left

    def days_to_add(self, effect: Floats) -> Floats:
        """To a planned end, for such a difference to have likely shown by it; NaN if years."""
        days = np.ceil(self._worth_needed(effect, self.threshold(self.enrolment)))
        is_in_reach = self.result.has_end & (days <= LONGEST_TEST_DAYS)
        return np.where(is_in_reach, np.maximum(days - self.enrolment, 1), np.nan)

    def _worth_needed(self, effect: Floats, critical: Floats) -> Floats:
        detectable = detectable_effect(self.result.cautious.se, critical, self.power)
        room = np.maximum((effect / detectable) ** 2 - self.fixed, 0)
        return self.worth * divide(1 - self.fixed, room)

    @property
    def _alpha(self) -> float:
        return float(self.result.alpha / self.result.tests)


def _lag_shares(result: MetricResult) -> Floats:
    """The control's, as days × 1 × lags. With nothing to go by, all is put at the last lag."""
    last: Bools = np.arange(result.group.sample.window + 1) == result.group.sample.window
    if result.metric.definition.needs_whole_window:
        return last[None, None].astype(np.float64)
    means = np.abs(result.curves.means[:, :1])
    total = means.sum(axis=2, keepdims=True)
    return np.where(total > 0, divide(means, total), last)
