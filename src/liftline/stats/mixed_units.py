"""Whether units kept to one variant. A stray click in a large account is no broken test."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from liftline.stats.arrays import Floats, Ints

_TOLERATED = 0.1
"""Of a unit's users, of all users, and of all units."""


class Mixing(NamedTuple):
    units: int
    mixed: int
    """Units with users in several variants."""
    divided: int
    """Those of them in which the strays are more than a few."""
    strays: float
    """The share of users who are not in their unit's main variant."""

    @classmethod
    def of(cls, unit: Ints, users: Floats) -> Mixing:
        """From the users of each variant of each unit."""
        total = np.bincount(unit, users)
        main = np.zeros(len(total))
        np.maximum.at(main, unit, users)
        strays = total - main
        counts = map(np.count_nonzero, (total, strays, strays > _TOLERATED * total))
        units, mixed, divided = map(int, counts)
        return cls(units, mixed, divided, float(strays.sum() / max(total.sum(), 1)))

    @property
    def is_broken(self) -> bool:
        return self.divided > _TOLERATED * self.units or self.strays > _TOLERATED
