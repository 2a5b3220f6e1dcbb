"""Which patterns a multivariate test should show: all of them, or a balanced fraction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import lcm, prod

import numpy as np

from liftline.multivariate.stats.design_quality import (
    Alias,
    Patterns,
    Quality,
    aberration,
    aliases,
    assess,
)
from liftline.multivariate.stats.design_search import (
    efficient_fraction,
    plackett_burman,
    regular_fraction,
    swapped_fraction,
)
from liftline.multivariate.stats.forbidden import Forbidden, is_allowed

MOST_FACTORS = 30
MOST_LEVELS = 200
"""Over all factors together."""
MOST_PATTERNS = 2_000_000
MOST_IN_A_FRACTION = 500

_SMALL = 100
_POOL = 3_000
_PRICE_OF_BALANCE = 0.1
"""The share of efficiency that a balanced fraction may lose against the best one found."""


class DesignError(ValueError):
    """No design meets the request."""


@dataclass(frozen=True)
class Design:
    patterns: Patterns
    """Level numbers, a row a pattern, sorted. The first is the control."""
    full: bool
    """Whether every allowed pattern is shown."""
    quality: Quality
    aliases: tuple[Alias, ...] | None
    """None if the design is too large to list them."""


def design(levels: Sequence[int], limit: int | None = None, forbidden: Forbidden = ()) -> Design:
    """Every allowed pattern if `limit` permits, and else the best fraction found within it."""
    _check(levels, limit, forbidden)
    rng = np.random.default_rng(0)
    if prod(levels) <= MOST_PATTERNS and (forbidden or limit is None or prod(levels) <= limit):
        allowed = _full_factorial(levels)
        allowed = allowed[is_allowed(allowed, forbidden)]
        if limit is None or len(allowed) <= limit:
            return _describe(levels, allowed, full=True)
    if limit is None:
        raise DesignError(
            f"the factors make {prod(levels):,} patterns, and at most {MOST_PATTERNS:,} "
            "can be listed; give a limit on patterns"
        )
    found = _fractions(levels, min(limit, MOST_IN_A_FRACTION), forbidden, rng)
    distinct = (np.unique(patterns, axis=0) for patterns in found)
    usable = [patterns for patterns in distinct if is_allowed(patterns, forbidden).all()]
    return _describe(levels, _best(levels, usable), full=False)


def _check(levels: Sequence[int], limit: int | None, forbidden: Forbidden) -> None:
    if not levels or min(levels) < 2:
        raise DesignError("each factor needs at least two levels")
    if len(levels) > MOST_FACTORS or sum(levels) > MOST_LEVELS:
        raise DesignError(
            f"a design takes at most {MOST_FACTORS} factors and {MOST_LEVELS} levels in all"
        )
    fewest = _fewest_patterns(levels)
    if limit is not None and limit < fewest:
        raise DesignError(
            f"{limit} patterns cannot separate these factors' effects; allow at least {fewest}"
        )
    if any(first[0] == second[0] for first, second in forbidden):
        raise DesignError("a forbidden pair takes its levels from two different factors")
    if any(first[1] == second[1] == 0 for first, second in forbidden):
        raise DesignError("the control, which has each factor's first level, cannot be forbidden")


def _fewest_patterns(levels: Sequence[int]) -> int:
    """One for the mean, and one for each level that is not a control."""
    return 1 + sum(levels) - len(levels)


def _full_factorial(levels: Sequence[int]) -> Patterns:
    return np.indices(levels, dtype=np.int16).reshape(len(levels), -1).T


def _fractions(
    levels: Sequence[int], limit: int, forbidden: Forbidden, rng: np.random.Generator
) -> Iterator[Patterns]:
    fewest = _fewest_patterns(levels)
    orthogonal_step = lcm(*(a * b for a, b in combinations(levels, 2)))
    orthogonal_sizes = range(limit - limit % orthogonal_step, fewest - 1, -orthogonal_step)
    balanced_sizes = range(limit - limit % lcm(*levels), fewest - 1, -lcm(*levels))
    built = [] if forbidden else [*_constructions(levels, orthogonal_sizes, rng)]
    yield from built
    # Only among small designs does a search tend to better an orthogonal construction.
    if limit > _SMALL and any(assess(levels, patterns).orthogonal for patterns in built):
        return
    for rows in sorted({*orthogonal_sizes[:2], *balanced_sizes[:1]} or {limit}):
        yield swapped_fraction(levels, rows, forbidden, rng)
    pool = _pool(levels, forbidden, rng)
    yield efficient_fraction(levels, min(limit, len(pool)), pool)


def _constructions(
    levels: Sequence[int], sizes: range, rng: np.random.Generator
) -> Iterator[Patterns]:
    # Only a size that divides the full factorial has a regular fraction without repeats.
    for rows in [size for size in sizes if prod(levels) % size == 0][:2]:
        for folded in (True, False, False, False):
            yield regular_fraction(levels, rows, rng, folded=folded)
    if sizes and set(levels) == {2}:
        yield from plackett_burman(len(levels), sizes[0])


def _pool(levels: Sequence[int], forbidden: Forbidden, rng: np.random.Generator) -> Patterns:
    """Allowed patterns to choose from, the control first: all of them, or a sample."""
    if prod(levels) <= _POOL:
        pool = _full_factorial(levels)
    else:
        pool = rng.integers(levels, size=(_POOL, len(levels)))
        # Falling back to a control level mends a forbidden pair, where a redraw might never.
        for pair in [*forbidden] * 2:
            factor = max(pair, key=lambda level: level[1])[0]
            pool[~is_allowed(pool, [pair]), factor] = 0
        pool = np.unique(np.vstack([np.zeros_like(pool[0]), pool]), axis=0)
    return pool[is_allowed(pool, forbidden)]


def _best(levels: Sequence[int], candidates: Sequence[Patterns]) -> Patterns:
    efficiency = [assess(levels, patterns).efficiency for patterns in candidates]
    floor = (1 - _PRICE_OF_BALANCE) * max(efficiency)
    efficient = (p for p, value in zip(candidates, efficiency, strict=True) if value >= floor)
    return min(efficient, key=lambda patterns: (aberration(levels, patterns), len(patterns)))


def _describe(levels: Sequence[int], patterns: Patterns, *, full: bool) -> Design:
    if len(patterns) == prod(levels):
        return Design(patterns, full, Quality(True, True, (), 1.0, 2.0 * max(levels)), ())
    return Design(patterns, full, assess(levels, patterns), aliases(levels, patterns))
