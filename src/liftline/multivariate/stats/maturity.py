"""How much of its final outcome each cell has had time to show, by its own creatives' delays."""

from dataclasses import dataclass

import numpy as np

from liftline.multivariate.stats.sample import PatternSample, cross_tally
from liftline.stats.arrays import Floats, Ints

_USERS_FOR_OWN_CURVE = 100
_PRIOR_CONVERTERS = 3
"""How many converters' worth of the pooled curve fill in the lags that a group has barely seen."""


@dataclass(frozen=True)
class Maturity:
    seen: Floats
    """By cell. Outcomes over `users × seen`, summed over a pattern, give its lag-weighted rate."""
    trust: Floats
    """By cell: the share of precision that is left, given that `seen` is itself estimated."""


def maturity(sample: PatternSample) -> Maturity:
    """Patterns with many users have a delay curve each; rare ones combine their levels' curves."""
    seen, trust = np.ones(len(sample.users)), np.ones(len(sample.users))
    young = np.flatnonzero(sample.age < sample.horizon)
    if not len(young) or not sample.outcomes.converters:
        return Maturity(seen, trust)
    hits, old_enough = _by_lag(sample, np.zeros_like(sample.pattern), 1)
    pooled = hits[0] / old_enough[0]
    curves = np.tile(pooled, (len(young), 1))
    for group, groups in _groupings(sample):
        relative, group_trust = _group_curves(sample, group, groups, pooled)
        curves *= relative.take(group[young], axis=0)
        trust = np.minimum(trust, group_trust[group])
    shown = np.arange(len(pooled)) <= sample.age[young, None]
    seen[young] = (curves * shown).sum(axis=1) / curves.sum(axis=1)
    return Maturity(seen, trust)


def _groupings(sample: PatternSample) -> list[tuple[Ints, int]]:
    if len(sample.levels) == 1 or np.median(sample.pattern_users) >= _USERS_FOR_OWN_CURVE:
        return [(sample.pattern, len(sample.patterns))]
    return [
        (sample.patterns[:, factor].take(sample.pattern), levels)
        for factor, levels in enumerate(sample.levels)
    ]


def _by_lag(sample: PatternSample, group: Ints, groups: int) -> tuple[Floats, Floats]:
    """By group and lag: the size of the outcomes, and the users old enough to have shown them."""
    sums, shape = sample.outcomes.sums, (groups, sample.horizon + 1)
    hits = cross_tally(group[sums.cell], sums.lag, sums.size, shape)
    by_age = cross_tally(group, sample.age, sample.users, shape)
    return hits, by_age[:, ::-1].cumsum(axis=1)[:, ::-1]


def _group_curves(
    sample: PatternSample, group: Ints, groups: int, pooled: Floats
) -> tuple[Floats, Floats]:
    """Each group's rate by lag relative to the pooled one, and the trust in its total."""
    hits, old_enough = _by_lag(sample, group, groups)
    prior_users = _PRIOR_CONVERTERS / sample.converter_share
    prior = prior_users * pooled.sum()
    level = (hits.sum(axis=1) + prior) / (old_enough @ pooled + prior)
    rates = (hits + prior_users * np.outer(level, pooled)) / (old_enough + prior_users)
    # Half of the pooled curve keeps a group that is yet to show a late outcome from looking sure.
    shares = (rates / rates.sum(axis=1, keepdims=True) + pooled / pooled.sum()) / 2
    counted = np.maximum(old_enough, 1)
    trust = 1 / ((shares / counted).sum(axis=1) * (shares * counted).sum(axis=1))
    return rates / np.where(pooled > 0, pooled, 1), trust
