"""The gains of several tests, added up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

_DOUBT = 0.5
"""The allowance for luck has this relative error, so it may be wholly wrong."""
_BEYOND_CHANCE = 4
"""In standard errors. A test stops as soon as it wins, so a false winner is seldom clearer."""


class Total(NamedTuple):
    value: float
    low: float
    high: float


def total_gain(expected: ArrayLike, measured: ArrayLike, se: ArrayLike) -> Total:
    """With a 95% interval.

    The tests' own errors are independent. But one belief about how large lifts tend to be has
    shrunk them all, and if it is wrong they are all off in the same direction. The low end also
    allows for any one gain, unless it is very clear, to be nothing at all.
    """
    expected, measured, se = np.array([expected, measured, se], dtype=float)
    is_doubtful = np.abs(measured) < _BEYOND_CHANCE * se
    # The first row counts every test, and each of the others leaves a doubtful one out.
    counted = np.vstack([np.ones(len(se)), 1 - np.eye(len(se))[is_doubtful & (expected > 0)]])
    values, luck = counted @ expected, counted @ (measured - expected)
    margins = ndtri(0.975) * np.hypot(np.sqrt(counted @ se**2), _DOUBT * luck)
    return Total(float(values[0]), float(min(values - margins)), float(values[0] + margins[0]))
