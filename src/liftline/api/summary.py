"""From the arms' estimates to a `Result`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from liftline.api.result import Arm, Comparison, Result
from liftline.stats.arrays import Floats, pick
from liftline.stats.bayes import FLAT, BetaPrior, contest, posterior, prob_best
from liftline.stats.estimate import Estimate
from liftline.stats.intervals import compare, holm, mean_interval
from liftline.stats.sequential import compare_daily, sequence_alpha


class Sides(NamedTuple):
    """For each variant after the control, the two estimates that its comparison uses."""

    control: Estimate
    variant: Estimate

    @classmethod
    def of(cls, control: Estimate, variant: Estimate | None = None) -> "Sides":
        """From estimates of every arm. Without `variant`, all are held against the first."""
        others = np.arange(1, len(control.mean))
        if variant is None:
            return cls(pick(control, 0 * others), pick(control, others))
        return cls(pick(control, others), pick(variant, others))


def summarise(
    metric: str,
    names: Sequence[str],
    arms: Estimate,
    alpha: float,
    prior: BetaPrior = FLAT,
    *,
    observed: Floats | None = None,
    sides: Sides | None = None,
    progress: float | None = None,
    sign: int = 1,
) -> Result:
    """The first arm is the control. For daily looks, give the sequence's `progress`.

    `sign` is −1 where lower is better.
    """
    level = alpha if progress is None else float(sequence_alpha(progress, alpha))
    interval, belief = mean_interval(arms, level), posterior(arms, prior)
    credible = belief.interval(alpha)
    figures = {
        "observed": arms.mean if observed is None else observed,
        "estimate": arms.mean,
        "ci_low": interval.low,
        "ci_high": interval.high,
        "posterior_mean": belief.mean,
        "posterior_median": belief.quantile(0.5),
        "credible_low": credible.low,
        "credible_high": credible.high,
        "prob_best": prob_best(belief if sign > 0 else belief.mirrored()),
    }
    sides = sides or Sides.of(arms)
    comparisons = _comparisons(sides, alpha, prior, progress, sign) if names[1:] else []
    units = [None if np.isnan(count) else int(count) for count in arms.units]
    return Result(
        metric,
        is_rate=bool(np.all((arms.step == 1) & (arms.floor == 0))),
        alpha=alpha,
        control=names[0],
        arms={
            name: Arm(int(arms.users[i]), **_row(figures, i), units=units[i])
            for i, name in enumerate(names)
        },
        comparisons=dict(zip(names[1:], comparisons, strict=True)),
        prior=None if prior == FLAT else (prior.alpha, prior.beta),
        daily=progress is not None,
    )


def _comparisons(
    sides: Sides, alpha: float, prior: BetaPrior, progress: float | None, sign: int
) -> list[Comparison]:
    fixed = compare(*sides, alpha) if progress is None else compare_daily(*sides, progress, alpha)
    beliefs = [posterior(side, prior) for side in sides]
    bayesian = contest(*(beliefs if sign > 0 else reversed(beliefs)))
    figures = vars(fixed) | bayesian._asdict() | {"p_adjusted": holm(fixed.p_value)}
    rows = (_row(figures, index) for index in range(len(fixed.diff)))
    several = sides.control.has_several & sides.variant.has_several
    what = "units" if sides.control.is_clustered.any() else "users"
    return [
        Comparison(**row, reason=_reason(row, enough, what))
        for row, enough in zip(rows, several, strict=True)
    ]


def _row(figures: Mapping[str, Floats], index: int) -> dict[str, Any]:
    values = {name: float(column[index]) for name, column in figures.items()}
    return {name: value if np.isfinite(value) else None for name, value in values.items()}


def _reason(row: Mapping[str, float | None], has_several: bool, what: str) -> str | None:
    if not has_several:
        return f"a side has fewer than two {what} to compare"
    if row["diff"] is None:
        return "a side's denominator is zero"
    if row["p_value"] is None:
        return "the outcome does not vary between users"
    if row["lift"] is None:
        return "the control's mean is zero, so there is no lift to state"
    if row["lift_low"] is None:
        return "the control's mean may yet be zero, so the lift has no range"
    return None
