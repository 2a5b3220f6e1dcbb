"""The daily looks at a test with a planned end: how far along each is, and how much is new in it.

A look is described by the users and delays known on its own day, so no later day changes it.
"""

from typing import NamedTuple

import numpy as np

from liftline.stats.arrays import Floats, Ints, divide
from liftline.stats.lag_weights import day_weights
from liftline.stats.power import days_worth
from liftline.stats.triangle import Triangle

_BY_CALENDAR = 0.02
"""This share of a test is counted by the calendar, so that its last day has alpha to spend."""


class Looks(NamedTuple):
    """One entry a day, from the experiment's start."""

    done: Floats
    """The share of the test's final precision that even traffic would have given by then."""
    correlations: Floats
    """With the day before, in the comparison that has changed the most: that suits them all."""


def daily_looks(triangle: Triangle, today: int, last_enrolment_day: int, delayed: bool) -> Looks:
    """The control is arm 0. With `delayed`, an outcome counts only once its window has closed."""
    window, first = triangle.window, int(triangle.days[0])
    days = np.arange(min(today, last_enrolment_day + window) + 1)
    shares = _lag_shares(triangle, len(days), delayed)
    age, enrolment = days - first + 1, max(last_enrolment_day - first + 1, 1)
    calendar = np.maximum(age, 0) / (enrolment + window)
    variance = 1 / days_worth(age, shares, enrolment) + _thinness(triangle, age, enrolment)
    precision = 1 / (variance * enrolment)
    # Until the window closes, the lags not yet seen may hold most of the conversions.
    precision = np.where(age > window, precision, np.minimum(precision, calendar))
    done = np.maximum.accumulate(precision + _BY_CALENDAR * (calendar - precision))
    return Looks(done, _correlations(triangle, shares))


def _thinness(triangle: Triangle, age: Ints, enrolment: int) -> Floats:
    """What `cautious_difference` adds while few users have matured, over one day's variance.

    Alpha spent on such a look would be wasted.
    """
    terms = np.abs(triangle.sums[:, 0]), triangle.products[0, 0].diagonal()
    total, squares = (
        np.bincount(triangle.cells.known_on, each, len(age))[: len(age)].cumsum() for each in terms
    )
    enrolled, matured = np.clip([age, age - triangle.window], 1, enrolment)
    daily_outcomes = np.maximum(divide(total**2, squares, 0), 1) / (enrolled * triangle.arms)
    thinness: Floats = (1 / matured**2 - 1 / enrolled**2) / daily_outcomes
    return thinness


def _lag_shares(triangle: Triangle, days: int, delayed: bool) -> Floats:
    """Days × lags, of all arms together. With nothing to go by, all is put at the last lag."""
    cells, cohorts, lags = triangle.cells, triangle.cohorts, np.arange(triangle.window + 1)
    totals, known = np.zeros((days, len(lags))), cells.known_on < days
    np.add.at(totals, (cells.known_on[known], cells.lag[known]), np.abs(triangle.sums[known, 0]))
    enrolled = np.append(0, np.bincount(cohorts.day, cohorts.users, days)[:days].cumsum())
    old_enough = enrolled[np.maximum(np.arange(days)[:, None] - lags + 1, 0)]
    means = divide(totals.cumsum(axis=0), old_enough, 0) * (not delayed)
    total = means.sum(axis=1, keepdims=True)
    return np.where(total > 0, divide(means, total), lags == lags[-1])


def _correlations(triangle: Triangle, shares: Floats) -> Floats:
    """Each lag adds its share of the variance, divided by the users old enough to show it."""
    cohorts, (days, lags) = triangle.cohorts, shares.shape
    enrolled, known = np.zeros((days + lags, triangle.arms)), cohorts.day < days
    np.add.at(enrolled, (cohorts.day[known] + lags, cohorts.arm[known]), cohorts.users[known])
    control, variants = np.split(enrolled, [1], axis=1)
    noise = divide(1, day_weights(control, variants).cumsum(axis=0), 0)
    correlations = np.zeros(days)
    for day, by_lag in enumerate(shares[:, ::-1]):
        before, now = noise[day : day + lags], noise[day + 1 : day + lags + 1]
        spreads = np.sqrt((by_lag @ before) * (by_lag @ now))
        shared = divide(by_lag @ (now * (before > 0)), spreads, 0)
        correlations[day] = shared[by_lag @ now > 0].min(initial=1)
    return correlations
