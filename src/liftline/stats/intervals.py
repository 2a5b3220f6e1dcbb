"""Intervals and p-values for one look at the data.

Rates are treated as normal at ordinary counts. At small ones an arm gets Wilson's interval, a
difference Agresti and Caffo's, and a lift one on the log scale. Means use Welch's t, with the
pooled variance as a floor under an uneven split. So do rates, where users come in units.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from liftline.stats.arrays import Bools, Floats, divide
from liftline.stats.estimate import Estimate

_EVEN_SPLIT = 1.25
"""Within this ratio of users, the arms' own variances and the pooled one come to much the same."""
_USUAL_ALPHA = 0.05


class Interval(NamedTuple):
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Difference:
    """The sampling distribution of variant − control. `se` is NaN where there is no spread."""

    centre: Floats
    se: Floats
    freedom: Floats
    """Degrees of freedom; infinite for rates of independent users."""

    def interval(self, alpha: ArrayLike) -> Interval:
        margin = critical_value(alpha, self.freedom) * self.se
        return Interval(self.centre - margin, self.centre + margin)

    @property
    def p_value(self) -> Floats:
        score = -np.abs(self.centre / self.se)
        tail: Floats = np.where(np.isinf(self.freedom), ndtr(score), stdtr(self.freedom, score))
        return 2 * tail


@dataclass(frozen=True)
class Comparison:
    diff: Floats
    diff_se: Floats
    diff_low: Floats
    diff_high: Floats
    lift: Floats
    """The difference over the size of the control's mean, so that a gain is always positive."""
    lift_se: Floats
    lift_low: Floats
    lift_high: Floats
    p_value: Floats


def critical_value(alpha: ArrayLike, freedom: ArrayLike = np.inf) -> Floats:
    """The two-sided normal or Student quantile."""
    tail = np.divide(alpha, 2)
    finite = np.where(np.isinf(freedom), np.nan, freedom)
    quantile: Floats = np.where(np.isinf(freedom), ndtri(tail), stdtrit(finite, tail))
    return -quantile


def allowance_for_units(arm: Estimate, freedom: Floats) -> Floats:
    """The factor on a standard error that lets a method for normal errors cope with few units."""
    if not arm.is_clustered.any():
        return np.ones(freedom.shape)
    return critical_value(_USUAL_ALPHA, freedom) / critical_value(_USUAL_ALPHA)


def mean_interval(arm: Estimate, alpha: float = 0.05) -> Interval:
    quantile = critical_value(alpha, arm.freedom)
    margin = quantile * np.sqrt(np.where(arm.variance > 0, arm.variance, np.nan))
    pull = divide(quantile**2, arm.trials)
    wilson_centre = arm.floor + arm.step * (arm.rate + pull / 2) / (1 + pull)
    wilson_margin = arm.step * np.sqrt(pull * arm.rate * (1 - arm.rate) + pull**2 / 4) / (1 + pull)
    centre = np.where(arm.has_few, wilson_centre, arm.mean)
    margin = np.where(arm.has_several, np.where(arm.has_few, wilson_margin, margin), np.nan)
    return Interval(
        np.where(arm.rate == 0, arm.floor + 0 * margin, centre - margin), centre + margin
    )


def difference(control: Estimate, variant: Estimate) -> Difference:
    few = control.has_few | variant.has_few
    means, variances = zip(_normal(control, few), _normal(variant, few), strict=True)
    # All against none has no spread either, yet is the clearest of results.
    varies = (control.variance + variant.variance > 0) | few & (control.rate != variant.rate)
    usable = varies & control.has_several & variant.has_several
    variance = np.where(usable, variances[0] + variances[1], np.nan)
    se = np.sqrt(variance) * _widening(control, variant)
    return Difference(means[1] - means[0], se, _freedom(control, variant, variances))


def pooled_variance(control: Estimate, variant: Estimate) -> Floats:
    """Of the difference, if the users of both arms vary alike."""
    total = control.variance * control.size**2 + variant.variance * variant.size**2
    return divide(total, control.size * variant.size)


def compare(control: Estimate, variant: Estimate, alpha: float = 0.05) -> Comparison:
    spread = difference(control, variant)
    diff, base = variant.mean - control.mean, np.abs(control.mean)
    lift, ratio = divide(diff, base), divide(variant.mean, control.mean)
    lift_se = divide(np.sqrt(variant.variance + ratio**2 * control.variance), base)
    lift_se = np.where(np.isnan(spread.se), np.nan, lift_se * _widening(control, variant))
    quantile = critical_value(alpha, spread.freedom)
    small = (control.has_few | variant.has_few) & (control.floor == 0) & (variant.floor == 0)
    small &= ~np.isnan(lift_se)
    low, high = _log_lift_interval(control, variant, quantile)
    # With units, standard errors are the textbook's, and the intervals allow for few of them.
    usual = [arm.variance * arm.textbook for arm in (control, variant)]
    is_usual = control.is_clustered & ~np.isnan(spread.se)
    return Comparison(
        diff,
        np.where(is_usual, np.sqrt(usual[0] + usual[1]), spread.se),
        *spread.interval(alpha),
        lift,
        np.where(is_usual, divide(np.sqrt(usual[1] + ratio**2 * usual[0]), base), lift_se),
        np.where(small, np.minimum(low, lift), lift - quantile * lift_se),
        np.where(small, np.maximum(high, lift), lift + quantile * lift_se),
        spread.p_value,
    )


def lift_interval(
    control: Estimate, variant: Estimate, bounds: Interval, signed: Bools | bool = False
) -> Interval:
    """The lift's interval, at the level of these `bounds` on the difference.

    It excludes zero exactly when they do. Fieller's interval trusts each arm's own variance, which
    is too small in an arm with few buyers. So unless outcomes are `signed`, it is widened to the
    score interval, and stops at −100%. NaN if the control could itself be zero.
    """
    few = control.has_few | variant.has_few
    (base, base_variance), (mean, variance) = _normal(control, few), _normal(variant, few)
    squared_margin = ((bounds.high - bounds.low) / 2) ** 2
    of_base = squared_margin * divide(base_variance, base_variance + variance)
    fieller = _ratios(mean, base, (squared_margin - of_base, 0, of_base))
    score = _ratios(mean, base, (0, squared_margin, 0))
    positive = ~(signed | (control.floor < 0) | (variant.floor < 0))
    both = np.concatenate([fieller, score]).clip(min=0)
    ratios = np.where(positive, both, np.concatenate([fieller, fieller]))
    lift = divide(variant.mean - control.mean, np.abs(control.mean))
    lifts = (ratios - 1) * np.sign(base)
    return Interval(np.minimum(lifts.min(axis=0), lift), np.maximum(lifts.max(axis=0), lift))


def holm(p_values: Floats) -> Floats:
    """Corrects each row of p-values for their number. NaN is no test."""
    order = np.argsort(p_values, axis=-1)
    remaining = (~np.isnan(p_values)).sum(axis=-1, keepdims=True) - np.arange(p_values.shape[-1])
    ranked = np.maximum.accumulate(np.take_along_axis(p_values, order, -1) * remaining, axis=-1)
    adjusted = np.empty_like(p_values)
    np.put_along_axis(adjusted, order, np.minimum(ranked, 1), -1)
    return adjusted


def _widening(control: Estimate, variant: Estimate) -> Floats:
    """A small arm that has missed its rare large orders looks both poor and precise."""
    sizes = (control.size, variant.size)
    is_uneven = np.maximum(*sizes) > _EVEN_SPLIT * np.minimum(*sizes)
    at_risk = is_uneven & (~control.is_binary | control.is_clustered)
    ratio = divide(pooled_variance(control, variant), control.variance + variant.variance, 1)
    return np.where(at_risk & (ratio > 1), np.sqrt(ratio), 1)


def _freedom(control: Estimate, variant: Estimate, variances: Sequence[Floats]) -> Floats:
    """Satterthwaite's. An arm of few units may look calm by luck, so it counts by its size."""
    first, second = (
        np.where(arm.is_clustered, divide(1, arm.size), variance)
        for arm, variance in zip((control, variant), variances, strict=True)
    )
    noise = first**2 / control.freedom + second**2 / variant.freedom
    return divide((first + second) ** 2, noise, np.inf)


def _ratios(mean: Floats, base: Floats, terms: Sequence[Floats | float]) -> Floats:
    """The two r at which (mean − r × base)² equals the polynomial in r with these `terms`."""
    constant, linear, square = terms
    room = np.where(base**2 > square, base**2 - square, np.nan)
    centre = (mean * base + linear / 2) / room
    margin = np.sqrt(np.maximum(centre**2 - (mean**2 - constant) / room, 0))
    return np.stack([centre - margin, centre + margin])


def _normal(arm: Estimate, few: Bools) -> tuple[Floats, Floats]:
    """The mean and variance to compare by: Agresti and Caffo's where counts are few."""
    rate, trials = _padded(arm, 1)
    mean = np.where(few, arm.floor + arm.step * rate, arm.mean)
    return mean, np.where(few, arm.step**2 * rate * (1 - rate) / trials, arm.variance)


def _padded(arm: Estimate, extra: float) -> tuple[Floats, Floats]:
    """The rate and the trials after adding `extra` successes and as many failures."""
    trials = arm.trials + 2 * extra
    return (arm.rate * arm.trials + extra) / trials, trials


def _log_lift_interval(control: Estimate, variant: Estimate, quantile: Floats) -> Interval:
    (base, base_trials), (rate, trials) = _padded(control, 0.5), _padded(variant, 0.5)
    se = np.sqrt((1 - base) / (base * base_trials) + (1 - rate) / (rate * trials))
    factor = np.exp(quantile * se)
    return Interval(rate / base / factor - 1, rate / base * factor - 1)
