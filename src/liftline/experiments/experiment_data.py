"""All that is known of one experiment over some days. Its analyses share it within a run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from liftline.engine.analysis import OBSERVED, Inputs
from liftline.experiments.logs_end import Silence, silences
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.roles import ReportedMetric, costs_per_user, reported_metrics
from liftline.experiments.rollouts.rollout import Rollout, read_rollouts
from liftline.experiments.settings import MAX_VARIANTS, Experiment
from liftline.experiments.splits import served_weights
from liftline.experiments.timeline import Timeline
from liftline.metrics.arm_group import ArmGroup
from liftline.metrics.observations import MOST_DAYS_LATE, NEVER, Observations, earliest
from liftline.metrics.profile import ValueProfile, profile_values
from liftline.metrics.sample import Sample, integers
from liftline.metrics.summed import sample_of
from liftline.metrics.tally import Activity, Counts
from liftline.metrics.unmeasured import NO_SOURCE
from liftline.stats.arrays import Bools, Floats, Ints, divide, pick

EXPERIMENT_DATA = (*OBSERVED, "rollouts")
"""What `experiment_data` reads."""
TOP_PATTERNS = 100
RECENT_DAYS = 7


def experiment_data(experiment: Experiment, inputs: Inputs) -> ExperimentData:
    return inputs.shared(_load, experiment)


def _load(experiment: Experiment, inputs: Inputs) -> ExperimentData:
    return replace(ExperimentData.of(experiment, inputs), rollouts=read_rollouts(inputs))


@dataclass(frozen=True)
class ExperimentData:
    """Days are numbers that count from the start. Each figure is computed on first use."""

    experiment: Experiment
    metrics: Sequence[ReportedMetric]
    observations: Observations
    splits: pd.DataFrame
    """As `served_weights` gives them."""
    days: Sequence[date]
    has_conversions: bool = True
    currency: str | None = None
    rollouts: Mapping[date, Rollout] = field(default_factory=dict)

    @classmethod
    def of(cls, experiment: Experiment, inputs: Inputs) -> ExperimentData:
        """As if it had never been rolled out."""
        settings = inputs.project.settings
        return cls(
            experiment,
            reported_metrics(experiment, settings.metrics),
            inputs.observations(),
            served_weights(experiment, inputs),
            inputs.days,
            has_conversions=bool(settings.sources.conversions),
            currency=inputs.currency("conversions"),
        )

    def counted_through(self, day: date) -> date:
        """Once users are switched to another variant, what they do says nothing of their own."""
        rollout = self.rollouts.get(day)
        return (rollout and rollout.counted_through) or day

    @cached_property
    def variants(self) -> pd.Index:
        """The control, then the rest. Past the limit, only patterns that have been seen."""
        experiment = self.experiment
        if experiment.arm_count > MAX_VARIANTS:
            seen = self.observations.cohorts["variant"].array.categories.sort_values()
            return seen[seen != experiment.control_variant].insert(0, experiment.control_variant)
        return pd.Index(experiment.variant_order)

    @cached_property
    def sample(self) -> Sample:
        """Under the longest of the metrics' windows."""
        window, value = self.experiment.longest_window, self.experiment.value_per_conversion
        return sample_of(self.observations, self.variants, window, value)

    @cached_property
    def last_enrolment_day(self) -> int:
        end = self.experiment.end
        return self.experiment.day_number(end) if end else NEVER

    @cached_property
    def first_enrolment_day(self) -> int:
        return earliest(self.sample.cohorts.day)

    @cached_property
    def _activity(self) -> Counts:
        return self.sample.count(Activity())

    @property
    def first_conversion_day(self) -> int:
        return self._activity.first_day("converted")

    @cached_property
    def stratified_from(self) -> int:
        """The first day of a second split."""
        day, share = integers(self.splits["day"]), self.splits["share"].to_numpy(np.float64)
        names = self.splits["variant"].to_numpy(object)

        def served_from(start: int) -> dict[str, float]:
            rows = (day == start) & (share > 0)
            return dict(zip(names[rows], share[rows].round(12), strict=True))

        first = served_from(0)
        later = np.unique(day[(day > 0) & (day <= self.last_enrolment_day)])
        return next((int(start) for start in later if served_from(start) != first), NEVER)

    @cached_property
    def timeline(self) -> Timeline:
        sample, rule, first = self.sample, self.experiment.decision, self.first_enrolment_day
        waits = np.arange(MOST_DAYS_LATE + 1 if sample.late_by else 1)
        busy = np.arange(self.experiment.followed.window_days + len(waits))
        windows = [metric.window for metric in self.metrics]
        changes: tuple[Ints | list[int], ...] = (
            (np.unique(sample.cohorts.day)[:, None] + busy).ravel(),
            first + np.arange(rule.tuned_to_days),
            [first + rule.min_days - 1, self.stratified_from],
            self.last_enrolment_day + np.append(0, np.add.outer(windows, waits)),
            integers(self.observations.cohorts["crossed_on"]),
            sample.cohorts.left_on,
            *map(self._activity.days, ("known", "left")),
            np.array([each.until + 1 for each in self._silences if each.cuts_short], np.int64),
        )
        analysed = self.counted.copy()
        for silence in self._silences:
            if silence.cuts_short:
                analysed[silence.holds(self.counted)] = silence.last_logged
        return Timeline.of(self.experiment.start, self._asked, analysed, np.concatenate(changes))

    @cached_property
    def _asked(self) -> Ints:
        return self.experiment.day_number(self.days[0]) + np.arange(len(self.days))

    @cached_property
    def counted(self) -> Ints:
        """For each day asked, `counted_through`."""
        return np.array(self.experiment.day_numbers(map(self.counted_through, self.days)))

    @cached_property
    def _silences(self) -> list[Silence]:
        silent = np.array(self.observations.silent_days, np.int64)
        return silences(self.sample, silent, int(self.counted.min()) - 1, self.last_enrolment_day)

    @cached_property
    def logs_end(self) -> dict[date, str]:
        """For each day asked that comes after the last of the logs, a sentence that says so."""
        return {
            self.days[place]: silence.note(self.experiment.start)
            for silence in self._silences
            for place in np.flatnonzero(silence.holds(self.counted)).tolist()
        }

    def enrolled_by(self, days: Ints) -> Floats:
        """All users who had enrolled by each day, whether or not they left later."""
        cohorts = self.sample.cohorts
        order = np.argsort(cohorts.day, kind="stable")
        running = np.append(0, cohorts.users[order].cumsum())
        return running[np.searchsorted(cohorts.day[order], days, side="right")]

    def progress(self, days: Ints) -> Floats:
        """Users so far over those of the tuning period, which is projected until it has passed."""
        first = self.first_enrolment_day
        period = min(self.experiment.decision.tuned_to_days, self.last_enrolment_day - first + 1)
        so_far, tuned = self.enrolled_by(np.stack([days, np.full(len(days), first + period - 1)]))
        young = days - first + 1 < period
        progress = np.where(young, divide(days - first + 1, period), divide(so_far, tuned))
        return np.where(days >= first, progress, np.nan)

    def last_busy_day(self, days: Ints) -> Ints:
        """The latest day, up to each of these, on which somebody enrolled; or −1."""
        busy = np.append(-1, np.unique(self.sample.cohorts.day))
        latest: Ints = busy[np.searchsorted(busy[1:], days, side="right")]
        return latest

    def daily_users(self, days: Ints) -> Floats:
        """The mean over the last week in which users enrolled."""
        last = self.last_busy_day(days)
        span = np.clip(last - self.first_enrolment_day + 1, 1, RECENT_DAYS)
        now, before = self.enrolled_by(np.stack([last, last - span]))
        return divide(now - before, span)

    @cached_property
    def groups(self) -> list[ArmGroup]:
        days, cuped = self.timeline.computed, self.experiment.cuped_days > 0
        if self.experiment.arm_count <= MAX_VARIANTS:
            names = self.variants.to_numpy(object)
            return [ArmGroup(self.sample, names, days, self.stratified_from, cuped, self._shares)]
        groups = []
        for arms, run in groupby(days, key=self._reported_arms):
            names = self.variants[list(arms)].to_numpy(object)
            sample = self.among(self.sample, names)
            groups.append(ArmGroup(sample, names, np.array(list(run)), self.stratified_from, cuped))
        return groups

    @property
    def _shares(self) -> Floats | None:
        """As `ArmGroup.shares`."""
        if not self.sample.units or self.stratified_from == NEVER:
            return None
        shares = self.splits.pivot_table("share", "day", "variant", fill_value=0)
        days = range(self.sample.cohorts.day.max(initial=0) + 1)
        by_day = shares.reindex(columns=self.variants, fill_value=0).reindex(days, method="ffill")
        return np.array(by_day, np.float64).T

    def recurring(self, days: Ints) -> Floats:
        """Days × 1: the share of recent users who came in old units; 0 without a unit."""
        units = self.sample.units
        shares = units.recurring(self.sample.cohorts, days) if units else np.zeros(len(days))
        return shares[:, None]

    def among(self, sample: Sample, names: NDArray[Any]) -> Sample:
        """From a sample of all the variants, that of some, numbered as they are named."""
        return sample.merged(len(names), pd.Index(names).get_indexer(self.variants))

    def _reported_arms(self, day: int) -> tuple[int, ...]:
        users = self.sample.users_on(day)[1:]
        seen = np.flatnonzero(users)
        if len(seen) >= MAX_VARIANTS:
            seen = np.sort(seen[np.argsort(-users[seen], kind="stable")[:TOP_PATTERNS]])
        return (0, *(seen + 1).tolist())

    def shown(self, group: ArmGroup) -> Bools:
        """Days × arms. A declared variant always has rows; a pattern, once it has users."""
        shown: Bools = (group.users > 0) | group.is_control | (not self.experiment.factors)
        return shown

    @cached_property
    def results(self) -> list[list[MetricResult]]:
        """For each group, its metrics; the primary one is first."""
        return [list(self.read(group)) for group in self.groups]

    def read(self, group: ArmGroup, tests: Floats | int | None = None) -> Iterator[MetricResult]:
        """Unless `tests` is given, alpha is shared among the variants and a role's metrics."""
        roles, narrowed = [metric.role for metric in self.metrics], {}
        for metric, profile in zip(self.metrics, self.profiles, strict=True):
            # Metrics with one window share a group, and with it their triangles.
            window = (metric.window, metric.definition.is_same_day)
            if window not in narrowed:
                sample = metric.narrowed(group.sample)
                narrowed[window] = (
                    group if sample is group.sample else replace(group, sample=sample)
                )
            profile = pick(profile, np.searchsorted(self.timeline.computed, group.days))
            family = (self.experiment.arm_count - 1) * roles.count(metric.role)
            yield self.result(narrowed[window], metric, profile, family if tests is None else tests)

    def result(
        self, group: ArmGroup, metric: ReportedMetric, profile: ValueProfile, tests: Floats | int
    ) -> MetricResult:
        """Under the group's window. `profile` has the group's days."""
        costs = costs_per_user(self.experiment, metric, group.variants)
        estimates = group.estimate(metric.definition, profile, np.resize(costs, group.sample.arms))
        progress, alpha = self.progress(group.days)[:, None], self.experiment.decision.alpha
        last_day = self.last_enrolment_day
        return MetricResult(group, metric, profile, estimates, progress, alpha, tests, last_day)

    @cached_property
    def profiles(self) -> list[ValueProfile]:
        """For each metric, on the computed days."""
        days, usual = self.timeline.computed, self.experiment.value_per_conversion
        profiles = [
            profile_values(m.narrowed(self.sample), m.definition, days, usual, m.needs_one_event)
            for m in self.metrics
        ]
        if self.has_conversions:
            return profiles
        return [replace(each, unmeasured=np.full(len(days), NO_SOURCE)) for each in profiles]

    def is_measured(self, metric: ReportedMetric, day: int) -> bool:
        """False also without conversions, or without the amounts that it needs."""
        place = np.searchsorted(self.timeline.computed, day, side="right") - 1
        return not self.profiles[self.metrics.index(metric)].unmeasured[place]
