"""One day's step of each policy: a sample in, the next day's split out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Literal

import numpy as np

from liftline.multivariate.stats.basis import richest_basis
from liftline.multivariate.stats.likelihood import weigh
from liftline.multivariate.stats.sample import PatternSample
from liftline.multivariate.stats.shrinkage import Posterior, shrunk, unshrunk
from liftline.multivariate.stats.space import Space, Split, best_listed, climb, most_served
from liftline.stats.arrays import Floats, Ints
from liftline.traffic.stats.pruning import (
    Drop,
    as_one_factor,
    drop_levels,
    drop_patterns,
    survivors,
)

PolicyName = Literal["fixed", "prune", "prune_levels", "thompson"]

SAMPLED_PATTERNS = 1_000
"""How many patterns a day are served from a space that is too large to list."""

_PROTECTED = 0.25
"""The part of its starting share that a creative keeps until its first users have matured."""
_LISTED_WIDTH, _CLIMBING_WIDTH = 0.88, 1.15
"""How Thompson's draws scale the uncertainty. Over a test of finite length, draws a little too
narrow earn more. In a space too large to list they would settle on the first peak found."""
FLOOR_UNTIL_CALLED, _MOST_FOR_A_FLOOR = 0.25, 32
"""Thompson starves a control that trails, and with it the comparison that decides. Among more
patterns the floor would cost more than the whole search, and the factorial model can decide."""
_NORMALS = 40_000
_STARTS = 100


@dataclass(frozen=True)
class Policy:
    name: PolicyName = "fixed"
    control_floor: float | None = None
    drop_pattern_below: float = 0.01
    drop_level_below: float = 0.001
    patterns_after_levels: int = 240
    exploration: float = 1.0
    sign: int = 1
    """−1 where lower is better."""
    costs: tuple[float, ...] = ()
    """Of serving each variant of an A/B test to one user."""

    @property
    def prunes(self) -> bool:
        return self.name in ("prune", "prune_levels")

    def floor_awaits_call(self, levels: Sequence[int]) -> bool:
        has_default = self.name == "thompson" and self.control_floor is None
        return has_default and prod(levels) <= _MOST_FOR_A_FLOOR


@dataclass(frozen=True)
class Step:
    split: Split
    alive: int
    """The patterns that have not been dropped."""
    floor: float
    """The least share that the control was given."""
    drops: list[Drop] = field(default_factory=list)
    """Today's only."""


def next_split(
    policy: Policy,
    sample: PatternSample,
    space: Space,
    control: Ints,
    dropped: list[Drop],
    rng: np.random.Generator,
    may_drop: bool = True,
    is_called: bool = False,
    harmful: Ints | None = None,
) -> Step:
    """`space` is what could be served on the next day, and `dropped` all earlier days' drops."""

    def harmless(space: Space) -> Space:
        return space if harmful is None else _without(space, harmful, control, rng)

    drops: list[Drop] = []
    if policy.prunes:
        if may_drop and sample.horizon == sample.window:
            drops = _prune(policy, sample, harmless(survivors(space, dropped, rng)), rng)
        space = survivors(space, dropped + drops, rng)
    space = harmless(space)
    patterns, weights = space.spread(rng, SAMPLED_PATTERNS)
    alive = len(patterns) if space.is_listed else prod(map(len, space.choices))
    floor = policy.control_floor or 0
    if policy.floor_awaits_call(sample.levels) and not is_called and sample.outcomes.converters:
        floor = FLOOR_UNTIL_CALLED * bool((patterns == control).all(axis=1).any())
    if policy.name == "thompson":
        patterns, weights = _thompson(policy, sample, space, patterns, weights, rng)
    return Step(_with_floor(patterns, weights, control, floor), alive, floor, drops)


def _without(space: Space, barred: Ints, control: Ints, rng: np.random.Generator) -> Space:
    """If nothing else is left, the control is served, even one that was pruned."""
    patterns, weights = space.spread(rng, SAMPLED_PATTERNS)
    kept = ~(patterns[:, None] == barred).all(axis=2).any(axis=1)
    if not kept.any():
        reopened = Space.full(tuple(map(len, space.open_levels)))
        return replace(reopened, declared=Split(control[None], np.ones(1)))
    return replace(space, declared=Split.of(patterns[kept], weights[kept]))


def _prune(
    policy: Policy, sample: PatternSample, space: Space, rng: np.random.Generator
) -> list[Drop]:
    """Classic pruning judges each pattern on its own users, unshrunk."""
    classic = policy.name == "prune"
    patterns, _ = space.spread(rng, SAMPLED_PATTERNS)
    sample, judged = as_one_factor(sample, patterns) if classic else (sample, patterns)
    likelihood = weigh(sample, richest_basis(sample.levels))
    if likelihood is None:
        return []
    posterior = (unshrunk if classic else shrunk)(likelihood).valued(policy.sign, policy.costs)
    if classic or (space.is_listed and len(patterns) <= policy.patterns_after_levels):
        return drop_patterns(posterior, patterns, judged, policy.drop_pattern_below)
    return drop_levels(posterior, space, policy.drop_level_below, rng)


def _thompson(
    policy: Policy,
    sample: PatternSample,
    space: Space,
    patterns: Ints,
    weights: Floats,
    rng: np.random.Generator,
) -> tuple[Ints, Floats]:
    """Each pattern's share is its chance of being the best."""
    likelihood = weigh(sample, richest_basis(sample.levels))
    if likelihood is None:
        return patterns, weights
    posterior = shrunk(likelihood).valued(policy.sign, policy.costs)
    winners = _winners(posterior, space, patterns, policy.exploration, rng)
    kept = _PROTECTED * weights / weights.sum() * ~sample.has_matured(patterns)
    won = np.full(len(winners), (1 - kept.sum()) / len(winners))
    return np.vstack([patterns, winners]), np.r_[kept, won]


def _winners(
    posterior: Posterior, space: Space, patterns: Ints, exploration: float, rng: np.random.Generator
) -> Ints:
    """The best pattern under each of at least a thousand draws."""
    basis = posterior.likelihood.basis
    pairs = max(SAMPLED_PATTERNS // 2, _NORMALS // max(basis.size, len(patterns), 8))
    width = exploration * (_LISTED_WIDTH if space.is_listed else _CLIMBING_WIDTH)
    draws = posterior.draw(rng, pairs, width)
    if space.is_listed:
        return patterns[best_listed(basis, patterns, draws)]
    starts = np.vstack([patterns[:_STARTS], most_served(posterior.likelihood.sample, space)])
    return climb(basis, space, starts[best_listed(basis, starts, draws)], draws)


def _with_floor(patterns: Ints, weights: Floats, control: Ints, floor: float) -> Split:
    split = Split.of(patterns, weights)
    share = split.shares[(split.patterns == control).all(axis=1)].sum()
    if share >= floor:
        return split
    return Split.of(
        np.vstack([split.patterns, control]), np.r_[split.shares, (floor - share) / (1 - floor)]
    )
