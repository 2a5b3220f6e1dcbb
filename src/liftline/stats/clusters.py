"""Cluster-robust estimates that hold with few and uneven units.

A large unit pulls its arm's mean towards itself, which hides its own error and leaves the variance
to a handful of units. So errors are scaled up (Bell and McCaffrey, 2002), and the degrees of
freedom follow from the units' sizes and their users' likeness (Imbens and Kolesár, 2016).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from liftline.stats.arrays import Floats, divide, sum_by_block
from liftline.stats.estimate import Estimate
from liftline.stats.unit_errors import UnitErrors

_TAIL = 6
_FREEDOMS = np.geomspace(1, 1e6, 1000)


class Clustered(NamedTuple):
    level: Estimate
    compared: Estimate
    """Without the noise that a covariate adds to every arm alike."""


def clustered(rows: UnitErrors, independent: Estimate, variants: int) -> Clustered:
    """Of series 0, adjusted by series 1 if there is one. Arms come in blocks of `variants`.

    `independent` is the estimate that takes users as independent. No variance falls below its.
    """
    mean, errors, shared = rows.mean[:, 0], rows.errors[:, 0], np.zeros(len(rows.mean))
    if rows.mean.shape[1] > 1:
        mean, errors, shared = _adjusted(rows, independent.users, variants)
    units = rows.by_arm((rows.share > 0).astype(np.float64))
    likeness = _likeness(rows, errors, units, independent, variants)
    expected = rows.share * divide(1, independent.users, 0)[rows.arm]
    expected += rows.share**2 * likeness[rows.arm]
    scale, freedom = _small_sample(rows, expected)

    variance = np.maximum(rows.by_arm(scale * errors**2), independent.variance)
    variance = np.where((units > 1) & ~np.isnan(mean), variance, np.nan)
    textbook = rows.by_arm(errors**2) * divide(units, units - 1)
    compared = replace(
        independent,
        mean=np.where(independent.is_binary, mean.clip(0, independent.step), mean),
        variance=variance,
        units=units,
        freedom=freedom,
        size=divide(1, rows.by_arm(expected), 0),
        design_effect=np.nan_to_num(divide(variance, independent.variance, 1), nan=1),
        textbook=divide(textbook, variance, 1),
    )
    whole = divide(textbook + shared, variance + shared, 1)
    return Clustered(replace(compared, variance=variance + shared, textbook=whole), compared)


def _adjusted(rows: UnitErrors, users: Floats, variants: int) -> tuple[Floats, Floats, Floats]:
    """CUPED across units: the means, the rows' errors, and the variance that the arms share.

    A unit's error is taken under the slope of the others, so that few units are not overfitted.
    """
    outcome, before = rows.errors.T
    users = np.where(np.isnan(rows.mean[:, 0]), 0, users)
    lacking = sum_by_block(np.isnan(rows.mean[:, 1]) * users, variants) > 0
    squares, products, units = (
        sum_by_block(rows.by_arm(terms), variants)
        for terms in (before**2, before * outcome, (rows.share > 0).astype(np.float64))
    )
    # One more unit, with no slope, steadies a covariate that only one or two units have.
    squares = np.where(lacking, np.inf, squares * (1 + divide(1, units, 0)))
    slope = divide(products, squares, 0)
    of_others = divide(products[rows.arm] - before * outcome, squares[rows.arm] - before**2, 0)
    weight = divide(users, sum_by_block(users, variants), 0)
    luck = np.nan_to_num(rows.mean[:, 1] - sum_by_block(weight * rows.mean[:, 1], variants))
    shared = slope**2 * sum_by_block(weight**2 * rows.by_arm(before**2), variants)
    return rows.mean[:, 0] - slope * luck, outcome - of_others * before, shared


def _likeness(
    rows: UnitErrors, errors: Floats, units: Floats, independent: Estimate, variants: int
) -> Floats:
    """The variance between units over that of a user, by DerSimonian and Laird's moments.

    It is put one standard error high: units that happen to agree must not pass for many.
    """
    varies = independent.variance > 0
    misfit = divide(rows.by_arm(divide(errors**2, rows.share, 0)), independent.variance, 0)
    room = independent.users * (1 - rows.by_arm(rows.share**2))
    misfit, room, free = (
        sum_by_block(np.where(varies, part, 0), variants) for part in (misfit, room, units - 1)
    )
    doubt = 1 + np.sqrt(divide(2, free.clip(min=0), 0))
    return divide(misfit * doubt - free, room, 0).clip(min=0)


def _small_sample(rows: UnitErrors, expected: Floats) -> tuple[Floats, Floats]:
    """If the rows' true errors have the `expected` variances: what makes up for each squared
    error's shortfall, and the degrees of freedom of each arm's sum."""
    share, total = rows.share, rows.by_arm(expected)
    # Two rows' errors, as seen, have the covariance share₁ × pull₂ + pull₁ × share₂.
    pull = share * total[rows.arm] / 2 - expected
    seen = (expected + 2 * share * pull).clip(min=0)
    scale = divide(expected, seen, 0)
    # Satterthwaite's rule would let one large unit hide that many small ones steady the sum. So
    # chi-square is matched by its Laplace transform, at a point that decides t's tails.
    reach = _TAIL * divide(scale, total[rows.arm], 0)
    damped = reach / (1 + reach * expected)
    shares, pulls, both = (rows.by_arm(damped * x) for x in (share**2, pull**2, share * pull))
    coupling = np.log(np.maximum((1 + both) ** 2 - shares * pulls, 1e-300))
    transform = rows.by_arm(np.log1p(reach * expected)) + coupling
    return scale, np.interp(transform, _FREEDOMS * np.log1p(_TAIL / _FREEDOMS), _FREEDOMS)
