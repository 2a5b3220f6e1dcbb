"""Finds the segments that a randomised variant harms: the X-Learner names, and outcomes confirm."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from liftline.causal_checks.stats.groups import Groups
from liftline.stats.arrays import Bools, Floats, Ints
from liftline.studies.stats.effect import TAIL, Effect
from liftline.studies.stats.units import Units
from liftline.studies.stats.x_learner import x_learner

MIN_SEGMENT = 30
"""Users on each side that a segment needs."""

_MAX_NOMINATED_PAIRS = 20

Level = tuple[str, str]
"""An attribute, and one of its values."""


class Drawn(NamedTuple):
    """A random sample of each side's users, for the X-Learner."""

    group: Ints
    outcome: Floats


@dataclass(frozen=True)
class SegmentEffect:
    levels: tuple[Level, ...]
    users: int
    estimate: Effect
    predicted: float
    """The mean of the X-Learner's held-out effects; NaN if its sample missed the segment."""
    harmed: bool
    """Worse than control, after allowing for every segment that might have been named."""


def segment_effects(
    groups: Groups, members: Mapping[Level, Bools], drawn: Drawn
) -> list[SegmentEffect]:
    """Every level, and the pairs of levels for which the X-Learner predicts the most harm.

    Higher outcomes are better. Chance alone marks some segment as harmed in at most TAIL of
    experiments, half of it spent on single levels and half on pairs.
    """
    members = {level: rows for level, rows in members.items() if _is_large(groups, rows)}
    if not members:
        return []
    sample, effects = _learn(groups, members, drawn)
    in_sample = {level: rows[sample] for level, rows in members.items()}

    def predict(levels: tuple[Level, ...]) -> float:
        rows = np.logical_and.reduce([in_sample[level] for level in levels])
        return float(effects[rows].mean()) if rows.any() else np.nan

    def measure(candidates: list[tuple[Level, ...]], tests: int) -> list[SegmentEffect]:
        found = []
        for levels in candidates:
            rows = np.logical_and.reduce([members[level] for level in levels])
            if _is_large(groups, rows) and (estimate := groups.contrast(rows)):
                harmed = estimate.value < 0 and estimate.exceeds(-ndtri(TAIL / 2 / tests))
                users = sum(groups.sizes(rows))
                found.append(SegmentEffect(levels, users, estimate, predict(levels), harmed))
        return found

    singles = measure([(level,) for level in members], len(members))
    explained = {effect.levels[0] for effect in singles if effect.harmed}
    pairs = [pair for pair in combinations(members, 2) if pair[0][0] != pair[1][0]]
    feared = [pair for pair in pairs if explained.isdisjoint(pair) and predict(pair) < 0]
    return singles + measure([*sorted(feared, key=predict)[:_MAX_NOMINATED_PAIRS]], len(pairs))


def _is_large(groups: Groups, rows: Bools) -> bool:
    return min(groups.sizes(rows)) >= MIN_SEGMENT


def _learn(groups: Groups, members: Mapping[Level, Bools], drawn: Drawn) -> tuple[Ints, Floats]:
    """The groups of the drawn users who can be compared, and their held-out effects."""
    group, size = drawn.group, len(drawn.group)
    units = Units(
        outcome=drawn.outcome,
        treated=groups.treated[group],
        history=np.empty((size, 0)),
        stratum=groups.stratum[group],
        person=np.arange(size),
        covariates={repr(level): rows[group].astype(float) for level, rows in members.items()},
    ).take(np.ones(size, bool))
    return group[units.person], x_learner(units).effects
