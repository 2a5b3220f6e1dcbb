"""From counts, or from means and variances, to a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from liftline.api import arguments
from liftline.api.result import Benchmark, Forecast, Result
from liftline.api.summary import summarise
from liftline.common.errors import UsageError
from liftline.stats.arrays import Floats
from liftline.stats.bayes import BetaPrior, posterior, predicted_successes
from liftline.stats.estimate import Estimate

Counts = tuple[int, int]
"""Conversions, and users."""

MOST_NEXT_USERS = 1_000_000
TUNED_TO_USERS = 20_000
_LARGEST_MEAN = 1e15


class Summary(NamedTuple):
    """A variant's results, as summed elsewhere."""

    mean: float
    variance: float
    """Of one user's value, as SQL's `var_samp` gives it: not of the mean."""
    users: int


Totals = Counts | tuple[float, float, int]


def compare(
    *counts: Totals | Mapping[str, Totals],
    prior: tuple[float, float] | None = None,
    expect: tuple[float, float] | None = None,
    benchmark: float | None = None,
    next_users: int | None = None,
    value: float | None = None,
    costs: Sequence[float] | None = None,
    daily: bool = False,
    tuned_to_users: int | None = None,
    alpha: float = 0.05,
) -> Result:
    """Compares rates or means, at one look or daily. The first variant is the control.

    Args:
        counts: (conversions, users) or (mean, variance, users) for A, B and so on, or a mapping
            of them by name. The variance is that of one user's value.
        prior: The shapes of a Beta prior on every rate; flat by default.
        expect: In place of `prior`: a range that you are 95% sure holds the rate.
        benchmark: A known rate to test each variant against.
        next_users: Predicts the buyers among this many further users.
        value: What a conversion is worth; adds `Result.profit`.
        costs: What it costs to serve one user, for each variant in order.
        daily: Gives intervals and p-values that hold however often the totals so far are judged.
        tuned_to_users: With `daily`: the users, over all variants, at which the intervals are
            tightest; 20,000 by default. Choose it before the first look, and keep it.
        alpha: One minus the level of the intervals.
    """
    named, alpha = _named(counts), arguments.level(alpha)
    *figures, users = np.array([*named.values()], dtype=np.float64).T
    progress = _progress(users, daily, tuned_to_users)
    if len(figures) == 2:
        if any(each is not None for each in (prior, expect, benchmark, next_users, value, costs)):
            raise UsageError("a prior, a benchmark, next users and profit need counts, not means")
        means = Estimate.of(figures[0], figures[1] / users, users)
        return summarise("mean", [*named], means, alpha, progress=progress)
    if daily and benchmark is not None:
        raise UsageError("the test against a benchmark is for one look, not for daily ones")
    [conversions] = figures
    rates, shapes = Estimate.from_counts(conversions, users), arguments.beta_prior(prior, expect)
    result = summarise("conversion", [*named], rates, alpha, shapes, progress=progress)
    arms = [*result.arms.values()]
    if benchmark is not None:
        tests = _benchmarks(conversions, rates, arguments.fraction("benchmark", benchmark), shapes)
        arms = [replace(arm, benchmark=test) for arm, test in zip(arms, tests, strict=True)]
    if next_users is not None:
        forecasts = _forecasts(rates, next_users, shapes, alpha)
        arms = [replace(arm, next_buyers=f) for arm, f in zip(arms, forecasts, strict=True)]
    result = replace(result, arms=dict(zip(named, arms, strict=True)))
    if value is None and costs is None:
        return result
    profits = _profits(conversions, users, value, costs)
    profit = summarise("profit", [*named], profits, alpha, shapes, progress=progress)
    return replace(result, profit=replace(profit, is_rate=False))


def _named(counts: Sequence[Totals | Mapping[str, Totals]]) -> dict[str, Totals]:
    pairs: list[tuple[str, Totals]] = []
    for item in counts:
        place = len(pairs)
        letter = ascii_uppercase[place] if place < len(ascii_uppercase) else f"V{place + 1}"
        pairs += item.items() if isinstance(item, Mapping) else [(letter, item)]
    arguments.within("the number of variants", len(pairs), 1, arguments.MOST_VARIANTS)
    named: dict[str, Totals] = {}
    for name, totals in pairs:
        if name in named:
            raise UsageError(f"two variants are named '{name}'")
        named[name] = _checked(name, totals)
    if len({len(totals) for totals in named.values()}) > 1:
        raise UsageError("give counts for every variant, or means for every variant")
    return named


def _checked(name: str, totals: Totals) -> Totals:
    if np.shape(totals) not in ((2,), (3,)):
        raise UsageError(
            f"{name}: give (conversions, users), such as (941, 3000), or (mean, variance, users)"
        )
    *figures, count = totals
    if None in totals:
        raise UsageError(f"{name}: a figure is missing from {totals}")
    users = arguments.whole(f"{name}: users", count, 1, arguments.MOST_USERS)
    if len(figures) == 1:
        return arguments.whole(f"{name}: conversions", figures[0], 0, users), users
    mean = arguments.within(f"{name}: the mean", figures[0], -_LARGEST_MEAN, _LARGEST_MEAN)
    return mean, arguments.within(f"{name}: the variance", figures[1], 0, _LARGEST_MEAN**2), users


def _progress(users: Floats, daily: bool, tuned_to: int | None) -> float | None:
    if not daily:
        if tuned_to is not None:
            raise UsageError("only daily looks are tuned to a number of users")
        return None
    tuned_to = TUNED_TO_USERS if tuned_to is None else tuned_to
    return float(users.sum()) / arguments.whole(
        "the users tuned to", tuned_to, 1, arguments.MOST_USERS
    )


def _benchmarks(
    conversions: Floats, rates: Estimate, benchmark: float, prior: BetaPrior
) -> list[Benchmark]:
    """The score test, or the exact binomial one where few outcomes are expected."""
    from liftline.stats.rate_history import against_known_rate

    users = rates.users
    test = against_known_rate(conversions, users, benchmark)
    at_least = betainc(conversions, users - conversions + 1, benchmark)
    at_most = betainc(users - conversions, conversions + 1, 1 - benchmark)
    exact = np.minimum(2 * np.fmin(at_least, at_most), 1)
    p_values = np.where(Estimate.from_counts(benchmark * users, users).has_few, exact, test.p_value)
    above = 1 - posterior(rates, prior).cdf(benchmark)
    figures = np.column_stack([test.se, test.z, p_values, above])
    return [Benchmark(benchmark, *row) for row in figures.tolist()]


def _forecasts(rates: Estimate, users: int, prior: BetaPrior, alpha: float) -> list[Forecast]:
    users = arguments.whole("the next users", users, 1, MOST_NEXT_USERS)
    bounds = predicted_successes(posterior(rates, prior), users, alpha)
    return [Forecast(users, int(low), int(high)) for low, high in zip(*bounds, strict=True)]


def _profits(
    conversions: Floats, users: Floats, value: float | None, costs: Sequence[float] | None
) -> Estimate:
    if value is None:
        raise UsageError("costs need the value of a conversion, to give a profit")
    given = [0.0] * len(users) if costs is None else costs
    if len(given) != len(users):
        raise UsageError(f"give a cost for each of the {len(users)} variants, not {len(given)}")
    value = arguments.within("the value of a conversion", value, 0.000001, 1e12)
    per_user = [arguments.within("a cost", cost, -1e12, 1e12) for cost in given]
    return Estimate.from_counts(conversions, users, value=value, cost=per_user)
