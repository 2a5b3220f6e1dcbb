"""The gains of several tests, added up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

_DOUBT = 0.5
"""The allowance for luck has this relative error, so it may be wholly wrong."""


class Total(NamedTuple):
    value: float
    low: float
    high: float


def total_gain(expected: ArrayLike, measured: ArrayLike, se: ArrayLike) -> Total:
    """With a 95% interval.

    The tests' own errors are independent. But one belief about how large lifts tend to be has
    shrunk them all, and if it is wrong they are all off in the same direction.
    """
    value = float(np.sum(expected))
    luck = np.sum(measured) - value
    margin = float(ndtri(0.975) * np.hypot(np.linalg.norm(se), _DOUBT * luck))
    return Total(value, value - margin, value + margin)
