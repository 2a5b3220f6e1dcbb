"""A randomised contrast from the moments of groups of users, without a row for each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from liftline.stats.arrays import Bools, Floats, Ints
from liftline.studies.stats.effect import Effect
from liftline.studies.stats.units import LEAST_UNPULLED, ROUNDING


class _Side(NamedTuple):
    """By stratum."""

    users: Floats
    mean: Floats
    scatter: Floats


@dataclass(frozen=True)
class Groups:
    """A row for each group of independent users. None is empty."""

    treated: Bools
    stratum: Ints
    """Groups are compared only within one."""
    users: Floats
    mean: Floats
    scatter: Floats
    """The sum of the squared gaps from the mean."""

    def sizes(self, rows: Bools | bool = True) -> tuple[int, int]:
        """The numbers of treated and of untreated users."""
        treated, controls = (self.users[rows & side].sum() for side in self._sides)
        return int(treated), int(controls)

    def comparable(self, rows: Bools | bool = True) -> Bools:
        """Those of the rows whose stratum has both sides among them."""
        treated, controls = (np.bincount(self.stratum, rows & side) for side in self._sides)
        return np.asarray(rows & ((treated > 0) & (controls > 0))[self.stratum])

    def contrast(self, rows: Bools | bool = True) -> Effect | None:
        """What `units.contrast` gives for these users, or None where a side has under two."""
        rows = self.comparable(rows)
        count, others = self.sizes(rows)
        if min(count, others) < 2:
            return None
        treated, controls = (self._pooled(rows & side) for side in self._sides)
        shares, gaps = treated.users / count, treated.mean - controls.mean
        effect, weights = float(shares @ gaps), shares / controls.users

        spread = np.sum(treated.scatter + treated.users * (gaps - effect) ** 2) / (count - 1)
        errors = controls.scatter / np.maximum(1 - 1 / controls.users, LEAST_UNPULLED)
        variance = weights**2 @ errors + np.maximum(spread, weights @ errors) / count

        rounding = ROUNDING * np.average(np.abs(self.mean[rows]), weights=self.users[rows])
        freedom = min(count, 1 / float(shares @ weights)) - 1
        return Effect.student(effect, float(max(np.sqrt(variance), rounding)), freedom)

    @property
    def _sides(self) -> tuple[Bools, Bools]:
        return self.treated, ~self.treated

    def _pooled(self, rows: Bools) -> _Side:
        stratum = np.unique(self.stratum[rows], return_inverse=True)[1]
        users, means = self.users[rows], self.mean[rows]
        size = np.asarray(np.bincount(stratum, users), float)
        mean = np.bincount(stratum, users * means) / size
        scatter = np.bincount(stratum, self.scatter[rows] + users * (means - mean[stratum]) ** 2)
        return _Side(size, mean, np.asarray(scatter, float))
