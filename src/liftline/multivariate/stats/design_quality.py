"""How well a set of patterns separates the factors of a multivariate test.

Patterns are rows of level numbers, one column a factor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import helmert

from liftline.multivariate.stats.basis import Term
from liftline.stats.arrays import Floats

Patterns = NDArray[np.integer]

_ROUNDING = 1e-8
_MOST_ALIASING_COLUMNS = 2_500
_MOST_ALIASING_CELLS = 2_000_000


@dataclass(frozen=True)
class Alias:
    term: Term
    other: Term
    overlap: float
    """The share of the term with fewer contrasts that the other can mimic; 1 is all of it."""


@dataclass(frozen=True)
class Quality:
    balanced: bool
    """Each factor's levels appear equally often."""
    orthogonal: bool
    """Each two factors' pairs of levels appear equally often."""
    confounded: tuple[int, ...]
    """The factors whose main effects cannot be told from others'."""
    efficiency: float
    """D-efficiency for main effects: 1 for the full factorial, 0 if any are confounded."""
    variance: float | None
    """Of the least precise level against its control, times users, for unit noise."""


@cache
def contrasts(levels: int) -> Floats:
    """A row a level; the columns have mean 0 and mean square 1, and are uncorrelated."""
    return np.asarray(helmert(levels).T * np.sqrt(levels))


def main_effect_columns(levels: Sequence[int], patterns: Patterns) -> Floats:
    blocks = [contrasts(size)[patterns[:, factor]] for factor, size in enumerate(levels)]
    return np.column_stack([np.ones(len(patterns)), *blocks])


def assess(levels: Sequence[int], patterns: Patterns) -> Quality:
    """Judges the patterns for a model of main effects, when each gets the same traffic."""
    information = _information(levels, patterns)
    values, vectors = np.linalg.eigh(information)
    owners = np.repeat(np.arange(len(levels)), np.subtract(levels, 1))
    unseen = np.abs(vectors[1:, values < _ROUNDING]).sum(axis=1) > np.sqrt(_ROUNDING)
    confounded = tuple(np.unique(owners[unseen]).tolist())
    return Quality(
        balanced=bool(np.allclose(information[0, 1:], 0)),
        orthogonal=bool(np.allclose(values, 1)),
        confounded=confounded,
        efficiency=0.0 if confounded else min(1.0, float(np.exp(np.log(values).mean()))),
        variance=None if confounded else _worst_variance(levels, information, owners),
    )


def _information(levels: Sequence[int], patterns: Patterns) -> Floats:
    chunks = np.array_split(patterns, len(patterns) // 20_000 + 1)
    columns = (main_effect_columns(levels, chunk) for chunk in chunks)
    return np.asarray(sum(block.T @ block for block in columns) / len(patterns))


def _worst_variance(
    levels: Sequence[int], information: Floats, owners: NDArray[np.integer]
) -> float:
    covariance = np.linalg.inv(information)[1:, 1:]
    worst = 0.0
    for factor, size in enumerate(levels):
        steps = contrasts(size)[1:] - contrasts(size)[0]
        block = covariance[np.ix_(owners == factor, owners == factor)]
        worst = max(worst, float(((steps @ block) * steps).sum(axis=1).max()))
    return worst


def aberration(levels: Sequence[int], patterns: Patterns) -> tuple[float, ...]:
    """How much effects of one to four factors leak into the mean; smaller is better, in order.

    These are the generalised word lengths: the first is 0 if the patterns are balanced, the
    second if they are orthogonal, the third if main effects are clear of interactions.
    """
    sums = np.zeros((5, len(patterns), len(patterns)))
    sums[0] = 1
    for size, column in zip(levels, patterns.T, strict=True):
        sums[1:] += sums[:-1] * (size * (column[:, None] == column) - 1)
    return tuple(sums[1:].mean(axis=(1, 2)).round(8).tolist())


def aliases(levels: Sequence[int], patterns: Patterns) -> tuple[Alias, ...] | None:
    """Overlaps among main effects and two-factor interactions; None if too large to list."""
    factors = range(len(levels))
    terms: list[Term] = [*combinations(factors, 1), *combinations(factors, 2)]
    width = comb(sum(levels) - len(levels) + 1, 2)
    if width > _MOST_ALIASING_COLUMNS or width * len(patterns) > _MOST_ALIASING_CELLS:
        return None
    bases = {term: _basis(levels, patterns, term) for term in terms}
    terms = [term for term in terms if bases[term].size]
    if not terms:
        return ()
    ranks = np.array([bases[term].shape[1] for term in terms])
    starts = np.cumsum(ranks) - ranks
    stacked = np.hstack([bases[term] for term in terms])
    shared = np.add.reduceat(np.add.reduceat((stacked.T @ stacked) ** 2, starts), starts, axis=1)
    overlap = np.triu(shared / np.minimum.outer(ranks, ranks), 1).round(8)
    return tuple(
        Alias(terms[a], terms[b], float(overlap[a, b]))
        for a, b in np.argwhere(overlap > 0)
        if not set(terms[a]) < set(terms[b])
    )


def _basis(levels: Sequence[int], patterns: Patterns, term: Term) -> Floats:
    """Orthonormal columns that span the ways in which a term varies over the patterns."""
    columns = np.ones((len(patterns), 1))
    for factor in term:
        coded = contrasts(levels[factor])[patterns[:, factor]]
        columns = (columns[:, :, None] * coded[:, None, :]).reshape(len(patterns), -1)
    vectors, values, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return np.asarray(vectors[:, values > np.sqrt(_ROUNDING)])
