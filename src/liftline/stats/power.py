"""How many users and days a test needs, when conversions arrive late."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from liftline.stats.arrays import Floats, divide
from liftline.stats.intervals import critical_value
from liftline.stats.sequential import boundary

LONGEST_TEST_DAYS = 3650


def threshold(alpha: float = 0.05, comparisons: int = 1, *, sequential: bool = False) -> float:
    """Standard errors that a difference must reach; a sequence's, at the size it is tuned to."""
    share = alpha / comparisons
    return float(boundary(1, share) if sequential else critical_value(share))


def power_at(effect: ArrayLike, se: ArrayLike, critical: ArrayLike) -> Floats:
    """The chance that a true difference of `effect` passes `critical` standard errors."""
    chance: Floats = ndtr(divide(np.abs(effect), se) - np.asarray(critical))
    return chance


def detectable_effect(se: ArrayLike, critical: ArrayLike, power: float = 0.8) -> Floats:
    """The smallest true difference that is found with the chance `power`."""
    effect: Floats = np.multiply(se, np.add(critical, ndtri(power)))
    return effect


def users_needed(
    effect: ArrayLike, variance: ArrayLike, critical: ArrayLike, power: float = 0.8
) -> Floats:
    """Matured users in each of two equal arms; `variance` is the sum of the arms', per user."""
    return divide(detectable_effect(np.sqrt(variance), critical, power), effect) ** 2


def days_worth(age: ArrayLike, lag_shares: Floats, enrolment_days: ArrayLike = np.inf) -> Floats:
    """The days of matured users that lag weights are worth once a test is `age` days old.

    `lag_shares` has the share of conversions at lags 0…W along its last axis. Each lag is seen
    by fewer days of users, and variances add, so this is a harmonic mean.
    """
    lags = np.arange(lag_shares.shape[-1])
    shown = np.minimum(np.expand_dims(age, -1) - lags, np.expand_dims(enrolment_days, -1))
    return divide(1, (lag_shares / np.maximum(shown, 1)).sum(axis=-1))


def effective_days(
    age: ArrayLike, lag_shares: Floats, enrolment_days: ArrayLike = np.inf
) -> Floats:
    """`days_worth`, but zero before day W + 1, when no result can be acted on."""
    matured = np.greater_equal(age, lag_shares.shape[-1])
    return np.where(matured, days_worth(age, lag_shares, enrolment_days), 0)


def days_needed(
    matured_days: ArrayLike, lag_shares: Floats, enrolment_days: ArrayLike = np.inf
) -> Floats:
    """The age at which `effective_days` reaches `matured_days`; NaN if not within ten years."""
    low = np.zeros(np.broadcast(matured_days, lag_shares[..., 0], enrolment_days).shape)
    high = low + LONGEST_TEST_DAYS + 1
    for _ in range(LONGEST_TEST_DAYS.bit_length()):
        middle = np.ceil((low + high) / 2)
        worth = effective_days(middle, lag_shares, enrolment_days)
        enough = (worth > 0) & np.greater_equal(worth * (1 + 1e-9), matured_days)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return np.where(high > LONGEST_TEST_DAYS, np.nan, high)
