"""Whether traffic has come to lean towards a variant, and since when: Page's CUSUM."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import rel_entr

from liftline.stats.arrays import Bools, Floats, Ints, divide

_TOLL = 3
"""What a day's log likelihood ratio must pass to count: about 2.5 standard errors."""
_PROOF = 6
"""As strong as twenty users in a row on one side of an even split."""
_ENOUGH_OTHERS = 15


@dataclass(frozen=True)
class Lean:
    """Arrays are days × variants. A day's figures rest on no later day."""

    counts: Floats
    totals: Floats
    """One column: the day's count over all variants."""
    usual: Floats
    """The share that each would have if nothing had changed."""

    @cached_property
    def _running(self) -> Floats:
        usual, share = self.usual.clip(1e-9, 1 - 1e-9), divide(self.counts, self.totals, 0)
        ratio = self.totals * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual))
        # A quiet day could never pay the whole toll.
        toll = np.minimum(_TOLL, -self.totals * np.log(usual) / 2)
        scores = np.sign(share - usual) * ratio - toll
        return np.vstack([np.zeros(usual.shape[1]), scores.cumsum(axis=0)])

    @cached_property
    def is_proven(self) -> Bools:
        proven: Bools = (self._running - np.minimum.accumulate(self._running))[1:] >= _PROOF
        return proven

    @cached_property
    def since(self) -> Ints:
        """The likeliest first day of the lean."""
        is_lowest = self._running <= np.minimum.accumulate(self._running)
        days = np.arange(len(is_lowest))[:, None]
        since: Ints = np.maximum.accumulate(days * is_lowest)[1:]
        return since

    def others_left(self, variant: int, last: int, first: int = 0) -> float:
        """The other variants' traffic as a share of their usual, over the latest days that tell."""
        days = np.arange(last, first - 1, -1)
        totals = self.totals[days, 0]
        due = (totals * (1 - self.usual[days, variant])).cumsum()
        seen = (totals - self.counts[days, variant]).cumsum()
        enough = min(int(due.searchsorted(_ENOUGH_OTHERS)), len(days) - 1)
        return float(divide(seen[enough], due[enough]))
