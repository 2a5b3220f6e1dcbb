"""Quantiles of the values of users whose window has closed.

A quantile is as uncertain as the share of values below it. That share is an ordinary metric, so
its errors allow for users with many events, for a changing split, for CUPED and for units.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from liftline.metrics.arm_group import ArmEstimates, ArmGroup, Side
from liftline.metrics.kinds.ratio import Ratio
from liftline.metrics.kinds.sum import Sum
from liftline.metrics.measures import EventCount, TotalValue
from liftline.metrics.profile import ValueProfile
from liftline.metrics.sample import Sample
from liftline.metrics.units import comparison_weights
from liftline.stats.arrays import Bools, Floats, Ints, divide, each_field, pick
from liftline.stats.estimate import Estimate
from liftline.stats.lag_weights import day_weights_by_arm
from liftline.stats.quantiles import Distributions


@dataclass(frozen=True)
class MaturedValues:
    group: ArmGroup
    rows: Ints
    """For each value, the event that gives its user. Those from before enrolment serve CUPED."""
    values: Floats
    others_are_zero: bool
    """Whether a user without a value has one of zero."""

    def quantiles(self, share: float) -> ArmEstimates:
        group = self.group
        daily = [_Day(self, place).quantiles(share) for place in range(len(group.days))]
        plain, *sides = (each_field(_by_day, *days) for days in zip(*daily, strict=True))
        nothing = replace(group, sample=group.sample.of_values(self.rows[:0], self.values[:0]))
        served = nothing.means(Sum(), ValueProfile.plain(len(group.days)))
        first_days = (side.first_day for side in (served.own, served.variant, served.control))
        return ArmEstimates(plain.mean, *map(Side, sides, first_days))

    @cached_property
    def assigned_on(self) -> tuple[Ints, Ints]:
        """For each cohort and each event: the day on which its user, or their unit, first came."""
        sample = self.group.sample
        if units := sample.units:
            return units.first_day[units.of_cohorts], units.first_day[units.of_events]
        return sample.cohorts.day, sample.cells.day

    @cached_property
    def by_size(self) -> Ints:
        """The places of the values from after enrolment, by arm and then by size."""
        sample = self.group.sample
        order = np.lexsort((self.values, sample.cells.arm[self.rows]))
        return order[sample.events.elapsed_days[self.rows[order]] >= 0]


def _by_day(*days: Floats) -> Floats:
    return np.stack(days)


def _error_at(share: float, error: Floats, below: Floats) -> Floats:
    """Ties put far more than `share` at or below the quantile, and so make its error too small."""
    scale = np.sqrt(np.fmax(divide(share * (1 - share), below * (1 - below)), 1))
    return np.where(below - share > error, error * scale, error)


@dataclass(frozen=True)
class _Day:
    matured: MaturedValues
    place: int

    def quantiles(self, share: float) -> list[Estimate]:
        """The plain ones, then the arms' own, and then the two sides of each comparison."""
        group, everyone = self.matured.group, slice(None)
        plain = self._distributions(np.ones_like(self._users))
        sides: list[tuple[Distributions, Ints | slice]]
        sides = [(plain, everyone), (plain, everyone), (plain, group.controls)]
        if group.days[self.place] >= group.stratified_from:
            sides = [(side, everyone) for side in self._weighed_by_day()]
        shares, unadjusted = self._shares_below(sides[0][0].quantile(share))
        found = [Estimate.of(plain.quantile(share), np.nan, np.nan)]
        for (side, arms), below, before in zip(sides, shares, unadjusted, strict=True):
            at = np.clip(share - np.nan_to_num(below.mean - before.mean), 0, 1)
            error = _error_at(share, np.sqrt(below.variance), np.mod(before.mean, 1))
            variance = side.standard_error(at, error, arms) ** 2
            freedom = np.fmin(below.freedom, side.freedom(error, arms))
            quantile = side.quantile(at, arms)
            found.append(replace(below, mean=quantile, variance=variance, freedom=freedom))
        return found

    @cached_property
    def _today(self) -> int:
        return int(self.matured.group.complete_days[self.place])

    @cached_property
    def _last_cohort(self) -> int:
        return self._today - self.matured.group.sample.window

    @cached_property
    def _is_counted(self) -> Bools:
        """For each value."""
        cells = pick(self.matured.group.sample.cells, self.matured.rows)
        return cells.seen(np.array([self._today]))[:, 0] & (cells.day <= self._last_cohort)

    @cached_property
    def _users(self) -> Floats:
        """Arms × days of assignment, for those that have matured."""
        sample = self.matured.group.sample
        cohorts = replace(sample.cohorts, day=self.matured.assigned_on[0])
        cohorts = pick(cohorts, sample.cohorts.day <= self._last_cohort)
        users = np.zeros((sample.arms, cohorts.day.max(initial=0) + 1))
        np.add.at(users, (cohorts.arm, cohorts.day), cohorts.users_on(self._today))
        return users

    @cached_property
    def _sorted(self) -> tuple[Ints, Ints, Floats, Floats]:
        """Each value's arm, day, size and copies."""
        matured, cells = self.matured, self.matured.group.sample.cells
        places = matured.by_size[self._is_counted[matured.by_size]]
        arm, day = cells.arm[matured.rows[places]], matured.assigned_on[1][matured.rows[places]]
        value, copies = matured.values[places], np.ones(len(places))
        if not matured.others_are_zero:
            return arm, day, value, copies
        others = self._users.copy()
        np.subtract.at(others, (arm, day), 1)
        zeros = np.nonzero(others > 0)
        arm, day = np.append(arm, zeros[0]), np.append(day, zeros[1])
        value, copies = np.append(value, others[zeros] * 0), np.append(copies, others[zeros])
        order = np.lexsort((value, arm))
        return arm[order], day[order], value[order], copies[order]

    def _distributions(self, weights: Floats, of: Ints | None = None) -> Distributions:
        """`weights` are a user's, as arms × days. Each arm may take the values `of` another."""
        arm, day, value, copies = self._sorted
        rows = np.arange(len(arm))
        if of is not None:
            own = np.split(rows, np.searchsorted(arm, np.arange(1, len(of))))
            rows = np.concatenate([own[other] for other in of])
            arm = np.repeat(np.arange(len(of)), [len(own[other]) for other in of])
        weight = weights[arm, day[rows]]
        kept, rows = weight > 0, rows[weight > 0]
        return Distributions(len(weights), arm[kept], value[rows], weight[kept], copies[rows])

    def _weighed_by_day(self) -> list[Distributions]:
        """The three sides, with the days mixed as they are for a mean."""
        group, (per_user, of_control) = self.matured.group, self._weights()
        return [
            self._distributions(np.where(per_user.any(axis=1, keepdims=True), per_user, 1)),
            self._distributions(per_user),
            self._distributions(of_control, group.controls),
        ]

    def _weights(self) -> list[Floats]:
        """Arms × days: a user's, on the variant's side of each comparison and on the control's."""
        group, users = self.matured.group, self._users
        blocks = users.reshape(-1, len(group.variants), users.shape[1])
        if group.shares is not None:
            sides = comparison_weights(group.shares[:, : users.shape[1]])
            return [np.tile(side, (len(blocks), 1)) for side in sides]
        weights = day_weights_by_arm(blocks).reshape(users.shape)
        return [divide(weights, side, 0) for side in (users, users[group.controls])]

    def _shares_below(self, quantiles: Floats) -> list[list[Estimate]]:
        """For each side, with CUPED if it is on, and then without."""
        matured, group = self.matured, self.matured.group
        sample = self._below(quantiles)
        day = replace(group, sample=sample, days=np.array([self._today]))
        day = replace(day, stratified_from=group.stratified_from - int(group.late_by[self.place]))
        share = Ratio(numerator=TotalValue(), denominator=EventCount())
        found = [
            replace(day, cuped=cuped).means(
                Sum() if matured.others_are_zero else share, ValueProfile.plain(1)
            )
            for cuped in dict.fromkeys([group.cuped, False])
        ]
        return [
            [pick(side.estimate, 0) for side in (means.own, means.variant, means.control)]
            for means in (found[0], found[-1])
        ]

    def _below(self, quantiles: Floats) -> Sample:
        """The matured users, with events that are worth 1 where a value is at most the quantile."""
        group = self.matured.group
        rows, values = self.matured.rows[self._is_counted], self.matured.values[self._is_counted]
        arm, is_earlier = group.sample.cells.arm[rows], group.sample.events.elapsed_days[rows] < 0
        # Earlier values must be held to one bar in arms that are compared.
        bar = quantiles[np.where(is_earlier, group.controls[arm], arm)]
        below = (values <= bar).astype(np.float64) - (self.matured.others_are_zero & (bar >= 0))
        order = np.argsort(rows)
        return group.sample.of_values(rows[order], below[order]).enrolled_by(self._last_cohort)
