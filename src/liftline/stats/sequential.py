"""Intervals that stay valid however often they are read: a normal-mixture confidence sequence."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from liftline.stats.arrays import Floats, divide
from liftline.stats.estimate import Estimate
from liftline.stats.intervals import Difference, Interval, difference, pooled_variance


def boundary(progress: ArrayLike, alpha: ArrayLike = 0.05) -> Floats:
    """The half-width in standard errors. It is least at `progress` 1, the size it is tuned to."""
    log_alpha = np.log(alpha)
    # The variance of the effects that the sequence looks for, in today's squared standard errors.
    mixed = np.multiply(progress, -2 * log_alpha + np.log(1 - 2 * log_alpha))
    width: Floats = np.sqrt(divide(mixed + 1, mixed) * (np.log1p(mixed) - 2 * log_alpha))
    return width


def sequence_alpha(progress: ArrayLike, alpha: ArrayLike) -> Floats:
    """The level of today's look. `progress` is users ÷ the users that the sequence is tuned to."""
    level: Floats = 2 * ndtr(-boundary(progress, alpha))
    return level


def always_valid(spread: Difference, progress: ArrayLike, alpha: ArrayLike) -> Interval:
    """Bounds a difference on all days at once."""
    return spread.interval(sequence_alpha(progress, alpha))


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


def _typical_outcome(arms: tuple[Estimate, Estimate], per_user: Floats, level: Floats) -> Floats:
    """Variance ÷ mean is the size of a rare outcome. No one outcome exceeds the whole spread."""
    whole = np.sqrt(sum(arm.variance * arm.oldest**2 for arm in arms))
    return np.minimum(divide(per_user, level, np.inf), whole)
