"""A sample reduced to Gaussian evidence on a basis's coefficients."""

from dataclasses import dataclass

import numpy as np

from liftline.multivariate.stats.basis import Basis
from liftline.multivariate.stats.maturity import maturity
from liftline.multivariate.stats.normal_equations import Coded, NormalEquations, code
from liftline.multivariate.stats.sample import PatternSample
from liftline.stats.arrays import Floats

_PRIOR_CONVERTERS = 200
"""A pattern's own variance counts once it has this many converters. Any sooner, and unlucky
patterns would look precise."""
_FEWEST_REPEATS = 30


@dataclass(frozen=True)
class Likelihood:
    sample: PatternSample
    basis: Basis
    coded: Coded
    seen: Floats
    """By cell: the share of the final outcome that it has had time to show."""
    precision: Floats
    """By cell: one over the variance of its delay-corrected mean."""
    noise: float
    """The standard deviation of one user's outcome."""
    equations: NormalEquations

    @property
    def mean(self) -> float:
        return float(np.average(self.equations.stratum_mean, weights=self.equations.strata.weight))

    @property
    def mean_row(self) -> Floats:
        strata = self.equations.strata
        return np.asarray(strata.weight @ strata.mean_row / strata.weight.sum())


def weigh(sample: PatternSample, basis: Basis) -> Likelihood | None:
    """None until outcomes vary, as before the first conversion."""
    if not sample.outcomes.converters or not basis.size:
        return None
    grown = maturity(sample)
    exposure = sample.users * grown.seen
    variances = _variances(sample, sample.by_pattern(exposure))
    if variances is None:
        return None
    pooled, by_pattern = variances
    weight = grown.trust / by_pattern[sample.pattern]
    coded = code(basis, sample.patterns)
    equations = NormalEquations.of(sample, coded, weight * exposure, weight * sample.totals)
    return Likelihood(sample, basis, coded, grown.seen, weight * exposure, pooled**0.5, equations)


def _variances(sample: PatternSample, exposure: Floats) -> tuple[float, Floats] | None:
    """The variance of a matured user's outcome: pooled, and for each pattern."""
    users, totals = sample.pattern_users, sample.by_pattern(sample.totals)
    means, overall = totals / users, totals.sum() / users.sum()
    within = sample.by_pattern(sample.squared_errors(means[sample.pattern]))
    total = (within.sum() + users @ (means - overall) ** 2) / exposure.sum()
    if total <= 1e-12 * overall**2:
        return None
    repeats = exposure * (1 - 1 / users)
    pooled = within.sum() / repeats.sum() if repeats.sum() >= _FEWEST_REPEATS else total
    pooled = max(pooled, 1e-6 * total)
    prior_users = _PRIOR_CONVERTERS / sample.converter_share
    return float(pooled), (within + prior_users * pooled) / (repeats + prior_users)
