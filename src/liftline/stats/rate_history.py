"""Did it really drop? A day's conversions against what the days before it predict."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from liftline.stats.arrays import Floats, Ints, divide
from liftline.stats.triangle import Triangle

HISTORY_DAYS = 28


@dataclass(frozen=True)
class Surprise:
    observed: Floats
    expected: Floats
    se: Floats

    @property
    def z(self) -> Floats:
        return divide(self.observed - self.expected, self.se)

    @property
    def p_value(self) -> Floats:
        p_value: Floats = 2 * ndtr(-np.abs(self.z))
        return p_value


def against_known_rate(successes: ArrayLike, users: ArrayLike, rate: ArrayLike) -> Surprise:
    """The score test of an observed rate."""
    known = np.asarray(rate, dtype=np.float64)
    return Surprise(divide(successes, users), known, np.sqrt(divide(known * (1 - known), users)))


def against_history(triangle: Triangle, as_of: Ints) -> Surprise:
    """Days × arms: the first conversions that arrived on each day.

    Each lag is held against the same lag on the previous days, so neither delay nor a change in
    traffic can pass for a drop. Lags with no history are left out.
    """
    first = int(as_of[0]) - HISTORY_DAYS
    arrivals, exposed = _by_arrival_day(triangle, first, int(as_of[-1]))
    today = as_of - first

    def history(values: Floats) -> Floats:
        before = values.cumsum(axis=0) - values
        sums: Floats = before[today] - before[today - HISTORY_DAYS]
        return sums

    past_users, past_arrivals = history(exposed), history(arrivals)
    known = past_users > 0
    users, seen = exposed[today] * known, arrivals[today] * known
    pooled = np.minimum(divide(past_arrivals + seen, past_users + users, 0), 1)
    variance = users * pooled * (1 - pooled) * (1 + divide(users, past_users, 0))
    expected = users * divide(past_arrivals, past_users, 0)
    return Surprise(seen.sum(axis=2), expected.sum(axis=2), np.sqrt(variance.sum(axis=2)))


def _by_arrival_day(triangle: Triangle, first: int, last: int) -> tuple[Floats, Floats]:
    """Days × arms × lags: conversions as they were known on their day, and users at that lag."""
    cells, cohorts, window = triangle.cells, triangle.cohorts, triangle.window
    day = cells.day + cells.lag
    kept = (cells.known_on == day) & (day < cells.left_on) & (first <= day) & (day <= last)
    arrivals = np.zeros((last - first + 1, triangle.arms, window + 1))
    np.add.at(
        arrivals, (day[kept] - first, cells.arm[kept], cells.lag[kept]), triangle.sums[kept, 0]
    )

    place = cohorts.day - first + window
    enrolled = np.zeros((len(arrivals) + window, triangle.arms))
    kept = (cohorts.day < cohorts.left_on) & (place >= 0) & (place < len(enrolled))
    np.add.at(enrolled, (place[kept], cohorts.arm[kept]), cohorts.users[kept])
    return arrivals, np.lib.stride_tricks.sliding_window_view(enrolled, window + 1, 0)[..., ::-1]
