"""What the factorial models read: users counted by day and pattern, and their outcomes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from liftline.multivariate.stats.outcomes import Outcomes
from liftline.stats.arrays import Bools, Floats, Ints, divide

_ROUNDING = 1e-12
"""Of a sum of squares, no more than this share is left once equal outcomes lose their mean."""


def tally(group: Ints, values: Floats, groups: int) -> Floats:
    return np.asarray(np.bincount(group, values, groups), dtype=float)


def cross_tally(row: Ints | int, column: Ints, values: Floats, shape: tuple[int, int]) -> Floats:
    return tally(row * shape[1] + column, values, shape[0] * shape[1]).reshape(shape)


def renumber(codes: Ints, size: int) -> tuple[Ints, Ints]:
    """The codes in use, and each entry's place among them: `np.unique` without the sort."""
    used = np.bincount(codes, minlength=size) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[codes]


def squared_errors(users: Floats, totals: Floats, squares: Floats, expected: Floats) -> Floats:
    """Each cell's sum of (outcome − `expected`)², from its users' totals and their squares."""
    means = divide(totals, users, 0)
    spread = squares - totals * means
    return np.where(spread > _ROUNDING * squares, spread, 0) + users * (means - expected) ** 2


@dataclass(frozen=True)
class PatternSample:
    """One metric as of one day. A cell holds the users of one pattern and one day.

    An A/B test is a sample with one factor.
    """

    levels: tuple[int, ...]
    """How many levels each factor has."""
    window: int
    patterns: Ints
    """The level numbers of each pattern shown, a row a pattern."""
    pattern: Ints
    """By cell, as are the next three: its row in `patterns`."""
    stratum: Ints
    """Numbered from 0 without gaps. Users are compared only within a stratum."""
    age: Ints
    """The longest lag that the cell's users are old enough for, at most the window."""
    users: Floats
    outcomes: Outcomes

    @cached_property
    def horizon(self) -> int:
        """The longest lag that anyone is old enough for."""
        return int(self.age.max(initial=0))

    @cached_property
    def strata(self) -> int:
        return int(self.stratum.max(initial=0)) + 1

    @cached_property
    def pattern_users(self) -> Floats:
        return self.by_pattern(self.users)

    @cached_property
    def totals(self) -> Floats:
        """Each cell's sum of outcomes so far."""
        return tally(self.outcomes.sums.cell, self.outcomes.sums.total, len(self.users))

    @cached_property
    def _squares(self) -> Floats:
        return tally(self.outcomes.products.cell, self.outcomes.products.total, len(self.users))

    @cached_property
    def converter_share(self) -> float:
        return float(self.outcomes.converters / max(self.users.sum(), 1))

    def by_pattern(self, cell_values: Floats) -> Floats:
        return tally(self.pattern, cell_values, len(self.patterns))

    def squared_errors(self, expected: Floats) -> Floats:
        """Each cell's sum of (outcome so far − `expected`)², over all its users."""
        return squared_errors(self.users, self.totals, self._squares, expected)

    def _by_level(self, pattern_values: Floats) -> list[Floats]:
        return [
            tally(self.patterns[:, factor], pattern_values, levels)
            for factor, levels in enumerate(self.levels)
        ]

    @cached_property
    def matured_levels(self) -> list[Bools]:
        """For each factor, the levels that have users whose window has closed."""
        return [(users > 0) & (self.horizon == self.window) for users in self.oldest_by_level]

    def has_matured(self, patterns: Ints) -> Bools:
        """False for patterns with a creative that could yet turn out to be merely slow."""
        matured = [flags[patterns[:, factor]] for factor, flags in enumerate(self.matured_levels)]
        return np.asarray(np.all(matured, axis=0))

    @cached_property
    def oldest_users(self) -> Floats:
        """By pattern: those who are old enough for the longest lag seen."""
        return self.by_pattern(self.users * (self.age == self.horizon))

    @cached_property
    def oldest_by_level(self) -> list[Floats]:
        return self._by_level(self.oldest_users)

    @cached_property
    def users_by_level(self) -> list[Floats]:
        return self._by_level(self.pattern_users)

    def only(self, kept: Bools) -> Self:
        """The sample of some of its patterns."""
        if kept.all():
            return self
        cells = kept[self.pattern]
        return replace(
            self,
            patterns=self.patterns[kept],
            pattern=(kept.cumsum() - 1)[self.pattern[cells]],
            stratum=renumber(self.stratum[cells], 0)[1],
            age=self.age[cells],
            users=self.users[cells],
            outcomes=self.outcomes.only(cells),
        )

    def relabelled(self, levels: tuple[int, ...], patterns: Ints) -> Self:
        return replace(self, levels=levels, patterns=patterns)
