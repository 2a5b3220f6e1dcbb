"""Main effects and two-factor interactions, unshrunk, with intervals and tests."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
from scipy.special import chdtrc

from liftline.multivariate.stats.basis import Basis, Term, pairs_fit
from liftline.multivariate.stats.likelihood import Likelihood, weigh
from liftline.multivariate.stats.regression import LARGE_MODEL, Regression, regress, regress_once
from liftline.multivariate.stats.sample import PatternSample
from liftline.multivariate.stats.space import Space
from liftline.stats.arrays import Bools, Floats, Ints, divide

_MOST_CELL_MEANS = 512
_USERS_FOR_A_CELL_MEAN = 10
_PRIOR_CONVERTERS = 2
"""How many converters' worth of the pooled variance guard a level that has next to none."""
_ZERO = 1e-7


@dataclass(frozen=True)
class Estimates:
    """One entry for each combination of a term's shown levels; NaN where there is no figure."""

    value: Floats
    error: Floats


@dataclass(frozen=True)
class TermEffects:
    levels: list[Ints]
    """The shown levels of each of its factors. Entries run through their combinations in order."""
    vs_control: Estimates
    """Against the first level; for a pair, the difference of such differences."""
    vs_mean: Estimates
    p_value: float
    """Of the term as a whole, as far as it can be estimated."""
    confounded_with: tuple[Term, ...]
    """The terms that the patterns cannot separate from this one."""
    awaits_maturity: bool
    """Any figure that is missing will come as the users already enrolled mature."""
    aliased_with: tuple[Term, ...] = ()
    """For a main effect: the interactions that its figure has to assume to be absent."""


@dataclass(frozen=True)
class Effects:
    terms: dict[Term, TermEffects]
    """Those whose factors each showed at least two levels."""
    from_cell_means: bool
    """Every pattern weighs the same; otherwise the figures are regression coefficients."""


def estimate_effects(
    sample: PatternSample, *, interactions: bool = True, likelihood: Likelihood | None = None
) -> Effects:
    """A level is left out until it has users as old as the test's first.

    `likelihood` spares a large model the work of weighing the same sample again.
    """
    ready = [users > 0 for users in sample.oldest_by_level]
    shown = [np.flatnonzero(flags) for flags in ready]
    levels = tuple(map(len, shown))
    if max(levels) < 2:
        return Effects({}, False)
    if levels != sample.levels:
        sample = sample.only(Space(tuple(ready)).allows(sample.patterns))
        places = [np.searchsorted(seen, sample.patterns[:, f]) for f, seen in enumerate(shown)]
        sample = sample.relabelled(levels, np.column_stack(places))
    if _fills_every_cell(sample):
        full = regress(sample, Basis(levels, len(levels)))
        if not full.unknown.size:
            wanted = [term for term in full.pooled if interactions or len(term) == 1]
            return Effects({term: _describe(full, term, shown) for term in wanted}, True)
    mains = regress(sample, Basis(levels, 1))
    found = {term: _describe(mains, term, shown) for term in mains.pooled}
    if interactions and pairs_fit(levels):
        pairs = _regress_pairs(sample, likelihood)
        for term in pairs.pooled:
            if len(term) == 2:
                found[term] = _describe(pairs, term, shown)
            else:
                aliases = tuple(other for other in _partners(pairs, term) if len(other) == 2)
                found[term] = replace(found[term], aliased_with=aliases)
    return Effects(found, False)


def _regress_pairs(sample: PatternSample, likelihood: Likelihood | None) -> Regression:
    basis = Basis(sample.levels, 2)
    if basis.size <= LARGE_MODEL:
        return regress(sample, basis)
    if likelihood is None or likelihood.sample is not sample or likelihood.basis != basis:
        likelihood = weigh(sample, basis)
    return regress_once(likelihood) if likelihood else regress(sample, basis)


def _fills_every_cell(sample: PatternSample) -> bool:
    complete = len(sample.patterns) == prod(sample.levels) <= _MOST_CELL_MEANS
    return complete and bool(sample.oldest_users.min() >= _USERS_FOR_A_CELL_MEAN)


def _describe(fit: Regression, term: Term, shown: list[Ints]) -> TermEffects:
    coding = fit.basis.coding(term)
    differences = coding.reshape(*fit.basis.shape(term), -1)
    for axis in range(len(term)):
        differences = differences - differences.take([0], axis)
    vs_control = _estimate(fit, term, differences.reshape(coding.shape))
    if any(shown[factor][0] != 0 for factor in term):
        vs_control = Estimates(vs_control.value * np.nan, vs_control.error * np.nan)
    return TermEffects(
        levels=[shown[factor] for factor in term],
        vs_control=vs_control,
        vs_mean=_estimate(fit, term, coding),
        p_value=_test(fit, term),
        confounded_with=_partners(fit, term),
        awaits_maturity=not _touches(fit.unknown_when_matured[fit.basis.terms[term]]),
    )


def _estimate(fit: Regression, term: Term, rows: Floats) -> Estimates:
    columns = fit.basis.terms[term]
    pooled, robust = (((rows @ c[term]) * rows).sum(axis=1) for c in (fit.pooled, fit.robust))
    variance = robust + _pooling(fit, pooled) * (pooled - robust)
    known: Bools = np.abs(rows @ fit.unknown[columns]).max(axis=1, initial=0) < _ZERO
    return Estimates(
        np.where(known, rows @ fit.coefficients[columns], np.nan),
        np.sqrt(np.where(known & (variance > 0), variance, np.nan)),
    )


def _pooling(fit: Regression, pooled: Floats) -> Floats:
    """The weight of the pooled variance, which fades as the converters behind a figure grow."""
    prior = _PRIOR_CONVERTERS * pooled
    return divide(prior, prior + fit.variance_per_converter, 1)


def _test(fit: Regression, term: Term) -> float:
    """Wald's chi-squared test on the part of the term that can be estimated."""
    columns = fit.basis.terms[term]
    unknown = fit.unknown[columns]
    known = np.eye(len(unknown))
    if unknown.size:
        sizes, directions = np.linalg.eigh(unknown @ unknown.T)
        known = directions[:, sizes < _ZERO]
    pooled, robust = (known.T @ c[term] @ known for c in (fit.pooled, fit.robust))
    if not known.size or np.trace(pooled) <= 0:
        return float("nan")
    # Sandwich errors add up over a test's degrees of freedom, so each asks for more converters.
    covariance = robust + _pooling(fit, np.trace(pooled) * len(pooled)) * (pooled - robust)
    values = fit.coefficients[columns] @ known
    return float(chdtrc(len(values), values @ np.linalg.solve(covariance, values)))


def _touches(values: Floats) -> bool:
    return bool(np.abs(values).max(initial=0) > _ZERO)


def _partners(fit: Regression, term: Term) -> tuple[Term, ...]:
    unknown, terms = fit.unknown_when_matured, fit.basis.terms
    if not _touches(unknown[terms[term]]):
        return ()
    links = unknown @ unknown[terms[term]].T
    return tuple(other for other in terms if other != term and _touches(links[terms[other]]))
