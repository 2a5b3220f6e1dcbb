"""Arms that are estimated together, over the days on which they are reported."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftline.analysis.experiments.sample import Sample
from liftline.analysis.experiments.valuation import Valuation
from liftline.settings.metrics import Metric
from liftline.stats.adjustments import adjusted, adjusted_level, as_estimate, fit_covariate, ratios
from liftline.stats.arrays import Floats, Ints, each_field, pick, stack
from liftline.stats.estimate import Estimate
from liftline.stats.lag_weights import Moments, pooled_moments, stratified_moments
from liftline.stats.quantiles import arm_quantiles
from liftline.stats.triangle import Triangle


@dataclass(frozen=True)
class Side:
    """Days × arms."""

    estimate: Estimate
    first_day: Floats
    """The oldest day of users behind the estimate."""


@dataclass(frozen=True)
class Measured:
    """One metric, days × arms."""

    observed: Floats
    own: Side
    variant: Side
    control: Side
    """With `variant`, the two sides of each arm's comparison. Under a changing split they cover
    only the days that both were served."""


@dataclass(frozen=True)
class Panel:
    """Arms come in blocks, one for each segment or one in all, and the control leads each."""

    sample: Sample
    variants: NDArray[Any]
    """The names of one block's arms."""
    days: Ints
    stratified_from: int
    cuped: bool
    _triangles: dict[tuple[Metric, float], Triangle] = field(default_factory=dict, init=False)

    @cached_property
    def controls(self) -> Ints:
        """Each arm's control."""
        return np.arange(self.sample.arms) // len(self.variants) * len(self.variants)

    @cached_property
    def users(self) -> Floats:
        return self.enrolled_by(self.days)

    @cached_property
    def matured(self) -> Floats:
        return self.enrolled_by(self.days - self.sample.window)

    def enrolled_by(self, last_days: Ints) -> Floats:
        """Days × arms: users who count on each day, and had enrolled by its entry here."""
        cohorts = self.sample.cohorts
        return cohorts.counted(self.days, last_days, cohorts.arm, self.sample.arms)

    def triangle(self, metric: Metric, cap: float = 0) -> Triangle:
        key = (metric, cap or metric.cap or 0)
        if key in self._triangles:
            return self._triangles[key]
        triangle = self.sample.triangle(metric, cap, self.cuped)
        if not metric.cap_quantile:
            self._triangles[key] = triangle
        return triangle

    def measure(self, metric: Metric, valuation: Valuation, costs: Floats) -> Measured:
        """`valuation` has this panel's days, and `costs` its arms."""
        if metric.kind == "quantile":
            observed, *sides = self._quantiles(metric)
        else:
            observed, *sides = self._means(metric, valuation)
        known = np.where(valuation.known[:, None], 0, np.nan)

        def net(side: Side, cost: Floats) -> Side:
            gross = side.estimate
            mean, floor = gross.mean - cost + known, gross.floor - cost
            estimate = replace(gross, mean=mean, floor=floor, variance=gross.variance + known)
            return Side(estimate, side.first_day)

        arm_costs = (costs, costs, costs[self.controls])
        return Measured(observed - costs + known, *map(net, sides, arm_costs))

    def _means(self, metric: Metric, valuation: Valuation) -> tuple[Floats, Side, Side, Side]:
        stratified = self.days >= self.stratified_from
        cuts = np.flatnonzero((np.diff(valuation.cap) != 0) | np.diff(stratified)) + 1
        runs = [
            self._moments(metric, valuation.cap[run[0]], self.days[run])
            for run in np.split(np.arange(len(self.days)), cuts)
        ]
        own, variant, control = (stack(parts) for parts in zip(*runs, strict=True))

        def side(moments: Moments) -> Side:
            return Side(as_estimate(moments, valuation.step[:, None]), moments.first_day)

        return own.observed[..., 0], side(own), side(variant), side(control)

    def _moments(self, metric: Metric, cap: float, days: Ints) -> tuple[Moments, ...]:
        triangle = self.triangle(metric, cap)
        own = variant = pooled_moments(triangle, days)
        control = pick(own, np.s_[:, self.controls])
        if days[0] >= self.stratified_from:
            control, variant = stratified_moments(triangle, days, len(self.variants))
            own = _filled(variant, own)
        sides = (own, variant, control)
        if metric.kind == "ratio":
            sides = (ratios(own), ratios(variant), ratios(control))
        if not self.cuped:
            return sides
        covariate = fit_covariate(sides[0], len(self.variants))
        own, variant, control = sides
        level = adjusted_level(own, covariate)
        return level, adjusted(variant, covariate), adjusted(control, covariate)

    def _quantiles(self, metric: Metric) -> tuple[Floats, Side, Side, Side]:
        sample, (measure,) = self.sample, metric.measures
        rows = sample.matching(measure, sample.in_window(metric))
        _, first, buyer = np.unique(
            sample.events.user[rows], return_index=True, return_inverse=True
        )
        totals = np.bincount(buyer, sample.amounts(measure, rows)[rows]).astype(np.float64)
        cells = pick(sample.cells, np.flatnonzero(rows)[first])
        cells = replace(cells, known_on=np.maximum(cells.known_on, cells.day + sample.window))
        order = np.lexsort((totals, cells.arm))
        cells, totals = pick(cells, order), totals[order]
        daily = []
        for place, matured in enumerate(self.matured):
            seen = cells.seen(self.days[place : place + 1])[:, 0]
            others = matured - np.bincount(cells.arm[seen], minlength=sample.arms)
            zeros = others * (metric.among == "users")
            daily.append(arm_quantiles(cells.arm[seen], totals[seen], zeros, metric.quantile))
        own = each_field(lambda *parts: np.stack(parts), *daily)
        first_day = pooled_moments(self.triangle(Metric()), self.days).first_day
        control = Side(pick(own, np.s_[:, self.controls]), first_day[:, self.controls])
        return own.mean, Side(own, first_day), Side(own, first_day), control


def _filled(stratified: Moments, pooled: Moments) -> Moments:
    """An arm never served beside its control still has a level of its own."""

    def choose(first: Floats, second: Floats) -> Floats:
        served = (stratified.users > 0).reshape(first.shape[:2] + (1,) * (first.ndim - 2))
        return np.where(served, first, second)

    return each_field(choose, stratified, pooled)
