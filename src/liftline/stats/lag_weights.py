"""Means corrected for delay: an outcome at lag l stands in for the users too young to show it.

With day weights ω and n[c] users on click day c, an outcome counts (ω[c] / n[c]) / Σ ω, the
sum running over the days old enough for its lag. No arm ever borrows another's delays.
With `by_weekday`, it stands in only for users who clicked on the same day of the week.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from liftline.stats.arrays import Bools, Floats, Ints, divide, each_field, stack, sum_by
from liftline.stats.calendar import WEEK
from liftline.stats.triangle import Triangle

_ELEMENTS_AT_ONCE = 500_000
_SMALL_DAY = 100
"""A day with fewer users understates the spread around its own mean, so it uses the arm's."""


@dataclass(frozen=True)
class Moments:
    """Each field is `as_of` days × arms, and then series where it says so."""

    users: Floats
    """Their effective number, which under one split is their number."""
    first_day: Floats
    """The oldest day that carries weight, which sets the longest lag seen; NaN if none does.

    By weekday, it is the day on which the first week's last weekday began."""
    oldest: Floats
    """The effective number of users who have shown the longest lag seen."""
    observed: Floats
    """× series: the plain mean so far."""
    mean: Floats
    """× series."""
    covariance: Floats
    """× series × series: of `mean`."""


class Paired(NamedTuple):
    """Both sides of each arm's comparison with its control, over the same mix of days."""

    control: Moments
    variant: Moments
    """A control's own entry mixes its days as all of its comparisons do together."""


def pooled_moments(triangle: Triangle, as_of: Ints, by_weekday: bool = False) -> Moments:
    """For one split throughout: every user weighs the same. `as_of` must be in order."""
    weigh, parts = _weekday_moments if by_weekday else _moments, []
    for days in day_chunks(triangle, as_of):
        users = triangle.users(days)
        parts.append(weigh(triangle, days, users, users, np.full(users.shape, True)))
    return stack(parts)


def stratified_moments(
    triangle: Triangle, as_of: Ints, variants: int, by_weekday: bool = False
) -> Paired:
    """For a split that changes. Arms come in blocks of `variants`, each led by its control."""
    controls = triangle.only(np.arange(0, triangle.arms, variants))
    parts = [_pair(triangle, controls, days, by_weekday) for days in day_chunks(triangle, as_of)]
    return Paired(stack([part.control for part in parts]), stack([part.variant for part in parts]))


def day_weights(control_users: Floats, variant_users: Floats) -> Floats:
    """A day counts by what it says about the difference: nothing, if either arm is empty."""
    return divide(control_users * variant_users, control_users + variant_users, 0)


def day_weights_by_arm(users: Floats) -> Floats:
    """Arms lie along axis 1. The control, which is first, has all of its comparisons' weights."""
    weights = day_weights(users[:, :1], users)
    weights[:, 0] = weights[:, 1:].sum(axis=1)
    return weights


def _pair(triangle: Triangle, controls: Triangle, as_of: Ints, by_weekday: bool) -> Paired:
    weigh = _weekday_moments if by_weekday else _moments
    users = triangle.users(as_of)
    blocks = users.reshape(controls.arms, -1, *users.shape[1:])
    variants = blocks.shape[1]
    weights = day_weights_by_arm(blocks)
    own = weigh(triangle, as_of, users, weights.reshape(users.shape), users < _SMALL_DAY)

    # The controls are weighed once for each variant, laid side by side along the day axis.
    control_users = np.repeat(blocks[:, 0], variants, axis=2)
    weights = np.moveaxis(weights, 1, -1).reshape(control_users.shape)
    days = np.repeat(as_of, variants)
    parts = []
    for chunk in day_chunks(controls, np.arange(len(days))):
        some = control_users[..., chunk]
        parts.append(weigh(controls, days[chunk], some, weights[..., chunk], some < _SMALL_DAY))

    def by_arm(values: Floats) -> Floats:
        apart = values.reshape(len(as_of), variants, *values.shape[1:])
        return apart.swapaxes(1, 2).reshape(len(as_of), triangle.arms, *values.shape[2:])

    return Paired(each_field(by_arm, stack(parts)), own)


def day_chunks(triangle: Triangle, as_of: Ints) -> Iterator[Ints]:
    """As many days at a time as keep the working arrays small."""
    per_day = len(triangle.sums) + triangle.arms * (len(triangle.days) + triangle.window + 1)
    step = max(1, _ELEMENTS_AT_ONCE // per_day)
    return (as_of[start : start + step] for start in range(0, len(as_of), step))


def _weekday_moments(
    triangle: Triangle, as_of: Ints, users: Floats, weights: Floats, pool: Bools
) -> Moments:
    """Each click weekday is estimated alone, and counts by its share of the weights."""
    weekday = triangle.days[:, None] % WEEK
    masked = [weights * (weekday == each) for each in range(WEEK)]
    parts = [_moments(triangle, as_of, users, own, pool) for own in masked]
    apart = each_field(lambda *values: np.stack(values), *parts)
    share = divide(np.sum(masked, axis=2), weights.sum(axis=1)).swapaxes(1, 2)[..., None]
    first, last = np.fmin.reduce(apart.first_day), np.fmax.reduce(apart.first_day)
    return Moments(
        users=_effective_users(weights, divide(weights, users, 0)).T,
        first_day=np.minimum(last, first + WEEK - 1),
        oldest=apart.oldest.sum(axis=0),
        observed=apart.observed[0],
        mean=(share * np.nan_to_num(apart.mean)).sum(axis=0),
        covariance=(np.nan_to_num(share[..., None]) ** 2 * apart.covariance).sum(axis=0),
    )


def _moments(
    triangle: Triangle, as_of: Ints, users: Floats, weights: Floats, pool: Bools
) -> Moments:
    """`users`, `weights` and `pool` are arms × enrolment days × `as_of` days.

    The spread is taken around each day's own mean. Where `pool` is set, the distance from that
    mean to the arm's is added, which on matured users gives the textbook variance.
    """
    cells, days, arms = triangle.cells, triangle.days, triangle.arms
    lags = min(triangle.window, max(int(as_of[-1]), int(cells.lag.max(initial=0)))) + 1
    by_day = divide(weights, users, 0)
    by_lag = divide(1, old_enough(weights, days, as_of, lags), 0)
    cell_day = np.searchsorted(days, cells.day)
    seen = cells.seen(as_of)
    cell_weight = by_day[cells.arm, cell_day] * by_lag[cells.arm, cells.lag] * seen
    age = np.clip(as_of - days[:, None], 0, lags - 1)
    per_user = divide(1, users, 0)

    plain, totals, excess = [], [], []
    for sums in triangle.sums.T:
        weighted = cell_weight * sums[:, None]
        total = sum_by(cells.arm * len(days) + cell_day, weighted, arms * len(days))
        at_lag = sum_by(cells.arm * lags + cells.lag, weighted, arms * lags)
        usual = (by_lag * at_lag.reshape(by_lag.shape)).cumsum(axis=1)
        totals.append(total.reshape(users.shape))
        excess.append(totals[-1] - weights * usual[:, age, np.arange(len(as_of))])
        plain.append(sum_by(cells.arm, seen * sums[:, None], arms))

    covariance = np.zeros((len(as_of), arms, len(totals), len(totals)))
    for (j, k), products in triangle.products.items():
        squares = sum_by(cells.arm, cell_weight * (products @ cell_weight), arms)
        centring = (totals[j] * totals[k] - pool * excess[j] * excess[k]) * per_user
        spread = squares - centring.sum(axis=1)
        # What is left of a constant outcome is rounding, not spread.
        spread[np.abs(spread) <= 1e-12 * np.abs(squares)] = 0
        covariance[..., j, k] = covariance[..., k, j] = spread.T

    counted = _effective_users(weights, by_day)
    first_day = np.where(counted > 0, days[(weights > 0).argmax(axis=1)], np.nan)
    oldest = weights * (days[:, None] <= np.fmax(first_day, as_of - triangle.window)[:, None])
    return Moments(
        users=counted.T,
        first_day=first_day.T,
        oldest=_effective_users(oldest, by_day).T,
        observed=divide(np.array(plain), users.sum(axis=1)).T,
        mean=np.where(counted > 0, [total.sum(axis=1) for total in totals], np.nan).T,
        covariance=covariance,
    )


def _effective_users(weights: Floats, per_user: Floats) -> Floats:
    """Kish's effective sample size, rounded so that one user is exactly one."""
    return divide(weights.sum(axis=1) ** 2, (weights * per_user).sum(axis=1), 0).round(9)


def old_enough(amounts: Floats, days: Ints, as_of: Ints, lags: int) -> Floats:
    """Arms × lags × `as_of` days: the sum of `amounts` over the days that have shown each lag."""
    running = np.zeros((len(amounts), len(days) + 1, len(as_of)))
    np.cumsum(amounts, axis=1, out=running[:, 1:])
    shown = np.searchsorted(days, as_of - np.arange(lags)[:, None], side="right")
    return running[:, shown, np.arange(len(as_of))]
