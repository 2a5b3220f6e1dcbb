"""Intervals that stay valid however often they are read: a normal-mixture confidence sequence."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from liftline.stats.arrays import Floats, divide
from liftline.stats.estimate import Estimate
from liftline.stats.intervals import (
    Comparison,
    Difference,
    Interval,
    compare,
    difference,
    lift_interval,
    pooled_variance,
)

_WIDEST = 30
"""Standard errors past which a level would underflow."""


def boundary(progress: ArrayLike, alpha: ArrayLike = 0.05) -> Floats:
    """The half-width in standard errors. It is least at `progress` 1, the size it is tuned to."""
    log_alpha, mixed = np.log(alpha), _mixing(progress, alpha)
    width: Floats = np.sqrt(divide(mixed + 1, mixed) * (np.log1p(mixed) - 2 * log_alpha))
    return width


def sequence_alpha(progress: ArrayLike, alpha: ArrayLike) -> Floats:
    """The level of today's look. `progress` is users ÷ the users that the sequence is tuned to."""
    level: Floats = 2 * ndtr(-boundary(progress, alpha).clip(max=_WIDEST))
    return level


def always_valid(spread: Difference, progress: ArrayLike, alpha: ArrayLike) -> Interval:
    """Bounds a difference on all days at once."""
    return spread.interval(sequence_alpha(progress, alpha))


def compare_daily(
    control: Estimate, variant: Estimate, progress: float, alpha: float
) -> Comparison:
    """`compare`, with intervals and a p-value that hold on all days at once."""
    spread, mixed = cautious_difference(control, variant), _mixing(progress, alpha)
    bounds = always_valid(spread, progress, alpha)
    lift = lift_interval(control, variant, bounds, (control.mean < 0) | (variant.mean < 0))
    score = ndtri(spread.p_value / 2)
    log_evidence = (score**2 * mixed / (mixed + 1) - np.log1p(mixed)) / 2
    return replace(
        compare(control, variant, alpha),
        diff_low=bounds.low,
        diff_high=bounds.high,
        lift_low=lift.low,
        lift_high=lift.high,
        p_value=np.exp(-log_evidence.clip(min=0)),
    )


def cautious_difference(control: Estimate, variant: Estimate) -> Difference:
    """The difference with a standard error that an unlucky small sample cannot shrink.

    The pooled variance is a floor, for rates too. Late lags seen by a handful of users usually
    show nothing, and so no variance: each arm is charged for one outcome that those users might
    have had.
    """
    plain = difference(control, variant)
    arms = (control, variant)
    users = control.users + variant.users
    pooled = pooled_variance(control, variant)
    per_user = divide(sum(arm.variance / arm.design_effect * arm.users**2 for arm in arms), users)
    level = divide(sum(np.abs(arm.mean - arm.floor) * arm.users for arm in arms), users)
    outcome = np.where(control.is_binary, control.step, _typical_outcome(arms, per_user, level))
    thin = sum(divide(1, arm.oldest**2) - divide(1, arm.users**2) for arm in arms)
    variance = np.maximum(plain.se**2, pooled) + outcome**2 * np.maximum(thin, 0)
    return replace(plain, se=np.sqrt(variance))


def _mixing(progress: ArrayLike, alpha: ArrayLike) -> Floats:
    """The variance of the effects that the sequence seeks, in today's squared standard errors."""
    log_alpha = np.log(alpha)
    variance: Floats = np.multiply(progress, -2 * log_alpha + np.log(1 - 2 * log_alpha))
    return variance


def _typical_outcome(arms: tuple[Estimate, Estimate], per_user: Floats, level: Floats) -> Floats:
    """Variance ÷ mean is the size of a rare outcome. No one outcome exceeds the whole spread."""
    whole = np.sqrt(sum(arm.variance * arm.oldest**2 for arm in arms))
    return np.minimum(divide(per_user, level, np.inf), whole)
