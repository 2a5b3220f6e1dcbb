"""Pairs of creatives that must never be shown together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from liftline.stats.arrays import Bools, Ints

Level = tuple[int, int]
"""A factor's number and the number of one of its levels."""
Forbidden = Sequence[tuple[Level, Level]]


def is_allowed(patterns: NDArray[np.integer], forbidden: Forbidden) -> Bools:
    allowed = np.ones(len(patterns), dtype=bool)
    for (factor, level), (other, other_level) in forbidden:
        allowed &= (patterns[:, factor] != level) | (patterns[:, other] != other_level)
    return allowed


def forbidden_counts(
    patterns: NDArray[np.integer], factor: int, levels: int, forbidden: Forbidden
) -> Ints:
    """How many forbidden pairs each pattern would hold with each level of the factor."""
    counts = np.zeros((len(patterns), levels), dtype=np.int64)
    for pair in forbidden:
        for (own, level), (other, other_level) in (pair, pair[::-1]):
            if own == factor:
                counts[:, level] += patterns[:, other] == other_level
    return counts
