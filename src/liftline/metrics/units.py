"""What was randomised, where that is not the user: accounts, stores or blocks of time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liftline.metrics.observations import NEVER, Observations, earliest
from liftline.stats.arrays import Floats, Ints, divide
from liftline.stats.mixed_units import Mixing
from liftline.stats.triangle import Cohorts


@dataclass(frozen=True)
class Units:
    """Units are numbered in the order of their names."""

    names: pd.Index
    first_day: Ints
    """For each unit, the day of its first user."""
    of_cohorts: Ints
    of_events: Ints

    @classmethod
    def of(cls, observations: Observations) -> Units:
        cohorts, events = observations.cohorts, observations.events
        names = cohorts["unit"].array.categories
        of_cohorts, of_events = (
            rows["unit"].array.set_categories(names).codes.astype(np.int64)
            for rows in (cohorts, events)
        )
        first_day = np.full(len(names), NEVER)
        np.minimum.at(first_day, of_cohorts, cohorts["day"].to_numpy(np.int64))
        return cls(names, first_day, of_cohorts, of_events)

    def only(self, cohorts: Ints | slice, events: Ints | slice) -> Units:
        return replace(self, of_cohorts=self.of_cohorts[cohorts], of_events=self.of_events[events])

    def as_cohorts(self, cohorts: Cohorts) -> Cohorts:
        """Each unit once, on its first day, in the arm that most of that day's users were in."""
        rows = np.flatnonzero(cohorts.day == self.first_day[self.of_cohorts])
        unit, arm, users = self._users_by_arm(cohorts, rows)
        largest_last = np.lexsort((users, unit))
        main = largest_last[np.diff(unit[largest_last], append=-1) != 0]
        day = self.first_day[unit[main]]
        return Cohorts(arm[main], day, np.full(len(main), NEVER), np.ones(len(main)))

    def mixing(self, cohorts: Cohorts, day: int) -> Mixing:
        unit, _, users = self._users_by_arm(cohorts, np.flatnonzero(cohorts.day <= day))
        return Mixing.of(unit, users)

    def _users_by_arm(self, cohorts: Cohorts, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """Among these rows: each pair of a unit and an arm, and its users."""
        arms = int(cohorts.arm.max(initial=0)) + 1
        keys, pair = np.unique(
            self.of_cohorts[rows] * arms + cohorts.arm[rows], return_inverse=True
        )
        return *np.divmod(keys, arms), np.bincount(pair, cohorts.users[rows]).astype(np.float64)

    def recurring(self, cohorts: Cohorts, days: Ints) -> Floats:
        """As of each day, the share of the later half's users whose unit came in the earlier half.

        It is near 1 for a fixed set of accounts, and near 0 for blocks of time.
        """
        first, shares = earliest(cohorts.day), np.ones(len(days))
        unit_came = self.first_day[self.of_cohorts]
        for place, day in enumerate(days):
            so_far = cohorts.day <= day
            middle = (first + cohorts.day.max(initial=0, where=so_far)) // 2
            if (later := cohorts.users * (so_far & (cohorts.day > middle))).any():
                shares[place] = later[unit_came <= middle].sum() / later.sum()
        return shares


def comparison_weights(shares: Floats) -> tuple[Floats, Floats]:
    """Under a changing split, what a user counts for, by the day on which their unit came.

    `shares` is variants × days, and so are the variant's and the control's side of each
    comparison. A side counts by the other's share, so both hold the same mix of early and late
    units. The control's own entry is its side of the first comparison.
    """
    whole = np.where(shares[0] * shares > 0, shares[0] + shares, 0)
    variant, control = divide(shares[0], whole, 0), divide(shares, whole, 0)
    variant[0] = control[0] = control[1]
    return variant, control
