"""Intervals that stay valid however often they are read: a normal-mixture confidence sequence."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from liftline.stats.arrays import Floats, divide
from liftline.stats.estimate import Estimate
from liftline.stats.intervals import Difference, Interval, difference


def boundary(progress: ArrayLike, alpha: ArrayLike = 0.05) -> Floats:
    """The half-width in standard errors. It is least at `progress` 1, the size it is tuned to."""
    mixed = _mixture_variance(progress, alpha)
    width: Floats = np.sqrt(divide(mixed + 1, mixed) * (np.log1p(mixed) - 2 * np.log(alpha)))
    return width


def unspent(progress: ArrayLike, alpha: ArrayLike = 0.05) -> Floats:
    """The part of `alpha` that a sequence keeps for later looks, and so can give to a last one.

    A sequence spends alpha in step with the share of its mixture of effects that it has found.
    """
    spread = np.sqrt(1 + _mixture_variance(progress, alpha))
    left: Floats = np.multiply(alpha, 1 - 2 * ndtr(-boundary(progress, alpha) / spread))
    return left


def _mixture_variance(progress: ArrayLike, alpha: ArrayLike) -> Floats:
    """Of the effects that the sequence looks for, in today's squared standard errors."""
    log_alpha = np.log(alpha)
    variance: Floats = np.multiply(progress, -2 * log_alpha + np.log(1 - 2 * log_alpha))
    return variance


def always_valid(spread: Difference, progress: ArrayLike, alpha: ArrayLike) -> Interval:
    """Bounds a difference on all days at once. `progress` is users ÷ the users tuned to."""
    return spread.interval(2 * ndtr(-boundary(progress, alpha)))


def cautious_difference(control: Estimate, variant: Estimate) -> Difference:
    """The difference with a standard error that an unlucky small sample cannot shrink.

    A small arm that has missed its rare large orders looks both poor and precise, so the pooled
    variance is a floor. Late lags seen by a handful of users usually show nothing, and so no
    variance: each arm is charged for one outcome that those users might have had.
    """
    plain = difference(control, variant)
    arms = (control, variant)
    users = control.users + variant.users
    per_user = divide(sum(arm.variance * arm.users**2 for arm in arms), users)
    pooled = divide(per_user * users, control.users * variant.users)
    level = divide(sum(np.abs(arm.mean - arm.floor) * arm.users for arm in arms), users)
    outcome = np.where(control.is_binary, control.step, _typical_outcome(arms, per_user, level))
    thin = sum(divide(1, arm.oldest**2) - divide(1, arm.users**2) for arm in arms)
    variance = np.maximum(plain.se**2, pooled) + outcome**2 * np.maximum(thin, 0)
    return replace(plain, se=np.sqrt(variance))


def _typical_outcome(arms: tuple[Estimate, Estimate], per_user: Floats, level: Floats) -> Floats:
    """Variance ÷ mean is the size of a rare outcome. No one outcome exceeds the whole spread."""
    whole = np.sqrt(sum(arm.variance * arm.oldest**2 for arm in arms))
    return np.minimum(divide(per_user, level, np.inf), whole)
