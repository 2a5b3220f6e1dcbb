"""From the moments of several series to one metric's estimate: ratios, and CUPED."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from liftline.stats.arrays import Floats, divide, sum_by_block
from liftline.stats.estimate import Estimate
from liftline.stats.lag_weights import Moments


class Covariate(NamedTuple):
    """What arms that are compared share; `as_of` days × arms."""

    slope: Floats
    mean: Floats
    variance: Floats
    """Of `mean`."""


def ratios(moments: Moments) -> Moments:
    """Divides series 0 by 1, 2 by 3 and so on, with variances by the delta method."""
    top, bottom = moments.mean[..., ::2], moments.mean[..., 1::2]
    ratio = divide(top, bottom)
    places = np.arange(ratio.shape[-1])
    gradient = np.zeros((*ratio.shape, 2 * len(places)))
    gradient[..., places, 2 * places] = divide(1, bottom, 0)
    gradient[..., places, 2 * places + 1] = -divide(top, bottom**2, 0)
    return replace(
        moments,
        observed=divide(moments.observed[..., ::2], moments.observed[..., 1::2]),
        mean=ratio,
        covariance=_transformed(moments.covariance, gradient),
    )


def fit_covariate(moments: Moments, variants: int) -> Covariate:
    """Regresses series 0 on series 1 within arms, pooling each block of `variants` arms."""
    users, block_sum = moments.users, partial(sum_by_block, size=variants)
    spread = block_sum(users**2 * moments.covariance[..., 1, 1])
    slope = divide(block_sum(users**2 * moments.covariance[..., 0, 1]), spread, 0)
    # An arm with no covariate cannot be adjusted, and so neither can those it is compared with.
    lacking = block_sum(np.isnan(moments.mean[..., 1]) * users) > 0
    total = block_sum(users)
    mean = divide(block_sum(users * moments.mean[..., 1]), total)
    return Covariate(np.where(lacking, 0, slope), mean, divide(spread, total**2, 0))


def adjusted(moments: Moments, covariate: Covariate) -> Moments:
    """CUPED: takes out what an arm's luck before enrolment predicts."""
    luck = np.where(covariate.slope == 0, 0, moments.mean[..., 1] - covariate.mean)
    gradient = np.stack([np.ones_like(luck), -covariate.slope], axis=-1)[..., None, :]
    return replace(
        moments,
        observed=moments.observed[..., :1],
        mean=moments.mean[..., :1] - (covariate.slope * luck)[..., None],
        covariance=_transformed(moments.covariance, gradient),
    )


def adjusted_level(moments: Moments, covariate: Covariate) -> Moments:
    """The mean that arms are adjusted to is noisy. That cancels in a difference, but not here."""
    level = adjusted(moments, covariate)
    shared = np.nan_to_num(covariate.slope**2 * covariate.variance)[..., None, None]
    return replace(level, covariance=level.covariance + shared)


def as_estimate(moments: Moments, step: ArrayLike = np.nan) -> Estimate:
    """Of series 0. A binary outcome stays within 0 and `step`; others get Bessel's correction."""
    mean, users, is_binary = moments.mean[..., 0], moments.users, ~np.isnan(step)
    bessel = np.where(is_binary, 1, divide(users, users - 1, 1))
    variance = np.maximum(moments.covariance[..., 0, 0] * bessel, 0)
    return Estimate.of(
        np.where(is_binary, np.clip(mean, 0, step), mean),
        np.where(np.isnan(mean), np.nan, variance),
        users,
        step=step,
        oldest=moments.oldest,
    )


def _transformed(covariance: Floats, gradient: Floats) -> Floats:
    result = gradient @ covariance @ gradient.swapaxes(-1, -2)
    size = np.abs(gradient) @ np.abs(covariance) @ np.abs(gradient).swapaxes(-1, -2)
    return np.where(np.abs(result) > 1e-10 * size, result, 0)
