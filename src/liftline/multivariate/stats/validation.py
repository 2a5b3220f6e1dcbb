"""How well each model predicts a user whom it has not seen."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from liftline.multivariate.stats.likelihood import Likelihood
from liftline.multivariate.stats.sample import tally
from liftline.multivariate.stats.shrinkage import Posterior
from liftline.stats.arrays import Floats, divide

Model = Literal["no_effects", "main_effects", "interactions", "raw_patterns", "shrunk"]


@dataclass(frozen=True)
class Fit:
    model: Model
    parameters: float
    """The effective number, beside the strata's means."""
    error: float
    """The mean squared error for a user who is left out; NaN if there are too few users."""


def cross_validate(posterior: Posterior) -> list[Fit]:
    """Leave-one-user-out errors in closed form, so that there are no folds and no refits.

    The regressions use each user's average leverage (generalised cross-validation), which is
    exact in a balanced test.
    """
    likelihood = posterior.likelihood
    sample = likelihood.sample
    flat = likelihood.equations.stratum_mean[sample.stratum]
    fits = [_fit("no_effects", likelihood, flat, 0), _least_squares("main_effects", likelihood, 1)]
    if likelihood.basis.order > 1:
        fits.append(_least_squares("interactions", likelihood, 2))
    fitted = likelihood.equations.fitted(sample, likelihood.coded, posterior.coefficients)
    parameters = np.sum(1 - posterior.variances / posterior.prior_variance)
    return [*fits, _raw_patterns(likelihood), _fit("shrunk", likelihood, fitted, parameters)]


def _least_squares(model: Model, likelihood: Likelihood, order: int) -> Fit:
    equations, size = likelihood.equations, likelihood.basis.size
    used = int((likelihood.basis.orders <= order).sum())
    if used < size:
        equations = replace(
            equations, gram=equations.gram[:used, :used], moments=equations.moments[:used]
        )
    coefficients = np.pad(equations.solution.coefficients, (0, size - used))
    fitted = likelihood.equations.fitted(likelihood.sample, likelihood.coded, coefficients)
    return _fit(model, likelihood, fitted, equations.solution.root.shape[1])


def _fit(model: Model, likelihood: Likelihood, fitted: Floats, parameters: float) -> Fit:
    users = likelihood.sample.users.sum()
    left = users - parameters - likelihood.sample.strata
    error = _errors(likelihood, fitted).sum() * users / left**2 if left > 0.5 else np.nan
    return Fit(model, float(parameters), float(error))


def _raw_patterns(likelihood: Likelihood) -> Fit:
    """A user is predicted by the pattern's other users or, if there are none, by the stratum."""
    sample = likelihood.sample
    exposure = sample.users * likelihood.seen
    means = divide(sample.totals, exposure, 0)
    base, effect = likelihood.equations.stratum_mean[sample.stratum], np.zeros(len(exposure))
    alone = (sample.pattern_users <= 1)[sample.pattern]
    for _ in range(1 if sample.strata == 1 else 3):
        sums = sample.by_pattern(exposure * (means - base))
        effect = divide(sums, sample.by_pattern(exposure), 0)[sample.pattern] * ~alone
        sums = tally(sample.stratum, exposure * (means - effect), sample.strata)
        base = divide(sums, tally(sample.stratum, exposure, sample.strata), 0)[sample.stratum]
    kept = np.where(alone, 1, 1 - 1 / sample.pattern_users[sample.pattern])
    kept *= 1 - (sample.strata - 1) / sample.users.sum()
    error = (_errors(likelihood, base + effect) / kept**2).sum() / sample.users.sum()
    return Fit("raw_patterns", len(sample.patterns) - 1, float(error))


def _errors(likelihood: Likelihood, fitted: Floats) -> Floats:
    return likelihood.sample.squared_errors(fitted * likelihood.seen)
