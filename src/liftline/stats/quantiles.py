"""Weighted quantiles by arm, whose errors follow from that of the share below them (Woodruff)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from liftline.stats.arrays import Floats, Ints, divide

_SPAN = 1.96
"""Standard errors either side over which the slope of the quantile function is read."""
_FURTHER = _SPAN * 1.25 ** np.arange(30)
"""Standard errors at which another value is sought, where there is none within the span."""


@dataclass(frozen=True)
class Distributions:
    """Rows are sorted by `arm`, then by `value`. With equal weights, quantiles are NumPy's."""

    arms: int
    arm: Ints
    value: Floats
    weight: Floats
    """Of each copy. It is above zero."""
    copies: Floats

    def quantile(self, share: Floats | float, of: Ints | slice = slice(None)) -> Floats:
        """For each of the arms `of`; NaN where it is empty or the share is outside 0 to 1."""
        total = self._totals[of]
        usual = divide(total, np.bincount(self.arm, self.copies, self.arms)[of])
        if not len(self.arm):
            return usual
        places, values = self._knots
        ends = 2 * np.searchsorted(self.arm, np.arange(self.arms + 1))
        first, last = (places.take(end[of], mode="clip") for end in (ends[:-1], ends[1:] - 1))
        place = self._totals.cumsum()[of] - total + usual / 2 + share * (total - usual)
        found = np.interp(np.clip(place, first, last), places, values)
        return np.where(np.minimum(share, 1 - share) >= 0, found, np.nan)

    def standard_error(self, share: Floats, error: Floats, of: Ints | slice) -> Floats:
        """Of the quantile, given the `error` of the share of values that lie below it."""
        low, middle, high = (self.quantile(share + _SPAN * error * k, of) for k in (-1, 0, 1))
        # Where values come in steps, the estimate may be a whole step off.
        is_stepped = (low == middle) | (middle == high)
        found: Floats = (high - low) / np.where(is_stepped, _SPAN, 2 * _SPAN)
        is_tied = found == 0
        return (
            np.where(is_tied, self._to_next_step(share, error, of), found)
            if is_tied.any()
            else found
        )

    def _to_next_step(self, share: Floats, error: Floats, of: Ints | slice) -> Floats:
        """Where all values near the quantile tie, the error that puts the next as far off as it is.

        The estimate is then exact, but for the chance of landing on that step.
        """
        middle = self.quantile(share, of)
        found = np.zeros_like(middle)
        for near, far in pairwise(_FURTHER):
            ends = (self.quantile(np.clip(share + k * far * error, 0, 1), of) for k in (-1, 1))
            step = np.maximum(*(np.abs(end - middle) for end in ends))
            found = np.where(found == 0, step / near, found)
        return found

    def freedom(self, error: Floats, of: Ints | slice) -> Floats:
        """Of `standard_error`, which is as noisy as a sum of the gaps that it spans."""
        gaps = 2 * _SPAN * error * np.bincount(self.arm, self.copies, self.arms)[of]
        return np.maximum(gaps / 2, 1)

    @cached_property
    def _totals(self) -> Floats:
        return np.bincount(self.arm, self.weight * self.copies, self.arms).astype(np.float64)

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        """The middle of each row's first copy and of its last, along all of the weight."""
        mass = self.weight * self.copies
        last = mass.cumsum() - self.weight / 2
        first = last - (mass - self.weight)
        return np.column_stack([first, last]).ravel(), np.repeat(self.value, 2)
