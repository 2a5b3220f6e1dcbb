"""How well each model predicts a user whom it has not seen."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from liftline.stats.arrays import Floats, divide
from liftline.stats.factorial.evidence import Evidence
from liftline.stats.factorial.sample import tally
from liftline.stats.factorial.shrinkage import Posterior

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
    evidence = posterior.evidence
    sample = evidence.sample
    flat = evidence.equations.stratum_mean[sample.stratum]
    fits = [_fit("no_effects", evidence, flat, 0), _least_squares("main_effects", evidence, 1)]
    if evidence.basis.order > 1:
        fits.append(_least_squares("interactions", evidence, 2))
    fitted = evidence.equations.fitted(sample, evidence.coded, posterior.coefficients)
    parameters = np.sum(1 - posterior.variances / posterior.prior_variance)
    return [*fits, _raw_patterns(evidence), _fit("shrunk", evidence, fitted, parameters)]


def _least_squares(model: Model, evidence: Evidence, order: int) -> Fit:
    equations, size = evidence.equations, evidence.basis.size
    used = int((evidence.basis.orders <= order).sum())
    if used < size:
        equations = replace(
            equations, gram=equations.gram[:used, :used], moments=equations.moments[:used]
        )
    coefficients = np.pad(equations.solution.coefficients, (0, size - used))
    fitted = evidence.equations.fitted(evidence.sample, evidence.coded, coefficients)
    return _fit(model, evidence, fitted, equations.solution.root.shape[1])


def _fit(model: Model, evidence: Evidence, fitted: Floats, parameters: float) -> Fit:
    users = evidence.sample.users.sum()
    left = users - parameters - evidence.sample.strata
    error = _errors(evidence, fitted).sum() * users / left**2 if left > 0.5 else np.nan
    return Fit(model, float(parameters), float(error))


def _raw_patterns(evidence: Evidence) -> Fit:
    """A user is predicted by the pattern's other users or, if there are none, by the stratum."""
    sample = evidence.sample
    exposure = sample.users * evidence.seen
    means = divide(sample.totals, exposure, 0)
    base, effect = evidence.equations.stratum_mean[sample.stratum], np.zeros(len(exposure))
    alone = (sample.pattern_users <= 1)[sample.pattern]
    for _ in range(1 if sample.strata == 1 else 3):
        sums = sample.by_pattern(exposure * (means - base))
        effect = divide(sums, sample.by_pattern(exposure), 0)[sample.pattern] * ~alone
        sums = tally(sample.stratum, exposure * (means - effect), sample.strata)
        base = divide(sums, tally(sample.stratum, exposure, sample.strata), 0)[sample.stratum]
    kept = np.where(alone, 1, 1 - 1 / sample.pattern_users[sample.pattern])
    kept *= 1 - (sample.strata - 1) / sample.users.sum()
    error = (_errors(evidence, base + effect) / kept**2).sum() / sample.users.sum()
    return Fit("raw_patterns", len(sample.patterns) - 1, float(error))


def _errors(evidence: Evidence, fitted: Floats) -> Floats:
    sample = evidence.sample
    return sample.squared_errors(sample.outcomes.totals(), fitted * evidence.seen)
