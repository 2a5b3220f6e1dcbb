"""The decision rule on ordinary trouble: small orders, novelty, refunds, idle tests and weekends.

Run with `python -m benchmarks.experiments.calls [SEEDS] [PART…]`. The parts are `money`, `fading`,
`closing`, `refunds`, `ratios`, `warnings`, `power` and `tails`.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import liftline
from benchmarks.experiments.harness import (
    MemoryInputs,
    dates,
    experiment_for,
    observe,
    primary_data,
    print_header,
    print_row,
    share,
)
from liftline.demo.simulators.delayed import FAST_PACE, USUAL_PACE, DelayedTest
from liftline.experiments.decision.analysis import DailyCall, daily_calls
from liftline.experiments.decision.held import Held
from liftline.experiments.health.delay_model import DELAY_MODEL
from liftline.experiments.health.fading_lift import FADING_LIFT
from liftline.experiments.health.rate_drop import RATE_DROP
from liftline.experiments.roles import reported_metrics
from liftline.metrics.kinds.rate import Rate
from liftline.metrics.kinds.ratio import Ratio
from liftline.metrics.observations import Observations
from liftline.stats.estimate import Estimate
from liftline.stats.intervals import compare

RATE = 0.05


def pair(users: int, lift: object, days: int = 56, window: int = 7, **more: object) -> DelayedTest:
    """`users` a day in all; `lift` may differ by day."""
    rates = RATE * np.column_stack([np.ones(days), 1 + np.broadcast_to(lift, days)])
    return DelayedTest(np.full((days, 2), users // 2), rates, window, **more)


def draws(test: DelayedTest, seeds: int) -> Iterator[Observations]:
    key = [int(np.sum(test.users)), int(1e6 * np.sum(test.rates)), test.longest_delay]
    return (observe(test, np.random.default_rng([*key, seed])) for seed in range(seeds))


def calls_on(
    test: DelayedTest, observed: Observations, metrics: dict | None = None, **settings: object
) -> list[DailyCall]:
    experiment = experiment_for(test, **settings)
    days = len(test.users) + (test.longest_delay if experiment.end else 0)
    data = primary_data(experiment.model_copy(update={"guardrails": {}}), observed, dates(0, days))
    data = replace(data, experiment=experiment, metrics=reported_metrics(experiment, metrics or {}))
    return list(daily_calls(data, Held(), {}))


def first_day(calls: list[DailyCall], decision: str = "ship") -> float:
    """The test's age when it first says so; infinite if it never does."""
    return next((age for age, c in enumerate(calls, 1) if c.held.decision == decision), np.inf)


def resized(observed: Observations, size: float) -> Observations:
    events = observed.events
    revenue = events["revenue"] * np.where(events["variant"] == "B", size, 1)
    return replace(observed, events=events.assign(revenue=revenue))


def unvalued(observed: Observations) -> Observations:
    return replace(observed, events=observed.events.assign(revenue=np.nan))


def money(seeds: int) -> None:
    print_header("Users a day", "Lift", "Order size", "σ", "Window", "Ever ship, %")
    for users, lift, size, spread, window in (
        (4000, 0.15, 0.7, 1, 7),
        (4000, 0.15, 0.7, 1, 30),
        (4000, 0.15, 0.7, 2, 7),
        (4000, 0.4, 0.6, 1.5, 7),
        (20_000, 0.05, 0.88, 1, 7),
        (4000, 0.3, 0.9, 1, 7),
    ):
        test = pair(users, lift, window=window, order_spread=spread)
        ships = [first_day(calls_on(test, resized(d, size))) < np.inf for d in draws(test, seeds)]
        print_row(users, f"{lift:+.0%}", f"{size - 1:+.0%}", spread, window, share(ships))

    print_header("Lift", "σ", "Window", "Median day", "With no veto", "Mean delay", "Within 3, %")
    for lift, spread, window in ((0.15, 2, 7), (0.15, 2, 30), (0.1, 1.5, 7), (0.3, 2.5, 7)):
        test = pair(4000, lift, window=window, order_spread=spread)
        days = [
            [first_day(calls_on(test, data)) for data in (observed, unvalued(observed))]
            for observed in draws(test, seeds)
        ]
        vetoed, free = np.minimum(days, len(test.users) + 1).T
        delay = vetoed - free
        mean = f"{delay.mean():.1f} ± {delay.std() / np.sqrt(seeds):.1f}"
        print_row(
            f"{lift:+.0%}", spread, window, *np.median([vetoed, free], 1), mean, share(delay <= 3)
        )


def fading(seeds: int) -> None:
    day, slower = np.arange(56), [FAST_PACE, USUAL_PACE]
    print_header("Lift", "Ever ship, %", "Ship on day 56, %", "Ever warn, %")
    for name, test in {
        "−3% + 28%·exp(−day/5)": pair(10_000, -0.03 + 0.28 * np.exp(-day / 5)),
        "The same, window 30": pair(10_000, -0.03 + 0.28 * np.exp(-day / 5), window=30),
        "−5% + 40%·exp(−day/10), 4,000 a day": pair(4000, -0.05 + 0.4 * np.exp(-day / 10)),
        "+15% for five weeks, then −10%": pair(10_000, np.where(day < 35, 0.15, -0.1)),
        "+10% + 28%·exp(−day/5)": pair(10_000, 0.1 + 0.28 * np.exp(-day / 5)),
        "A steady +10%, B slower, window 30": pair(10_000, 0.1, window=30, paces=slower),
    }.items():
        runs = []
        for observed in draws(test, seeds):
            calls = calls_on(test, observed)
            findings = FADING_LIFT.run(calls[0].explanation.data, MemoryInputs(observed, []))
            warned = any(finding.status == "warn" for finding in findings)
            runs.append((first_day(calls) < np.inf, calls[-1].held.decision == "ship", warned))
        print_row(name, *map(share, zip(*runs, strict=True)))


def closing(seeds: int) -> None:
    print_header("Users a day", "Lift", "Window", "Closed on day 90, %", "Ever closed, %")
    for users, lift, window in (
        (4000, 0, 7),
        (4000, 0, 30),
        (20_000, 0, 30),
        (4000, 0.05, 7),
        (4000, 0.05, 30),
        (1000, 0.05, 7),
        (20_000, 0.025, 7),
    ):
        test = pair(users, lift, 90, window=window)
        runs = [
            (calls[-1].held.decision == "keep_control", first_day(calls, "keep_control") < np.inf)
            for calls in (calls_on(test, observed) for observed in draws(test, seeds))
        ]
        print_row(users, f"{lift:+.1%}", window, *map(share, zip(*runs, strict=True)))


def refunded(observed: Observations, rates: tuple[float, float], seed: int) -> Observations:
    """Buyers get their money back two days later, if that is within a week."""
    events, names = observed.events, ["purchase", "refund"]
    chosen = np.random.default_rng(seed).random(len(events)) < np.take(
        rates, events["variant"].cat.codes
    )
    back = events[chosen & (events["lag"] <= 5)].eval("lag = lag + 2").eval("revenue = -revenue")
    rows = pd.concat([events.assign(event=names[0]), back.assign(event=names[1])])
    rows = rows.sort_values("user", kind="stable").astype({"event": "category"})
    return replace(observed, events=rows)


def refunds(seeds: int) -> None:
    parts = {"numerator": {"event": "refund"}, "denominator": {"event": "purchase"}}
    metrics = {
        "conversion": Rate(event="purchase"),
        "per user": Rate(event="refund", better="lower"),
        "per buyer": Ratio(**parts, better="lower"),
    }
    print_header("Users a day", "Refunds", "Margin", "B's rate", "Ship by 56, %", "Told by 14, %")
    for users, name, margin, rate in (
        (10_000, "per buyer", 0.2, 0.08),
        (4000, "per buyer", 0.2, 0.08),
        (20_000, "per buyer", 0.2, 0.1),
        (10_000, "per buyer", 0.05, 0.08),
        (4000, "per user", 0.2, 0.08),
        (10_000, "per user", 0.2, 0.08),
    ):
        test, runs = pair(users, 0.15), []
        for seed, observed in enumerate(draws(test, seeds)):
            logged = refunded(observed, (0.08, rate), seed)
            calls = calls_on(test, logged, metrics, guardrails={name: {"margin": margin}})
            told = "cannot be shown" in calls[13].explanation.reason(None)
            runs.append((first_day(calls) < np.inf, told))
        print_row(users, name, margin, rate, *map(share, zip(*runs, strict=True)))


def shrunk(observed: Observations, size: float, from_day: float) -> Observations:
    """B's orders that come so late are smaller, by what leaves its mean order `size` of A's."""
    events = observed.events
    is_late = events["elapsed_days"] >= from_day
    factor = np.where(is_late & (events["variant"] == "B"), 1 - (1 - size) / is_late.mean(), 1)
    rows = events.assign(revenue=events["revenue"] * factor, event="purchase")
    return replace(observed, events=rows.astype({"event": "category"}))


def returned(observed: Observations, more: float, after: tuple[int, int]) -> Observations:
    """A fifth of buyers refund within a week. In B, `more` do, and those take `after` days."""
    events = observed.events.assign(event="purchase")
    rng = np.random.default_rng(len(events))
    draw, is_b = rng.random(len(events)), events["variant"] == "B"
    wait = np.where(draw < 0.2, rng.integers(0, 8, len(draw)), rng.integers(*after, len(draw)))
    back = events.assign(event="refund", revenue=np.nan, lag=events["lag"] + wait)
    back["elapsed_days"] += wait
    back = back[(draw < 0.2 * (1 + more * is_b)) & (back["elapsed_days"] <= 30)]
    rows = pd.concat([events, back]).sort_values("user", kind="stable")
    return replace(observed, events=rows.astype({"event": "category"}))


def ratios(seeds: int) -> None:
    """B converts 40% more, under a 30-day window, and a ratio guards with a margin of 20%."""
    parts = {"numerator": {"event": "refund"}, "denominator": {"event": "purchase"}}
    metrics = {
        "conversion": Rate(event="purchase"),
        "order value": Ratio(numerator={"kind": "sum"}, denominator={"kind": "count"}),
        "refunds": Ratio(**parts, better="lower"),
    }
    print_header("Guardrail", "B's harm", "Ship before the window closes, %")
    for name, harm, harmed in (
        ("order value", "None", partial(shrunk, size=1, from_day=0)),
        ("order value", "20%, in all orders", partial(shrunk, size=0.8, from_day=0)),
        ("order value", "20%, in orders after day 7", partial(shrunk, size=0.8, from_day=7)),
        ("refunds", "None", partial(returned, more=0, after=(0, 8))),
        ("refunds", "20%, as quick as the others", partial(returned, more=0.2, after=(0, 8))),
        ("refunds", "30% more, after 10–20 days", partial(returned, more=0.3, after=(10, 21))),
        ("refunds", "Twice as many, after 21–28 days", partial(returned, more=1, after=(21, 29))),
    ):
        test, guardrails = pair(20_000, 0.4, days=30, window=30), {name: {"margin": 0.2}}
        runs = (
            calls_on(test, harmed(d), metrics, guardrails=guardrails) for d in draws(test, seeds)
        )
        print_row(name, harm, share([first_day(calls) < np.inf for calls in runs]))


def warnings(seeds: int) -> None:
    checks, day = (RATE_DROP, DELAY_MODEL, FADING_LIFT), np.arange(60)
    print_header("Site", "Window", *(f"`{check.name}`, %" for check in checks), "Any, %")
    for name, users, weekend, noise, window, change in (
        ("Weekends −25%, noise 5%", 20_000, 0.75, 0.05, 7, 1),
        ("Weekends −25%, noise 5%", 20_000, 0.75, 0.05, 30, 1),
        ("Weekends −40%, noise 10%", 20_000, 0.6, 0.1, 7, 1),
        ("Weekends +30%, noise 5%, 2,000 a day", 2000, 1.3, 0.05, 30, 1),
        ("Faulty: the first, halved from day 20", 20_000, 0.75, 0.05, 7, 1 - 0.5 * (day >= 20)),
        ("Faulty: the second, falling 2% a day", 20_000, 0.75, 0.05, 30, 0.98**day),
    ):
        runs = []
        for seed in range(seeds):
            rng = np.random.default_rng([users, window, seed])
            level = np.where((day + seed) % 7 > 4, weekend, 1) * rng.lognormal(0, noise, len(day))
            test = pair(users, 0, len(day), window=window)
            observed = observe(replace(test, rates=test.rates * (level * change)[:, None]), rng)
            data = primary_data(experiment_for(test), observed, dates(0, len(day)))
            found = (check.run(data, MemoryInputs(observed, [])) for check in checks)
            runs.append([any(f.status == "warn" for f in findings) for findings in found])
        print_row(name, window, *map(share, np.transpose(runs)), share(np.any(runs, axis=1)))


def power(seeds: int) -> None:
    """With the users that `plan` asks for, over 28 days."""
    print_header("Lift", "Window", "At most ÷ one look", "Ship, %", "On average ÷ one look")
    for lift, window in ((0.1, 1), (0.1, 7), (0.2, 30)):
        plan = liftline.plan(RATE, lift)
        test = pair(round(plan.with_end.users / 28), lift, 28, window=window)
        end = dates(27, 28)[0]
        runs = [calls_on(test, unvalued(d), end=end) for d in draws(test, seeds)]
        stops = np.array([first_day(calls) for calls in runs])
        at_most = np.sum(test.users) / plan.one_look.users
        used = at_most * np.minimum(stops, 28) / 28
        mean = f"{used.mean():.3f} ± {used.std() / np.sqrt(seeds):.3f}"
        print_row(f"{lift:+.0%}", window, f"{at_most:.3f}", share(stops < np.inf), mean)


def tails(seeds: int) -> None:
    """Equal arms of matured users, whose orders are log-normal with σ = 2."""
    rng, runs = np.random.default_rng(0), 20 * seeds

    def arm(users: int) -> Estimate:
        buyers = rng.binomial(users, RATE, runs)
        run, orders = np.repeat(np.arange(runs), buyers), rng.lognormal(0, 2, buyers.sum())
        mean, square = (np.bincount(run, orders**power, runs) / users for power in (1, 2))
        return Estimate.of(mean, (square - mean**2) / (users - 1), users)

    print_header("Split of 40,000 users", "Revenue's p < 0.05, %")
    for percent in (50, 45, 30, 10, 1):
        p_values = compare(arm(400 * (100 - percent)), arm(400 * percent)).p_value
        print_row(f"{100 - percent}/{percent}", share(p_values < 0.05))


PARTS = {
    part.__name__: part
    for part in (money, fading, closing, refunds, ratios, warnings, power, tails)
}

if __name__ == "__main__":
    seeds, *names = sys.argv[1:] or ["400"]
    for name in names or PARTS:
        PARTS[name](int(seeds))
