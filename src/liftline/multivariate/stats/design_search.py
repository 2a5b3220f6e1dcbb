"""Ways to find a fraction of a factorial. The first row of each is the control."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from liftline.multivariate.stats.design_quality import Patterns, main_effect_columns
from liftline.multivariate.stats.forbidden import Forbidden, forbidden_counts, is_allowed
from liftline.stats.arrays import Bools, Floats

_TRIED_COLUMNS = 120
_SWAP_BUDGET = 6_000_000
"""Pairs of rows that one swap search may weigh, which bounds its time."""


def _kernel(size: int, same_level: Bools) -> Floats:
    """One factor's part in how alike two rows are.

    The product over factors, summed over all two rows, adds up the word lengths with each
    further order steeply discounted. So to lower that sum is to lower the aberration.
    """
    return np.asarray(1 + (size * same_level - 1) / 200)


def _likeness(size: int, column: Patterns) -> Floats:
    return _kernel(size, column[:, None] == column)


def regular_fraction(
    levels: Sequence[int], rows: int, rng: np.random.Generator, *, folded: bool
) -> Patterns:
    """The classic construction: each factor is a linear function of the row's digits.

    Rows count in the mixed radix of `rows`' prime factors. Such a design looks alike from every
    row, so likeness to the first alone ranks the columns that can come next. If `folded`, every
    factor depends on the first digit, which keeps two-level main effects clear of interactions.
    """
    radices = np.array(_prime_factors(rows))
    digits = np.array(list(product(*map(range, radices))))
    patterns = np.zeros((rows, len(levels)), dtype=np.int64)
    likeness = np.ones(rows)
    for factor in np.argsort(np.negative(levels), kind="stable"):
        size = levels[factor]
        columns = np.zeros((rows, _TRIED_COLUMNS), dtype=np.int64)
        for prime in _prime_factors(size):
            forms = rng.integers(prime, size=(np.sum(radices == prime), _TRIED_COLUMNS))
            if folded:
                forms[0] = 1
            columns = columns * prime + digits[:, radices == prime] @ forms % prime
        parts = _kernel(size, columns == 0)
        best = np.argmin((likeness @ parts).round(9))
        patterns[:, factor] = columns[:, best]
        likeness *= parts[:, best]
    return patterns


def _prime_factors(number: int) -> list[int]:
    if number == 1:
        return []
    prime = next(divisor for divisor in range(2, number + 1) if number % divisor == 0)
    return [prime, *_prime_factors(number // prime)]


def plackett_burman(factors: int, rows: int) -> Iterator[Patterns]:
    """The two-level design from the squares modulo `rows` - 1, if that is a suitable prime."""
    prime = rows - 1
    if prime % 4 == 3 and _prime_factors(prime) == [prime]:
        shifts = np.subtract.outer(np.arange(prime), np.arange(factors)) % prime
        is_square = np.isin(shifts, np.arange(prime) ** 2 % prime)
        yield np.vstack([np.zeros(factors, dtype=np.int64), is_square])


def swapped_fraction(
    levels: Sequence[int], rows: int, forbidden: Forbidden, rng: np.random.Generator
) -> Patterns:
    """Starts from balanced columns and swaps levels within them, which keeps the balance.

    Each step takes a column's best swap, now and then even for the worse, and may not soon undo
    it (tabu search). The result may still hold forbidden pairs, if balance demands them.
    """
    columns = [np.r_[0, rng.permutation(np.arange(1, rows) % size)] for size in levels]
    patterns = np.column_stack(columns)
    likeness = np.ones((rows, rows))
    for size, column in zip(levels, columns, strict=True):
        likeness *= _likeness(size, column)
    resting_until = np.zeros(patterns.shape)
    best, least = patterns.copy(), (rows, np.inf)
    for step in range(min(600, _SWAP_BUDGET // rows**2)):
        factor = step % len(levels)
        size, column = levels[factor], patterns[:, factor]
        likeness /= _likeness(size, column)
        cost = _swap_costs(likeness, column, forbidden_counts(patterns, factor, size, forbidden))
        resting = resting_until[:, factor] > step
        resting[0] = True
        cost[resting] = cost[:, resting] = np.inf
        a, b = np.unravel_index(np.argmin(cost.round(9)), cost.shape)
        if cost[a, b] < 1e-9 or (np.isfinite(cost[a, b]) and rng.random() < 0.5 / len(levels)):
            column[[a, b]] = column[[b, a]]
            resting_until[[a, b], factor] = step + len(levels) * rng.integers(1, 3)
        likeness *= _likeness(size, column)
        score = (int(np.sum(~is_allowed(patterns, forbidden))), round(likeness.mean(), 12))
        if score < least:
            best, least = patterns.copy(), score
    return best


def _swap_costs(likeness: Floats, column: Patterns, barred: Patterns) -> Floats:
    """For each two rows, how much worse the design gets if they swap this column's levels."""
    others = likeness - np.diag(np.diag(likeness))
    by_level = others @ np.eye(barred.shape[1])[column] + others.sum() * barred
    move = by_level[:, column] - by_level[np.arange(len(column)), column][:, None] - others
    return np.where(column[:, None] == column, np.inf, move + move.T)


def efficient_fraction(levels: Sequence[int], rows: int, pool: Patterns) -> Patterns:
    """Picks the rows of `pool` that tell most about main effects (D-optimal), balanced or not.

    It adds the least predictable pattern until it has enough, then trades each in turn.
    """
    columns = main_effect_columns(levels, pool)
    inverse = np.eye(columns.shape[1]) * 1e4
    variance = (columns**2).sum(axis=1) * 1e4
    chosen = np.full(rows, -1)

    def update(row: int, sign: int) -> None:
        direction = inverse @ columns[row]
        scale = sign / (1 + sign * direction @ columns[row])
        inverse[:] -= scale * np.outer(direction, direction)
        variance[:] -= scale * (columns @ direction) ** 2

    chosen[0] = 0
    update(0, 1)
    for place in [*range(1, rows)] * 3:
        if chosen[place] >= 0:
            update(chosen[place], -1)
            chosen[place] = -1
        unused = variance.round(5)
        unused[chosen[chosen >= 0]] = -np.inf
        chosen[place] = np.argmax(unused)
        update(chosen[place], 1)
    return pool.take(chosen, axis=0)
