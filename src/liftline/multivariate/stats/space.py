"""The patterns that may be served, and the best of them under given coefficients."""

from dataclasses import dataclass, replace
from math import prod
from typing import Self

import numpy as np

from liftline.multivariate.stats.basis import Basis
from liftline.multivariate.stats.forbidden import Forbidden, forbidden_counts, is_allowed
from liftline.multivariate.stats.normal_equations import code
from liftline.multivariate.stats.sample import PatternSample
from liftline.multivariate.stats.shrinkage import Posterior
from liftline.stats.arrays import Bools, Floats, Ints

MOST_LISTED = 10_000
"""Beyond this many patterns, a space is sampled and searched in place of listed."""

_SWEEPS = 20
_MOST_SERVED = 60
RESTARTS = 300


@dataclass(frozen=True)
class Split:
    patterns: Ints
    shares: Floats

    @classmethod
    def of(cls, patterns: Ints, weights: Floats) -> Self:
        """Merges repeated patterns, sorts them, and scales the weights to a sum of one."""
        patterns, weights = patterns[weights > 0], weights[weights > 0]
        order = np.lexsort(patterns.T[::-1])
        ordered = patterns[order]
        firsts = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
        return cls(ordered[firsts], np.add.reduceat(weights[order], firsts) / weights.sum())


@dataclass(frozen=True)
class Space:
    """Every combination of the open levels without a forbidden pair, or those of `declared`."""

    open_levels: tuple[Bools, ...]
    forbidden: Forbidden = ()
    declared: Split | None = None

    @classmethod
    def full(cls, levels: tuple[int, ...], forbidden: Forbidden = ()) -> Self:
        return cls(tuple(np.ones(count, dtype=bool) for count in levels), forbidden)

    @property
    def choices(self) -> list[Ints]:
        return [np.flatnonzero(flags) for flags in self.open_levels]

    @property
    def is_listed(self) -> bool:
        return self.declared is not None or prod(map(len, self.choices)) <= MOST_LISTED

    def without(self, factor: int, level: int) -> Self:
        opened = [flags.copy() for flags in self.open_levels]
        opened[factor][level] = False
        return replace(self, open_levels=tuple(opened))

    def allows(self, patterns: Ints) -> Bools:
        allowed = is_allowed(patterns, self.forbidden)
        for factor, flags in enumerate(self.open_levels):
            allowed &= flags[patterns[:, factor]]
        return allowed

    def spread(self, rng: np.random.Generator, count: int) -> tuple[Ints, Floats]:
        """The patterns and their weights before any policy; `count` drawn if not listed."""
        if self.declared is not None:
            patterns, weights = self.declared.patterns, self.declared.shares
        else:
            patterns = self.combinations() if self.is_listed else self._balanced_sample(rng, count)
            weights = np.ones(len(patterns))
        allowed = self.allows(patterns)
        return patterns[allowed], weights[allowed]

    def listing(self) -> Split:
        """An even split over every allowed pattern, however many."""
        patterns = self.combinations()
        return Split.of(patterns, self.allows(patterns).astype(float))

    def combinations(self) -> Ints:
        """Of the open levels, forbidden or not."""
        places = np.indices([len(levels) for levels in self.choices]).reshape(len(self.choices), -1)
        return np.column_stack([c[place] for c, place in zip(self.choices, places, strict=True)])

    def _balanced_sample(self, rng: np.random.Generator, count: int) -> Ints:
        columns = [np.resize(rng.permutation(levels), count) for levels in self.choices]
        return np.column_stack([rng.permutation(column) for column in columns])


def best_listed(basis: Basis, patterns: Ints, coefficients: Floats) -> Ints:
    """For each column of coefficients, the row of the best pattern."""
    return np.asarray(code(basis, patterns).predict(coefficients).argmax(axis=0))


def most_served(sample: PatternSample, space: Space) -> Ints:
    """The allowed patterns with the most users. Climbs from random starts can miss their peak."""
    allowed = np.flatnonzero(space.allows(sample.patterns))
    order = np.argsort(-sample.pattern_users[allowed], kind="stable")
    return sample.patterns[allowed[order[:_MOST_SERVED]]]


def climb(basis: Basis, space: Space, starts: Ints, coefficients: Floats) -> Ints:
    """From each allowed start, under its own column of coefficients, changes one level at a time
    for as long as that raises the rate. The basis has no terms beyond pairs."""
    tables = {
        term: (coefficients[columns].T @ basis.coding(term).T).reshape(-1, *basis.shape(term))
        for term, columns in basis.terms.items()
    }
    patterns = starts.copy()
    for _ in range(_SWEEPS):
        before = patterns.copy()
        for factor in range(len(basis.levels)):
            patterns[:, factor] = _level_values(tables, space, patterns, factor).argmax(axis=1)
        if np.array_equal(before, patterns):
            break
    return patterns


def _level_values(
    tables: dict[tuple[int, ...], Floats], space: Space, patterns: Ints, factor: int
) -> Floats:
    """What each of the factor's levels would add to each pattern; minus infinity if barred."""
    values = np.tile(np.where(space.open_levels[factor], 0.0, -np.inf), (len(patterns), 1))
    each = np.arange(len(patterns))
    for term, table in tables.items():
        if factor in term:
            values += table[each, *(slice(None) if f == factor else patterns[:, f] for f in term)]
    if space.forbidden:
        values[forbidden_counts(patterns, factor, values.shape[1], space.forbidden) > 0] = -np.inf
    return values


def best_pattern(posterior: Posterior, space: Space, rng: np.random.Generator) -> Ints:
    """The pattern with the highest shrunk rate, whether or not it was ever shown."""
    patterns, _ = space.spread(rng, RESTARTS)
    if not space.is_listed:
        patterns = np.vstack([patterns, most_served(posterior.likelihood.sample, space)])
        coefficients = np.tile(posterior.coefficients[:, None], len(patterns))
        patterns = climb(posterior.likelihood.basis, space, patterns, coefficients)
    return np.asarray(patterns[posterior.rates(patterns).argmax()])
