"""The lag triangle: users by click day, and their outcomes by click day and lag.

Every entry knows the days on which it counts, so one triangle answers for any past day.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from liftline.stats.arrays import Bools, Floats, Ints, pick, sum_by


@dataclass(frozen=True)
class Cohorts:
    """Counts of users. A row counts from `day` up to, but not on, `left_on`."""

    arm: Ints
    day: Ints
    left_on: Ints
    users: Floats

    def users_on(self, day: int) -> Floats:
        """Each row's users, or zero where it does not count on that day."""
        users: Floats = self.users * ((self.day <= day) & (day < self.left_on))
        return users

    def counted(
        self, as_of: Ints, enrolled_by: Ints, group: Ints, groups: int, rows: Bools | bool = True
    ) -> Floats:
        """Days × groups: users who count on each `as_of` day and had enrolled by its partner.

        Both sets of days must be in order.
        """
        slots, users = len(as_of) + 1, self.users * rows
        joins = np.searchsorted(enrolled_by, self.day)
        leaves = np.maximum(joins, np.searchsorted(as_of, self.left_on))
        change = np.bincount(group * slots + joins, users, groups * slots)
        change -= np.bincount(group * slots + leaves, users, groups * slots)
        return change.reshape(groups, slots)[:, :-1].cumsum(axis=1, dtype=np.float64).T


@dataclass(frozen=True)
class Cells:
    """Where outcomes fall. A row counts from `known_on` up to, but not on, `left_on`."""

    arm: Ints
    day: Ints
    lag: Ints
    known_on: Ints
    left_on: Ints

    def seen(self, as_of: Ints) -> Bools:
        """Rows × days."""
        return (self.known_on[:, None] <= as_of) & (as_of < self.left_on[:, None])


@dataclass(frozen=True)
class Triangle:
    arms: int
    window: int
    cohorts: Cohorts
    cells: Cells
    sums: Floats
    """Cells × series. A ratio or a CUPED metric has several series."""
    products: Mapping[tuple[int, int], Any]
    """For each pair of series, sparse cells × cells: the sum over users of their products."""

    @cached_property
    def days(self) -> Ints:
        """The days on which somebody enrolled, in order; never empty."""
        return np.unique(self.cohorts.day) if len(self.cohorts.day) else np.zeros(1, np.int64)

    def users(self, as_of: Ints) -> Floats:
        """Arms × enrolment days × `as_of` days, which must be in order."""
        group = self.cohorts.arm * len(self.days) + np.searchsorted(self.days, self.cohorts.day)
        users = self.cohorts.counted(as_of, as_of, group, self.arms * len(self.days))
        return users.T.reshape(self.arms, len(self.days), len(as_of))

    def only(self, arms: Ints) -> Triangle:
        """The triangle of some arms, numbered afresh in the order given."""
        number = np.full(self.arms, -1)
        number[arms] = np.arange(len(arms))
        cohorts = replace(self.cohorts, arm=number[self.cohorts.arm])
        cells = replace(self.cells, arm=number[self.cells.arm])
        kept = np.flatnonzero(cells.arm >= 0)
        # Emptying the other cohorts, not dropping them, keeps `days` the same.
        users = np.where(cohorts.arm >= 0, cohorts.users, 0)
        return Triangle(
            len(arms),
            self.window,
            replace(cohorts, arm=np.maximum(cohorts.arm, 0), users=users),
            pick(cells, kept),
            self.sums[kept],
            {pair: matrix[kept][:, kept] for pair, matrix in self.products.items()},
        )


def build_triangle(
    cohorts: Cohorts, outcomes: Cells, user: Ints | None, values: Floats, *, arms: int, window: int
) -> Triangle:
    """Adds up outcomes, which are sorted by `user`; `values` has a column for each series.

    Without users, there are no products.
    """
    from scipy.sparse import csr_array

    cell, cells = distinct_cells(outcomes)
    count = len(cells.arm)
    if user is None:
        return Triangle(arms, window, cohorts, cells, sum_by(cell, values, count), {})
    # A user's products cost the square of their rows, and many events of theirs share a cell.
    runs = np.flatnonzero(np.diff(user, prepend=-1) | np.diff(cell, prepend=-1))
    if len(runs) < len(user):
        user, cell, values = user[runs], cell[runs], np.add.reduceat(values, runs)
    starts = np.append(np.flatnonzero(np.diff(user, prepend=-1)), len(user))
    by_user = [csr_array((column, cell, starts), (len(starts) - 1, count)) for column in values.T]
    sums = np.column_stack([np.bincount(cell, column, count) for column in values.T])
    pairs = combinations_with_replacement(range(len(by_user)), 2)
    products = {(j, k): by_user[j].T @ by_user[k] for j, k in pairs}
    return Triangle(arms, window, cohorts, cells, sums.astype(np.float64), products)


def distinct_cells(rows: Cells) -> tuple[Ints, Cells]:
    """Numbers the distinct rows in sorted order, so that no sum depends on the rows' order."""
    leaving, left_on = pd.factorize(rows.left_on, sort=True)
    parts = (rows.arm, rows.day, rows.lag, rows.known_on - rows.day - rows.lag, leaving)
    shape = tuple(int(part.max(initial=0)) + 1 for part in parts)
    cell, keys = pd.factorize(np.ravel_multi_index(parts, shape), sort=True)
    arm, day, lag, late_by, leaving = np.unravel_index(keys, shape)
    return cell, Cells(arm, day, lag, day + lag + late_by, left_on[leaving])
