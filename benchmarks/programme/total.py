"""Does the interval of a programme's summed gain hold the truth?

Run with `python -m benchmarks.programme.total [PROGRAMMES]`.
"""

import sys

import numpy as np

from benchmarks.experiments.expected_gain import log_lift
from benchmarks.experiments.harness import (
    dates,
    experiment_for,
    observe,
    primary_data,
    print_header,
    print_row,
    share,
)
from liftline.demo.simulators.delayed import DelayedTest
from liftline.experiments.decision.analysis import daily_calls
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.money import MEASURED
from liftline.experiments.stats.lift_prior import LiftPrior, PastTest
from liftline.programme.stats.total import total_gain
from liftline.stats.sequential import boundary

DAYS, FIRST_LOOK, RATE, BASKET = 28, 8, 0.05, 50
LIFTS = {
    "None": lambda rng, n: np.zeros(n),
    "SD 2%": lambda rng, n: rng.normal(0, 0.02, n),
    "SD 4%": lambda rng, n: rng.normal(0, 0.04, n),
    "SD 10%": lambda rng, n: rng.normal(0, 0.1, n),
    "Mean −2%, Student's t(3) × 3%": lambda rng, n: rng.standard_t(3, n) * 0.03 - 0.02,
    "+8% in a fifth, else none": lambda rng, n: 0.08 * (rng.random(n) < 0.2),
}


def programme(lifts, rng, ships_leaders=False, fewest=1):
    """The true sum of what shipped, its plain sum and its `Total`; None if too few shipped."""
    tests, age = np.arange(len(lifts)), np.arange(1, DAYS + 1)
    per_arm = np.exp(rng.uniform(np.log(1000), np.log(20_000), (len(lifts), 1))).astype(int)
    rates = RATE * np.stack([np.ones(len(lifts)), 1 + lifts.clip(-0.8, 3)])
    buyers = rng.binomial(per_arm, rates[..., None], (*rates.shape, DAYS)).cumsum(axis=2)
    lift, se = log_lift(*buyers, (age * per_arm,) * 2)
    wins = (lift > boundary(age / 14) * se) & (age >= FIRST_LOOK)
    stop = np.where(wins.any(axis=1), wins.argmax(axis=1), DAYS - 1)
    lift, se = lift[tests, stop], se[tests, stop]
    shipped = np.flatnonzero(wins.any(axis=1) | (ships_leaders & (lift > 0)))
    if len(shipped) < fewest:
        return None
    past = [PastTest((x,), (s,)) for x, s in zip(lift, se, strict=True)]
    expected = [LiftPrior(past[:test]).expected(lift[test], se[test]) for test in shipped]
    base = (60 * buyers[0, tests, stop] / (stop + 1))[shipped]
    measured = base * np.expm1(lift[shipped])
    errors = base * se[shipped] * np.exp(lift[shipped] / 2)
    truth = (60 * per_arm[:, 0] * (rates[1] - RATE))[shipped].sum()
    return truth, measured.sum(), total_gain(base * np.expm1(expected), measured, errors)


def coverage(draw, tests, programmes, ships_leaders=False, fewest=1):
    """For each programme that shipped enough tests, whether the interval held the truth."""
    rng = np.random.default_rng(tests)
    found = (programme(draw(rng, tests), rng, ships_leaders, fewest) for _ in range(programmes))
    return [total.low <= truth <= total.high for truth, _, total in filter(None, found)]


def through_the_rule(lifts, rng):
    """Whether the total held the truth, with delays, baskets and the product's own decisions."""
    truth, gains = 0, []
    for lift in lifts:
        test = DelayedTest([[2000, 2000]] * DAYS, [RATE, RATE * (1 + lift)], longest_delay=7)
        data = primary_data(experiment_for(test), observe(test, rng), dates(0, DAYS))
        calls = (call for call in daily_calls(data, Held(), {}) if call.held.decision == "ship")
        if call := next(calls, None):
            gains.append([call.explanation.money[name] for name in ("gain_per_user", *MEASURED)])
            truth += RATE * lift * BASKET
    total = total_gain(*np.transpose(gains)) if gains else None
    return total and total.low <= truth <= total.high


def main(programmes=1000):
    # A lone test is quoted with its own interval, so a total has two tests or more.
    print_header("True lifts", "Tests", "Shipped two", "Covered", "Covered, if every leader ships")
    for name, draw in LIFTS.items():
        for tests in (5, 30):
            winners, leaders = (
                coverage(draw, tests, programmes, each, fewest=2) for each in (False, True)
            )
            print_row(name, tests, len(winners), share(winners) if winners else "", share(leaders))

    print_header("True lifts, in 5 tests through the rule", "Shipped any", "Covered")
    for name in ("SD 4%", "SD 10%"):
        rng, runs = np.random.default_rng(0), programmes // 4
        found = [through_the_rule(LIFTS[name](rng, 5), rng) for _ in range(runs)]
        found = [covered for covered in found if covered is not None]
        print_row(name, f"{len(found) / runs:.0%}", share(found))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
