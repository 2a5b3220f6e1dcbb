"""Weighted least squares from sums over patterns, with a free mean for each stratum."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import prod
from typing import Protocol

import numpy as np

from liftline.stats.arrays import Floats, Ints
from liftline.stats.factorial.basis import MOST_DENSE, Basis, Term
from liftline.stats.factorial.sample import Sample, cross_tally, tally


class Coded(Protocol):
    """Products with Z, the basis's rows for some patterns, which may be too large to hold."""

    def gram(self, weights: Floats) -> Floats:
        """Z′ diag(weights) Z."""

    def group_sums(self, pattern: Ints, group: Ints, values: Floats, groups: int) -> Floats:
        """For each group, the sum of its entries' values times their patterns' rows."""

    def predict(self, coefficients: Floats) -> Floats:
        """Z times a vector, or times each column of a matrix."""


def code(basis: Basis, patterns: Ints) -> Coded:
    if basis.separate:
        return _Separate(patterns[:, 0], basis.size)
    if len(patterns) * basis.size <= MOST_DENSE:
        return _Written(basis.rows(patterns))
    return _Tabulated(basis, patterns)


@dataclass(frozen=True)
class _Separate:
    level: Ints
    levels: int

    def gram(self, weights: Floats) -> Floats:
        return np.diag(tally(self.level, weights, self.levels))

    def group_sums(self, pattern: Ints, group: Ints, values: Floats, groups: int) -> Floats:
        return cross_tally(group, self.level[pattern], values, (groups, self.levels))

    def predict(self, coefficients: Floats) -> Floats:
        return coefficients.T.take(self.level, axis=-1).T


@dataclass(frozen=True)
class _Written:
    rows: Floats

    def gram(self, weights: Floats) -> Floats:
        scaled = self.rows * np.sqrt(weights)[:, None]
        return scaled.T @ scaled

    def group_sums(self, pattern: Ints, group: Ints, values: Floats, groups: int) -> Floats:
        return cross_tally(group, pattern, values, (groups, len(self.rows))) @ self.rows

    def predict(self, coefficients: Floats) -> Floats:
        return self.rows @ coefficients


class _Tabulated:
    """Works from cross-tabulations of a few factors at a time, in time linear in the patterns."""

    def __init__(self, basis: Basis, patterns: Ints) -> None:
        self._basis = basis
        self._patterns = np.asfortranarray(patterns)
        self._index = {term: basis.combination(term, self._patterns) for term in basis.terms}

    def gram(self, weights: Floats) -> Floats:
        basis = self._basis
        gram = np.empty((basis.size, basis.size))
        margins: dict[Term, Floats] = {}
        # Higher orders come first, so that the lower can be summed out of their tables.
        for right, left in combinations_with_replacement(reversed(basis.terms), 2):
            factors = tuple(sorted({*left, *right}))
            counts = np.zeros(basis.shape(left + right))
            margin = self._margin(factors, weights, margins)
            np.einsum(counts, left + right, factors)[...] = margin
            table = counts.reshape(prod(basis.shape(left)), -1)
            block = basis.coding(left).T @ table @ basis.coding(right)
            gram[basis.terms[left], basis.terms[right]] = block
            gram[basis.terms[right], basis.terms[left]] = block.T
        return gram

    def _margin(self, factors: Term, weights: Floats, known: dict[Term, Floats]) -> Floats:
        if factors in known:
            return known[factors]
        wider = next((term for term in known if set(factors) < set(term)), None)
        if wider:
            return np.asarray(np.einsum(known[wider], wider, factors))
        shape = self._basis.shape(factors)
        index = self._basis.combination(factors, self._patterns)
        known[factors] = tally(index, weights, prod(shape)).reshape(shape)
        return known[factors]

    def group_sums(self, pattern: Ints, group: Ints, values: Floats, groups: int) -> Floats:
        blocks = []
        for term, index in self._index.items():
            coding = self._basis.coding(term)
            blocks.append(
                cross_tally(group, index[pattern], values, (groups, len(coding))) @ coding
            )
        return np.hstack(blocks)

    def predict(self, coefficients: Floats) -> Floats:
        predicted = np.zeros((len(self._patterns), *coefficients.shape[1:]))
        for term, columns in self._basis.terms.items():
            predicted += (self._basis.coding(term) @ coefficients[columns])[self._index[term]]
        return predicted


@dataclass(frozen=True)
class Strata:
    """Each stratum's total weight and weighted mean row. Comparisons are centred on these."""

    weight: Floats
    mean_row: Floats


@dataclass(frozen=True)
class NormalEquations:
    """gram × coefficients = moments, after the strata's means are taken out."""

    gram: Floats
    moments: Floats
    strata: Strata
    stratum_mean: Floats

    @classmethod
    def of(cls, sample: Sample, coded: Coded, weights: Floats, sums: Floats) -> "NormalEquations":
        """From each cell's weight and its weighted sum of outcomes."""
        weight = tally(sample.stratum, weights, sample.strata)
        divisor = np.where(weight > 0, weight, 1)
        row_sums = coded.group_sums(sample.pattern, sample.stratum, weights, sample.strata)
        mean_row = row_sums / divisor[:, None]
        gram = coded.gram(sample.by_pattern(weights))
        gram -= row_sums.T @ mean_row
        mean = tally(sample.stratum, sums, sample.strata) / divisor
        centred = sums - weights * mean[sample.stratum]
        moments = coded.group_sums(sample.pattern, np.zeros_like(sample.stratum), centred, 1)[0]
        return cls(gram, moments, Strata(weight, mean_row), mean)

    def fitted(self, sample: Sample, coded: Coded, coefficients: Floats) -> Floats:
        """Each cell's expected outcome."""
        base = self.stratum_mean - self.strata.mean_row @ coefficients
        return np.asarray(base[sample.stratum] + coded.predict(coefficients)[sample.pattern])
