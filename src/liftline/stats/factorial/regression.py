"""Unshrunk least squares, corrected for delay, that knows what its patterns cannot separate.

Each band of lags is regressed on the users who are old enough for it, and the bands are added.
That is what lag weights do for one variant, so no creative borrows another's delays.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from liftline.stats.arrays import Floats, Ints
from liftline.stats.factorial.basis import Basis
from liftline.stats.factorial.normal_equations import Coded, NormalEquations, code
from liftline.stats.factorial.sample import Sample, tally

LARGE_MODEL = 600
"""With more coefficients, lags form two bands and all users share one variance."""
_MANY_CELLS = 50_000
_RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Regression:
    """Only products of `coefficients` with rows that are orthogonal to `unknown` have meaning."""

    basis: Basis
    coefficients: Floats
    unknown: Floats
    """Orthonormal columns: the directions in which the data say nothing."""
    unknown_when_matured: Floats
    """The part of `unknown` that waiting will not mend."""
    pooled: dict[tuple[int, ...], Floats]
    """By term, the covariance if all patterns vary alike. Zero if no spread can be measured."""
    robust: dict[tuple[int, ...], Floats]
    """By term, the covariance from each pattern's own residuals."""
    variance_per_converter: float
    """A pooled variance v belongs to a mean of about this ÷ v converters."""


@dataclass(frozen=True)
class _Band:
    outcome: Floats
    """By converter."""
    users: Floats
    """By cell; zero where they are too young."""


def regress(sample: Sample, basis: Basis) -> Regression:
    coded = code(basis, sample.patterns)
    large = basis.size > LARGE_MODEL
    bands = _bands(sample, 2 if large else 4 if len(sample.users) > _MANY_CELLS else 16)
    terms = {term: columns for term, columns in basis.terms.items() if len(term) <= 2}
    coefficients, spread = np.zeros(basis.size), 0.0
    pooled = {term: np.zeros((c.stop - c.start,) * 2) for term, c in terms.items()}
    robust = {term: block.copy() for term, block in pooled.items()}
    overlap, unknowns = _overlap(sample, bands), []
    for band in bands:
        equations = NormalEquations.of(sample, coded, band.users, sample.by_cell(band.outcome))
        root, unknown = _inverse_root(equations.gram, band.users.sum())
        unknowns.append(unknown)
        own = root @ (equations.moments @ root)
        errors = _squared_errors(
            sample, band, equations, equations.fitted(sample, coded, own), root
        )
        variance = errors.sum() / band.users.sum()
        coefficients += own
        spread += variance
        middle = None if large else root.T @ _meat(sample, coded, equations, errors) @ root
        for term, columns in terms.items():
            block = overlap * variance * (root[columns] @ root[columns].T)
            pooled[term] += block
            robust[term] += (
                block if middle is None else overlap * root[columns] @ middle @ root[columns].T
            )
    # The last band has the fewest users, so what it leaves unknown includes the others'.
    per_converter = spread * sample.converter_share
    return Regression(basis, coefficients, unknowns[-1], unknowns[0], pooled, robust, per_converter)


def _bands(sample: Sample, most: int) -> list[_Band]:
    """One band for each age of user, merged where lags are long if there are too many."""
    ends: Ints = np.flatnonzero(np.bincount(sample.age))
    if len(ends) > most:
        later = np.geomspace(1, len(ends), most).round().astype(np.int64) - 1
        ends = ends[np.unique(later)]
    lag, bands = sample.outcomes.lag, []
    for before, last in pairwise([-1, *ends]):
        old_enough = sample.age >= last
        outcome = sample.outcomes.totals((before < lag) & (lag <= last))
        bands.append(_Band(outcome * old_enough[sample.outcomes.cell], sample.users * old_enough))
    return bands


def _overlap(sample: Sample, bands: list[_Band]) -> float:
    """The variance of the bands' sum over the sum of their variances.

    It is below one for first conversions, which exclude each other, and above for repeat buyers.
    """
    count = sample.outcomes.count
    shares = np.array([band.outcome / band.users.sum() for band in bands])
    users, means = np.array([band.users.sum() for band in bands]), shares @ count
    covariance = (shares * count) @ shares.T - np.outer(means, means) / np.maximum.outer(
        users, users
    )
    apart = np.trace(covariance)
    return max(float(covariance.sum() / apart), 0.0) if apart > 0 else 1.0


def _inverse_root(gram: Floats, scale: float) -> tuple[Floats, Floats]:
    """R such that R R′ is a generalised inverse, and the null space, by pivoted Cholesky."""
    size, tolerance = len(gram), _RANK_TOLERANCE * scale / max(len(gram), 100)
    if np.diag(gram).max() <= tolerance:
        return np.zeros((size, 0)), np.eye(size)
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, tol=tolerance)
    inverse = np.triu(lapack.dtrtri(factor[:rank, :rank])[0])
    root, null = np.zeros((size, rank)), np.zeros((size, size - rank))
    root[pivots[:rank] - 1] = inverse
    null[pivots - 1] = np.vstack([-inverse @ factor[:rank, rank:], np.eye(size - rank)])
    return root, np.linalg.qr(null)[0]


def _squared_errors(
    sample: Sample, band: _Band, equations: NormalEquations, fitted: Floats, root: Floats
) -> Floats:
    """By cell, scaled up for the degrees of freedom that the fit has used."""
    users = band.users.sum()
    freedom = users - root.shape[1] - np.count_nonzero(equations.strata.weight)
    errors = sample.squared_errors(band.outcome, fitted) * (band.users > 0)
    # What is left of a perfect fit is rounding, not spread.
    if freedom <= 0 or errors.sum() <= 1e-20 * (sample.outcomes.count @ band.outcome**2):
        return np.zeros_like(errors)
    return np.asarray(errors * users / freedom)


def _meat(sample: Sample, coded: Coded, equations: NormalEquations, errors: Floats) -> Floats:
    """The sandwich's filling: squared errors times the outer products of centred rows."""
    centre = equations.strata.mean_row
    cross = coded.group_sums(sample.pattern, sample.stratum, errors, sample.strata).T @ centre
    totals = tally(sample.stratum, errors, sample.strata)
    return coded.gram(sample.by_pattern(errors)) - cross - cross.T + (centre.T * totals) @ centre
