"""A lead so far, less all that could still be taken from it before the window closes."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import ceil
from typing import NamedTuple

import numpy as np

from liftline.experiments.delay_history import History
from liftline.experiments.lasting_lift import LogLift
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.stats.delay_curves import lag_curves
from liftline.experiments.stats.tail_bound import LagCurve, differ_in_pace, late_share, tail_bound
from liftline.stats.arrays import Bools, Floats, Ints, divide, pick
from liftline.stats.calendar import WEEK
from liftline.stats.estimate import Estimate
from liftline.stats.intervals import Difference, critical_value
from liftline.stats.lag_weights import day_chunks


class _Tails(NamedTuple):
    control: Floats
    control_variance: Floats
    variant: Floats
    variant_variance: Floats
    usual: Floats
    late_ratio: Floats
    """The variant's `late_share` over the control's; 1 unless their paces differ."""
    in_doubt: Bools


@dataclass(frozen=True)
class TailBound:
    """Arrays are days × arms, and NaN where there is no bound, as once the result is firm."""

    result: MetricResult
    history: History = ()

    @cached_property
    def horizon(self) -> Ints:
        """The longest lag that both sides have shown in full; −1 if there is none."""
        group = self.result.group
        days_to_go = self.result.firm_on - group.days[:, None]
        return np.nan_to_num(group.sample.window - days_to_go, nan=-1).astype(np.int64)

    @cached_property
    def last_lag(self) -> int:
        window, within = self.result.group.sample.window, self.result.metric.definition.within_days
        return window if within is None else min(window, ceil(within))

    @cached_property
    def applies(self) -> Bools:
        """Before a full week, a weekly batch of conversions may not have been seen at all."""
        result = self.result
        return (self.horizon >= WEEK) & ~result.is_firm & result.metric.adds_up

    @cached_property
    def least_gain(self) -> Difference:
        """The variant's gain if, from now on, everything goes the control's way."""
        return self._least(self.result.metric.sign)

    @cached_property
    def least_loss(self) -> Difference:
        """Its loss if everything goes its own way."""
        return self._least(-self.result.metric.sign)

    @property
    def low(self) -> Floats:
        """Bounds the final gain from below, at the level of the day's look."""
        low = self.least_gain.interval(self.result.decisive_alpha).low
        return np.where(self.in_doubt, np.nan, low)

    @property
    def in_doubt(self) -> Bools:
        """The variant has changed when people convert, and no history is like the control.

        It may then have emptied a billing day that the control has yet to reach.
        """
        return self._tails.in_doubt

    @cached_property
    def to_come(self) -> Floats:
        """What the side that could catch up has coming, as a share of what it has."""
        if self.result.metric.sign > 0:
            return _share(self._tails.control, self.result.estimates.control.estimate)
        return _share(self._tails.variant, self.result.estimates.variant.estimate)

    @cached_property
    def growth(self) -> Floats:
        """The control's likely final figure over its figure so far; 1 where there is no telling."""
        growth: Floats = 1 + np.nan_to_num(self._tails.usual).clip(min=0)
        return growth

    def least_lift(self, at: tuple[int, int]) -> float:
        """`least_gain`, as a share of what the control would have by then."""
        base = abs(self.result.estimates.control.estimate.mean[at])
        added = self._tails.control[at].clip(min=0) * (self.result.metric.sign > 0)
        return float(divide(self.least_gain.centre[at], base + added))

    def at_close(self, lift: LogLift) -> LogLift:
        """What a lift so far says of the whole window."""
        speed = np.log(self.growth) - np.log1p((self.growth - 1) * self._kept)
        return replace(lift, value=lift.value - speed)

    def days_until_clear(self, place: int, arm: int) -> int | None:
        """If the lead holds. None where the window would close first.

        As on Criteo's curve, each doubling of the lag is taken to bring in as much as the last.
        """
        at, result = (place, arm), self.result
        horizon, lead = self.horizon[at], result.metric.sign * result.cautious.centre[at]
        later = np.arange(horizon + 1, result.group.sample.window)
        if self.last_lag <= horizon:
            return None
        left = np.log(self.last_lag / later).clip(min=0) / np.log(self.last_lag / horizon)
        tail = lead - self.least_gain.centre[at]
        growth = 1 + self.to_come[at] * (1 - left)
        dried_up = (1 - self._kept[at]) * (tail + lead * self.to_come[at]) * (1 - left)
        gain = lead * growth - dried_up - tail * left
        se = result.cautious.se[at]
        variance = se**2 * growth + (self.least_gain.se[at] ** 2 - se**2) * left**2
        alpha = np.broadcast_to(result.decisive_alpha, self.horizon.shape)[at]
        margin = critical_value(alpha) * np.sqrt(variance * horizon / later)
        clear = np.flatnonzero(gain > margin)
        return int(clear[0]) + 1 if len(clear) else None

    @cached_property
    def _kept(self) -> Floats:
        """How much of a like tail the leader has coming: less if its arrivals are drying up."""
        ratio, sign = self._tails.late_ratio, self.result.metric.sign
        kept: Floats = np.nan_to_num(ratio if sign > 0 else divide(1, ratio), nan=1).clip(0, 1)
        return kept

    def _least(self, sign: int) -> Difference:
        """The lower side gets all of its tail. The higher gets none, unless refunds outweigh it."""
        gap, tails = self.result.cautious, self._tails
        control = np.stack([tails.control, tails.control_variance])
        variant = np.stack([tails.variant, tails.variant_variance])
        (added, added_variance), higher = (control, variant) if sign > 0 else (variant, control)
        lost, lost_variance = np.where(higher[0] < 0, higher, 0)
        return replace(
            gap,
            centre=sign * gap.centre - added.clip(min=0) + lost,
            se=np.sqrt(gap.se**2 + added_variance + lost_variance),
        )

    @cached_property
    def _tails(self) -> _Tails:
        group = self.result.group
        unknown = np.full((6, *self.horizon.shape), np.nan)
        found = _Tails._make([*unknown, np.zeros_like(self.applies)])
        places = np.flatnonzero(self.applies.any(axis=1))
        version = np.searchsorted([day for day, _ in self.history], group.days, side="right")
        curves = [None, *(curve for _, curve in self.history)]
        for (number, _), run in groupby(places, lambda at: (version[at], group.late_by[at])):
            triangle = group.triangle(self.result.metric.definition)
            for chunk in day_chunks(triangle, np.array(list(run))):
                own = lag_curves(triangle, group.complete_days[chunk])
                tails = self._tails_on(chunk, own, curves[number])
                for whole, part in zip(found, tails, strict=True):
                    whole[chunk] = np.where(self.applies[chunk], part, whole[chunk])
        return found

    def _tails_on(self, places: Ints, own: LagCurve, earlier: LagCurve | None) -> _Tails:
        estimates, horizon = self.result.estimates, self.horizon[places]
        of_control = pick(own, np.s_[:, self.result.group.controls])
        sides = [pick(side.estimate, places) for side in (estimates.control, estimates.variant)]
        pairs = list(zip((of_control, own), sides, strict=True))
        control, variant = (
            tail_bound(_as_noisy_as(curve, arm.variance), horizon, self.last_lag, earlier)
            for curve, arm in pairs
        )
        # A difference in pace holds a call back, so the noise between units must not hide one.
        curves = [_as_noisy_as(curve, arm.variance / arm.design_effect) for curve, arm in pairs]
        is_unlike = differ_in_pace(curves[0], earlier, horizon) if earlier else True
        is_unknown = control.is_guessed | is_unlike & (horizon < self.last_lag)
        differ = differ_in_pace(curves[0], curves[1], horizon)
        ratio = divide(late_share(curves[1], horizon), late_share(curves[0], horizon), 1)
        figures = (control.mean, control.variance, variant.mean, variant.variance, control.usual)
        return _Tails(*figures, np.where(differ, ratio, 1), is_unknown & differ)


def _as_noisy_as(curve: LagCurve, variance: Floats) -> LagCurve:
    """A buyer who returns makes the lags vary together, which their own variances miss."""
    scale = np.fmax(divide(variance, curve.variances.sum(axis=-1)), 1)
    return replace(curve, variances=curve.variances * scale[..., None])


def _share(tail: Floats, so_far: Estimate) -> Floats:
    return divide(tail.clip(min=0), so_far.mean - so_far.floor)
