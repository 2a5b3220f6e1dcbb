"""The splits that were served, where none is declared and only a few units show them."""

import numpy as np
from scipy.special import chdtri

from liftline.stats.arrays import Floats, Ints, divide

_LEVEL = 0.005
"""For each day tried. A change that is seen wrongly costs a little precision, and no more."""


def seen_shares(arm: Ints, day: Ints, arms: int, days: int) -> Floats:
    """Arms × days, from each unit's arm and first day. A split holds until the units belie it."""
    busy, place = np.unique(day, return_inverse=True)
    counts = np.zeros((arms, len(busy)))
    np.add.at(counts, (arm, place), 1)
    return _shares(counts)[:, np.searchsorted(busy[1:], np.arange(days), side="right")]


def _shares(counts: Floats) -> Floats:
    """Cuts the days where the parts differ most, and so on within each part."""
    overall = counts.sum(axis=1, keepdims=True) / counts.sum()
    before = counts.cumsum(axis=1)[:, :-1]
    expected = overall * before.sum(axis=0)
    misfit = divide((before - expected) ** 2, expected, 0).sum(axis=0)
    misfit /= 1 - before.sum(axis=0) / counts.sum()
    if not misfit.max(initial=0) > chdtri(max(np.count_nonzero(overall) - 1, 1), _LEVEL):
        return np.broadcast_to(overall, counts.shape)
    return np.hstack([_shares(part) for part in np.hsplit(counts, [misfit.argmax() + 1])])
