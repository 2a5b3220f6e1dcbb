"""Arms that are estimated together, over the days on which they are reported."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftline.metrics.by_unit import ByUnit
from liftline.metrics.kinds.rate import Rate
from liftline.metrics.metric import Metric
from liftline.metrics.profile import ValueProfile
from liftline.metrics.sample import Sample
from liftline.stats.adjustments import adjusted, adjusted_level, as_estimate, fit_covariate
from liftline.stats.arrays import Bools, Floats, Ints, Record, each_field, pick, stack
from liftline.stats.estimate import Estimate
from liftline.stats.intervals import allowance_for_units, difference
from liftline.stats.lag_weights import Moments, pooled_moments, stratified_moments
from liftline.stats.triangle import Triangle
from liftline.stats.weekly import arrives_weekly


@dataclass(frozen=True)
class Side:
    """One side of a comparison, days × arms."""

    estimate: Estimate
    first_day: Floats
    """The oldest day of users behind the estimate, put later by any wait for late rows."""


@dataclass(frozen=True)
class ArmEstimates:
    """One metric, days × arms."""

    observed: Floats
    own: Side
    variant: Side
    control: Side
    """With `variant`, the two sides of each arm's comparison. Under a changing split they cover
    only the days that both were served."""

    @property
    def fewest_units(self) -> Floats:
        """On either side of each comparison; NaN where users were randomised."""
        fewest: Floats = np.minimum(self.control.estimate.units, self.variant.estimate.units)
        return fewest

    @cached_property
    def allowance(self) -> Floats:
        """The factor that lets a comparison's standard error pass for a normal one; 1 for users."""
        control, variant = self.control.estimate, self.variant.estimate
        if not control.is_clustered.any():
            return np.ones(control.mean.shape)
        return np.nan_to_num(
            allowance_for_units(control, difference(control, variant).freedom), nan=1
        )

    @cached_property
    def unit_noise(self) -> Floats:
        """The factor on a standard error that takes users as independent; 1 where they are."""
        effects = (side.estimate.design_effect for side in (self.control, self.variant))
        noise: Floats = np.sqrt(np.maximum(*effects)) * self.allowance
        return noise


@dataclass(frozen=True)
class ArmGroup:
    """Arms come in blocks, one for each segment or one in all, and the control leads each."""

    sample: Sample
    variants: NDArray[Any]
    """The names of one block's arms."""
    days: Ints
    stratified_from: int
    cuped: bool
    shares: Floats | None = None
    """Variants × days of enrolment: the split in force, where it changes and there are units."""
    _triangles: dict[tuple[Metric, float], Triangle] = field(default_factory=dict, init=False)
    _weekly: dict[Metric, Bools] = field(default_factory=dict, init=False)

    @cached_property
    def controls(self) -> Ints:
        """Each arm's control."""
        return np.arange(self.sample.arms) // len(self.variants) * len(self.variants)

    @cached_property
    def is_control(self) -> Bools:
        is_control: Bools = self.controls == np.arange(self.sample.arms)
        return is_control

    @cached_property
    def users(self) -> Floats:
        return self.enrolled_by(self.days)

    @cached_property
    def matured(self) -> Floats:
        return self.enrolled_by(self.days - self.sample.window)

    @cached_property
    def late_by(self) -> Ints:
        """For each day, how many of the latest days still lack rows that reach the log late."""
        return np.array([self.sample.late_by.get(day, 0) for day in self.days], np.int64)

    @property
    def complete_days(self) -> Ints:
        """For each day, the last one whose rows are all in. These need not be in order."""
        return self.days - self.late_by

    def when_complete(self, compute: Callable[[Ints], Record]) -> Record:
        """Figures by day, each as of its complete day. `compute` is given days in order."""
        days, places = self._complete_in_order
        return pick(compute(days), places)

    @cached_property
    def _complete_in_order(self) -> tuple[Ints, Ints]:
        return np.unique(self.complete_days, return_inverse=True)

    def enrolled_by(self, last_days: Ints) -> Floats:
        """Days × arms: users who count on each day, and had enrolled by its entry here."""
        cohorts = self.sample.cohorts
        return cohorts.counted(self.days, last_days, cohorts.arm, self.sample.arms)

    def triangle(self, metric: Metric, cap: float = 0) -> Triangle:
        key = (metric, cap or metric.fixed_cap)
        if key in self._triangles:
            return self._triangles[key]
        triangle = self.sample.triangle(*key, self.cuped)
        # A cap that moves with the data would leave a triangle behind for each of its values.
        if key[1] == metric.fixed_cap:
            self._triangles[key] = triangle
        return triangle

    def is_weekly(self, metric: Metric) -> Bools:
        """For each day, whether the metric's conversions have come in a weekly pattern."""
        if not self.sample.window:
            return np.full(len(self.days), False)
        converted = Rate(event=metric.outcome.event)
        if converted not in self._weekly:
            days, places = self._complete_in_order
            weekly = arrives_weekly(self.triangle(converted), days, len(self.variants))
            self._weekly[converted] = weekly[places]
        return self._weekly[converted]

    def estimate(self, metric: Metric, profile: ValueProfile, costs: Floats) -> ArmEstimates:
        """The metric less each arm's cost per user. `profile` has this group's days."""
        gross = metric.estimate(self, profile)
        known = np.where(profile.known[:, None], 0, np.nan)

        def net(side: Side, cost: Floats) -> Side:
            before = side.estimate
            mean, floor = before.mean - cost + known, before.floor - cost
            estimate = replace(before, mean=mean, floor=floor, variance=before.variance + known)
            return Side(estimate, side.first_day)

        return ArmEstimates(
            gross.observed - costs + known,
            net(gross.own, costs),
            net(gross.variant, costs),
            net(gross.control, costs[self.controls]),
        )

    def means(self, metric: Metric, profile: ValueProfile) -> ArmEstimates:
        """Lag-weighted means, by day once the split has changed, and with CUPED if it is on."""
        ways = (
            profile.cap,
            self.days >= self.stratified_from,
            self.is_weekly(metric),
            self.late_by,
        )
        cuts = np.flatnonzero(np.diff(np.stack(ways)).any(axis=0)) + 1
        runs = [
            self._moments(metric, profile.cap[run[0]], run)
            for run in np.split(np.arange(len(self.days)), cuts)
        ]
        own, variant, control = (stack(parts) for parts in zip(*runs, strict=True))

        def side(moments: Moments) -> Side:
            estimate = as_estimate(moments, profile.step[:, None])
            return Side(estimate, moments.first_day + self.late_by[:, None])

        sides = [side(own), side(variant), side(control)]
        if by_unit := self._by_unit:
            estimates = by_unit.estimates(metric, profile.cap, sides[1].estimate)
            shared_from = by_unit.first_days() + self.late_by[:, None]
            first_days = [
                sides[0].first_day,
                *(np.maximum(s.first_day, shared_from) for s in sides[1:]),
            ]
            sides = [*map(Side, estimates, first_days)]
        return ArmEstimates(own.observed[..., 0], *sides)

    @cached_property
    def _by_unit(self) -> ByUnit | None:
        return ByUnit.of(self, self.sample.units) if self.sample.units else None

    def _moments(self, metric: Metric, cap: float, run: Ints) -> tuple[Moments, ...]:
        """`run` has the places of days that are all weighed in the same way."""
        triangle, days = self.triangle(metric, cap), self.days[run]
        complete, weekly = self.complete_days[run], self.is_weekly(metric)[run[0]]
        own = variant = pooled_moments(triangle, complete, weekly)
        control = pick(own, np.s_[:, self.controls])
        if days[0] >= self.stratified_from and not self.sample.units:
            control, variant = stratified_moments(triangle, complete, len(self.variants), weekly)
            own = _filled(variant, own)
        if self.late_by[run[0]]:
            own = replace(own, observed=pooled_moments(triangle, days).observed)
        sides = tuple(map(metric.combine, (own, variant, control)))
        if not self.cuped:
            return sides
        covariate = fit_covariate(sides[0], len(self.variants))
        own, variant, control = sides
        level = adjusted_level(own, covariate)
        return level, adjusted(variant, covariate), adjusted(control, covariate)


def _filled(stratified: Moments, pooled: Moments) -> Moments:
    """An arm never served beside its control still has a level of its own."""

    def choose(first: Floats, second: Floats) -> Floats:
        served = (stratified.users > 0).reshape(first.shape[:2] + (1,) * (first.ndim - 2))
        return np.where(served, first, second)

    return each_field(choose, stratified, pooled)
