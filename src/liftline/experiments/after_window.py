"""What arrives after a short window, and whether the control catches up there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from liftline.common.wording import plural
from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.roles import followed_metric
from liftline.experiments.settings import FOLLOWED_DAYS
from liftline.metrics.observations import NEVER
from liftline.metrics.sample import Sample
from liftline.metrics.summed import sample_of
from liftline.metrics.tally import Activity
from liftline.stats.arrays import Bools, Floats, divide

_CATCH_UP_ERRORS = 2
"""One look's threshold is enough, since the lead over the longer time must also be gone."""


def followed_sample(data: ExperimentData, inputs: Inputs) -> Sample | None:
    """The test's users, followed past their window. None if that shows nothing more."""
    window = followed_metric(data.metrics).window
    if window >= FOLLOWED_DAYS:
        return None
    if data.experiment.longest_window >= FOLLOWED_DAYS:
        sample = data.sample.within(FOLLOWED_DAYS)
    else:
        value = data.experiment.value_per_conversion
        sample = sample_of(inputs.followed(), data.variants, FOLLOWED_DAYS, value)
    return sample if _first_late_day(sample, window) < NEVER else None


def _first_late_day(followed: Sample, window: int) -> int:
    return followed.count(Activity(later_than=window)).first_day("converted")


@dataclass(frozen=True)
class AfterWindow:
    """One metric within its window, and for as long as users are followed. Days × arms."""

    within: MetricResult
    followed: MetricResult

    @classmethod
    def of(cls, data: ExperimentData, within: MetricResult, followed: Sample) -> AfterWindow:
        """`followed` has the arms of the result's group."""
        group = replace(within.group, sample=followed)
        return cls(within, data.result(group, within.metric, within.profile, within.tests))

    @cached_property
    def share(self) -> Floats:
        """Of the control's total so far, the part that came after the window."""
        within, followed = (r.estimates.control.estimate for r in (self.within, self.followed))
        share = divide(followed.mean - within.mean, followed.mean - followed.floor, 0)
        return np.where(self._has_begun, np.nan_to_num(share), 0)

    @cached_property
    def caught_up(self) -> Bools:
        """The variant led within the window, lost ground after it, and is no longer clear."""
        within, followed, sign = self.within, self.followed, self.within.metric.sign
        lost = sign * (within.comparison.diff - followed.comparison.diff)
        variance = followed.comparison.diff_se**2 - within.comparison.diff_se**2
        is_real = (lost > 0) & (variance > 0) & (lost**2 > _CATCH_UP_ERRORS**2 * variance)
        still_ahead = np.minimum(*(sign * end for end in followed.sequential)) > 0
        return self._has_begun & (sign * within.comparison.diff > 0) & is_real & ~still_ahead

    def words(self, place: int, arm: int) -> str:
        at, within, window = (place, arm), self.within, self.within.group.sample.window
        days_to_go = self.followed.firm_on[at] - within.group.days[place]
        reach = int(FOLLOWED_DAYS - np.fmax(days_to_go, 0))
        words = (
            f"The {window}-day window leaves out {self.share[at]:.0%} of the control's "
            f"{within.metric.name} so far."
        )
        lifts = [result.comparison.lift[at] for result in (self.followed, within)]
        if np.isnan(lifts).any() or reach <= window:
            return words
        return (
            f"{words} Over {plural(reach, 'day')} the lift of {within.group.variants[arm]} is "
            f"{lifts[0]:+.1%}, against {lifts[1]:+.1%} within the window."
        )

    @cached_property
    def _has_begun(self) -> Bools:
        group = self.within.group
        first_day = _first_late_day(self.followed.group.sample, group.sample.window)
        return group.days[:, None] >= first_day
