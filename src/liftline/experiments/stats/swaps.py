"""Finds days of enrolment on which two arms have traded their rates."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from liftline.stats.arrays import Floats, Ints, divide
from liftline.stats.triangle import Triangle

_EACH_MOVE, _REVERSAL = 2.5, 5.5
"""In standard errors. The second allows for the search among all runs of days."""


class Swap(NamedTuple):
    arm: int
    """The other is the control."""
    first: int
    last: int
    inside: Floats
    outside: Floats
    """With `inside`: the rates of the control and the arm, on those days and on the others."""


def swaps(triangle: Triangle, days: Ints, noise: Floats) -> Iterator[Swap | None]:
    """For a rate's triangle, what is known on each of these days.

    `noise`, days × arms, is the factor on errors that take users as independent.
    """
    cells, users = triangle.cells, triangle.users(days)
    shape = (triangle.arms, len(triangle.days))
    cohort = np.ravel_multi_index((cells.arm, np.searchsorted(triangle.days, cells.day)), shape)
    for place, day in enumerate(days):
        seen = triangle.sums[:, 0] * cells.seen(days[place : place + 1])[:, 0]
        converted = np.bincount(cohort, seen, np.prod(shape)).reshape(shape).astype(np.float64)
        ages = np.clip(day - triangle.days, 0, triangle.window)
        by_lag = np.bincount(cells.lag, seen, triangle.window + 1)[: triangle.window + 1]
        exposed = users[:, :, place] * _maturity(by_lag, ages, users[:, :, place].sum(axis=0))
        worth = np.stack([converted, exposed])[:, None] / noise[place, :, None, None] ** 2
        found = (
            _swap(arm, sign, worth[0, arm, [0, arm]], worth[1, arm, [0, arm]], triangle.days)
            for arm, sign in product(range(1, triangle.arms), (1, -1))
        )
        yield min(filter(None, found), key=lambda swap: swap.last - swap.first, default=None)


def _maturity(by_lag: Floats | Ints, ages: Ints, users: Floats) -> Floats:
    """The share of each cohort's conversions that has had time to come, pooled over the arms."""
    old_enough = np.bincount(ages, users, len(by_lag))[::-1].cumsum()[::-1]
    arrived = np.nan_to_num(divide(by_lag, old_enough)).cumsum()
    return np.nan_to_num(divide(arrived[ages], arrived[-1]))


def _swap(arm: int, sign: int, converted: Floats, exposed: Floats, days: Ints) -> Swap | None:
    """Tries the run of days on which the arm is furthest ahead or, with a `sign` of −1, behind."""
    fair = converted.sum(axis=0) * np.nan_to_num(divide(exposed[1], exposed.sum(axis=0)))
    lead = np.append(0, sign * (converted[1] - fair)).cumsum()
    stop = int((lead - np.minimum.accumulate(lead)).argmax())
    start = stop - int(lead[stop::-1].argmin())
    is_inside = np.isin(np.arange(len(days)), range(start, stop))
    sides = np.array([is_inside, ~is_inside])
    counts = sides @ converted.T
    if not counts.all():
        return None
    rates = divide(counts, sides @ exposed.T)
    return (
        Swap(arm, int(days[start]), int(days[stop - 1]), *rates)
        if _mirrors(rates, counts, sign)
        else None
    )


def _mirrors(rates: Floats, counts: Floats, sign: int) -> bool:
    """Sides × arms. A lift that fades moves one arm, and a sale moves both the same way."""
    logs, variances = sign * np.log(rates), 1 / counts
    high, low = logs[[0, 1], [1, 0]], logs[[0, 1], [0, 1]]
    moves = high[:, None] - low
    errors = np.sqrt(variances[[0, 1], [1, 0]][:, None] + variances[[0, 1], [0, 1]])
    return bool(
        (moves > _EACH_MOVE * errors).all()
        and high.sum() - low.sum() > _REVERSAL * np.sqrt(variances.sum())
        and max(np.ptp(high), np.ptp(low)) < moves.mean() / 2
    )
