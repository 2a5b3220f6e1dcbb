"""A metric's estimates where users come in units. The unit is one more key of the sums."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from liftline.metrics.sample import Sample
from liftline.metrics.series import TotalsOf
from liftline.metrics.units import Units, comparison_weights
from liftline.stats.arrays import Bools, Floats, Ints, each_field, pick
from liftline.stats.clusters import Clustered, clustered
from liftline.stats.estimate import Estimate
from liftline.stats.triangle import Triangle
from liftline.stats.unit_errors import lag_weighted_errors

if TYPE_CHECKING:
    from liftline.metrics.arm_group import ArmGroup
    from liftline.metrics.metric import Metric


@dataclass(frozen=True)
class ByUnit:
    """A group's users, in one row for each arm of each unit."""

    group: ArmGroup
    arm: Ints
    came_on: Ints
    """The unit's first day."""
    sample: Sample
    """Its arms are the rows."""

    @classmethod
    def of(cls, group: ArmGroup, units: Units) -> ByUnit:
        unit, arm, sample = group.sample.by_unit()
        return cls(group, arm, units.first_day[unit], sample)

    def estimates(self, metric: Metric, caps: Floats, independent: Estimate) -> list[Estimate]:
        """Days × arms: the arms' own, then the variant's and the control's side of a comparison."""
        triangle = lru_cache(1)(self.sample.summed)
        wanted = (TotalsOf(metric, cap or metric.fixed_cap, self.group.cuped) for cap in caps)
        days = (
            self._on(place, metric, triangle(totals), pick(independent, place))
            for place, totals in enumerate(wanted)
        )
        return [each_field(lambda *each: np.stack(each), *side) for side in zip(*days, strict=True)]

    def first_days(self) -> Floats:
        """Days × arms: when both sides of each comparison first had users who count; or NaN."""
        group, cohorts = self.group, self.sample.cohorts
        first = np.full(group.sample.arms, np.inf)
        for in_pair, weights in self._pairs():
            began = np.full(group.sample.arms, np.inf)
            counts = weights[cohorts.arm] > 0
            np.minimum.at(began, self.arm[cohorts.arm[counts]], cohorts.day[counts])
            first = np.where(in_pair, np.maximum(began, began[group.controls]), first)
        known = np.where(first <= group.complete_days[:, None], first, np.nan)
        return np.where(group.days[:, None] >= group.stratified_from, known, 0)

    def _on(
        self, place: int, metric: Metric, triangle: Triangle, independent: Estimate
    ) -> list[Estimate]:
        group = self.group
        day, weekly = int(group.complete_days[place]), bool(group.is_weekly(metric)[place])

        def weighed(weights: Floats) -> Clustered:
            rows = lag_weighted_errors(triangle, self.arm, group.sample.arms, weights, day, weekly)
            rows = rows.ratios() if len(metric.measures) > 1 else rows
            return clustered(rows, independent, len(group.variants))

        own, variant = weighed(np.ones(len(self.arm)))
        control = pick(variant, group.controls)
        for in_pair, weights in self._pairs() if group.days[place] >= group.stratified_from else ():
            level, pair = weighed(weights)
            own = each_field(partial(np.where, in_pair & ~np.isnan(level.mean)), level, own)
            variant = each_field(partial(np.where, in_pair), pair, variant)
            control = each_field(partial(np.where, in_pair), pick(pair, group.controls), control)
        return [own, variant, control]

    def _pairs(self) -> Iterator[tuple[Bools, Floats]]:
        """Under a changing split: each comparison's arms, and its rows' weights, the first last."""
        if self.group.shares is None:
            return
        of_variant, of_control = comparison_weights(self.group.shares)
        variant = np.arange(self.group.sample.arms) % len(self.group.variants)
        for challenger in range(len(self.group.variants) - 1, 0, -1):
            is_side = [variant[self.arm] == challenger, variant[self.arm] == 0]
            weights = [side[challenger, self.came_on] for side in (of_variant, of_control)]
            yield np.isin(variant, [0, challenger]), np.select(is_side, weights)
