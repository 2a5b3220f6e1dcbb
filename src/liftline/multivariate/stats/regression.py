"""Unshrunk least squares, corrected for delay, that knows what its patterns cannot separate.

Each band of lags is regressed on the users who are old enough for it, and the bands are added.
That is what lag weights do for one variant, so no creative borrows another's delays.
"""

from dataclasses import dataclass

import numpy as np

from liftline.multivariate.stats.basis import Basis, Term
from liftline.multivariate.stats.likelihood import Likelihood
from liftline.multivariate.stats.normal_equations import Coded, NormalEquations, code
from liftline.multivariate.stats.sample import PatternSample, cross_tally, squared_errors, tally
from liftline.stats.arrays import Floats, Ints

LARGE_MODEL = 600
"""With more coefficients, a fit for each band of lags would take too long."""
_MANY_CELLS = 50_000


@dataclass(frozen=True)
class Regression:
    """The bands' solutions, added up."""

    basis: Basis
    coefficients: Floats
    unknown: Floats
    unknown_when_matured: Floats
    """The part of `unknown` that waiting will not mend."""
    pooled: dict[Term, Floats]
    """By term, the covariance if all patterns vary alike. Zero if no spread can be measured."""
    robust: dict[Term, Floats]
    """By term, the covariance from each pattern's own residuals."""
    variance_per_converter: float
    """A pooled variance v belongs to a mean of about this ÷ v converters."""


@dataclass(frozen=True)
class _Band:
    """By cell; zero where the users are too young."""

    users: Floats
    totals: Floats
    squares: Floats


def regress(sample: PatternSample, basis: Basis) -> Regression:
    coded = code(basis, sample.patterns)
    is_large = basis.size > LARGE_MODEL or len(sample.users) > _MANY_CELLS
    bands, products = _bands(sample, 3 if is_large else 16)
    terms = {term: columns for term, columns in basis.terms.items() if len(term) <= 2}
    coefficients, spread, unknowns = np.zeros(basis.size), 0.0, []
    pooled = {term: np.zeros((c.stop - c.start,) * 2) for term, c in terms.items()}
    robust = {term: block.copy() for term, block in pooled.items()}
    overlap = _overlap(bands, products)
    for band in bands:
        equations = NormalEquations.of(sample, coded, band.users, band.totals)
        solution = equations.solution
        errors = _squared_errors(sample, coded, band, equations)
        variance = errors.sum() / band.users.sum()
        coefficients += solution.coefficients
        spread += variance
        unknowns.append(solution.unknown)
        middle = solution.root.T @ _meat(sample, coded, equations, errors) @ solution.root
        for term, columns in terms.items():
            root = solution.root[columns]
            pooled[term] += overlap * variance * (root @ root.T)
            robust[term] += overlap * root @ middle @ root.T
    # The last band has the fewest users, so what it leaves unknown includes the others'.
    per_converter = spread * sample.converter_share
    return Regression(basis, coefficients, unknowns[-1], unknowns[0], pooled, robust, per_converter)


def regress_once(likelihood: Likelihood) -> Regression:
    """For a large model: one fit, in which young users count by their levels' delay curves."""
    solution, basis = likelihood.equations.solution, likelihood.basis
    blocks = {term: solution.root[c] @ solution.root[c].T for term, c in basis.terms.items()}
    unknown = solution.unknown
    return Regression(basis, solution.coefficients, unknown, unknown, blocks, blocks, 0)


def _bands(sample: PatternSample, most: int) -> tuple[list[_Band], Floats]:
    """One band for each age of user, merged where lags are long if there are too many.

    With them comes, for each pair of bands, the sum of the users' products.
    """
    ends: Ints = np.flatnonzero(np.bincount(sample.age))
    if len(ends) > most:
        later = np.geomspace(1, len(ends), most).round().astype(np.int64) - 1
        ends = ends[np.unique(later)]
    sums, products = sample.outcomes.sums, sample.outcomes.products
    old_enough = sample.age >= ends[:, None]
    band_of = np.searchsorted(ends, np.arange(sample.horizon + 1))
    band, other = band_of[products.lag], band_of[products.other_lag]
    totals = cross_tally(band_of[sums.lag], sums.cell, sums.total, old_enough.shape)
    squares = cross_tally(band, products.cell, products.total * (band == other), old_enough.shape)
    counted = products.total * old_enough[np.maximum(band, other), products.cell]
    bands = map(_Band, sample.users * old_enough, totals * old_enough, squares * old_enough)
    return list(bands), cross_tally(band, other, counted, (len(ends), len(ends)))


def _overlap(bands: list[_Band], products: Floats) -> float:
    """The variance of the bands' sum over the sum of their variances.

    It is below one for first conversions, which exclude each other, and above for repeat buyers.
    """
    users = np.array([band.users.sum() for band in bands])
    means = np.array([band.totals.sum() for band in bands]) / users
    expected = np.outer(means, means) / np.maximum.outer(users, users)
    covariance = products / np.outer(users, users) - expected
    apart = np.trace(covariance)
    return max(float(covariance.sum() / apart), 0.0) if apart > 0 else 1.0


def _squared_errors(
    sample: PatternSample, coded: Coded, band: _Band, equations: NormalEquations
) -> Floats:
    """By cell, scaled up for the degrees of freedom that the fit has used."""
    users = band.users.sum()
    fitted = equations.fitted(sample, coded, equations.solution.coefficients)
    freedom = users - equations.solution.root.shape[1] - np.count_nonzero(equations.strata.weight)
    errors = squared_errors(band.users, band.totals, band.squares, fitted)
    # What is left of a perfect fit is rounding, not spread.
    if freedom <= 0 or errors.sum() <= 1e-20 * band.squares.sum():
        return np.zeros_like(errors)
    return np.asarray(errors * users / freedom)


def _meat(
    sample: PatternSample, coded: Coded, equations: NormalEquations, errors: Floats
) -> Floats:
    """The sandwich's filling: squared errors times the outer products of centred rows."""
    centre = equations.strata.mean_row
    cross = coded.group_sums(sample.pattern, sample.stratum, errors, sample.strata).T @ centre
    totals = tally(sample.stratum, errors, sample.strata)
    return coded.gram(sample.by_pattern(errors)) - cross - cross.T + (centre.T * totals) @ centre
