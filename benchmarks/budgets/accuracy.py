"""What budget plans lose against the true optimum, and how often their intervals hold.

Run with `python -m benchmarks.budgets.accuracy [SEEDS]`.
"""

import sys
from datetime import timedelta

import numpy as np
import pandas as pd

from liftline.budgets.outlook import build_outlook
from liftline.budgets.settings import Budget
from liftline.budgets.spend_log import channel_logs
from liftline.budgets.strategies import make_plan
from liftline.demo.simulators.spend import SpendScenario
from tests.simulators.best_spend import best_spend, best_split

FIRST_SEED = 2000
UNSEEN = {"unseen_demand": 0.1, "variation": 0.1}
# The share of revenue that has come in, by the day's age: Criteo's conversion delays.
LATE = tuple(np.interp(range(30), [0, 1, 3, 7, 14, 30], [0.389, 0.519, 0.627, 0.743, 0.855, 1]))

LIFTED = {
    "m·4x/(x+1)": SpendScenario(),
    "m·2.8(1−exp(−x/0.8))": SpendScenario(truth="exponential"),
    "m·4x/(x+m)": SpendScenario(truth="widening"),
    "4x/(x+1) + 2(m−0.5)": SpendScenario(truth="additive"),
    "m·2√x": SpendScenario(truth="square_root"),
    "m·1.5·ln(1+3x)": SpendScenario(truth="logarithmic"),
    "m·8x/(x+4)": SpendScenario(truth="nearly_straight"),
    "m·(2 + 4x/(x+1))": SpendScenario(truth="organic"),
    "Revenue takes 30 days to arrive": SpendScenario(arrived=LATE),
    "Twice the drift, twice as fast": SpendScenario(drift=0.16, drift_days=15),
    "60 days of history": SpendScenario(days=60),
}
BOUNDED = {
    "Unseen demand": SpendScenario(**UNSEEN),
    "Unseen demand; spend ignores the season": SpendScenario(**UNSEEN, follows_season=0),
    "Unseen demand; spend is already ideal": SpendScenario(**UNSEEN, follows_season=1),
    "Unseen demand; 10% jitter is logged": SpendScenario(**UNSEEN, jitter=0.1),
}


def score(scenario: SpendScenario, seed: int, **settings: object) -> dict[str, float]:
    """Percentages, for one simulated history."""
    world = scenario.simulate(seed)
    days, today = scenario.days_ahead, scenario.last_day
    total = days * scenario.unit * scenario.spend_level
    period = {"start": today + timedelta(1), "end": today + timedelta(days)}
    # Backtests take most of the time, and have no say in a plan.
    budget = Budget(**period, **settings).model_copy(update={"backtests": 0})
    outlook = build_outlook(budget, channel_logs(world.log), today)
    [plan] = make_plan(outlook, "fixed_total", total).spend
    [chosen] = make_plan(outlook, "max_profit", None).spend
    [usual] = outlook.portfolio.usual
    low, high = outlook.portfolio.total_range(plan[None], budget.confidence)

    def lost(spend: np.ndarray) -> float:
        return 100 * (1 - world.expected_revenue(spend).sum() / best)

    def profit(spend: np.ndarray) -> float:
        return (world.expected_revenue(spend) - spend).sum()

    best = world.expected_revenue(best_split(world, total)).sum()
    noise = np.random.default_rng([seed, 1]).normal(1, scenario.noise, days)
    earned = world.expected_revenue(plan) @ noise
    return {
        "Even split": lost(np.full(days, total / days)),
        "Usual pattern": lost(usual * total / usual.sum()),
        "`fixed_total`": lost(plan),
        "Profit lost by `max_profit`": 100 * (1 - profit(chosen) / profit(best_spend(world))),
        "Interval covers": 100 * (low <= earned <= high),
    }


def print_table(scenarios: dict[str, SpendScenario], seeds: int, **settings: object) -> None:
    for row, (name, scenario) in enumerate(scenarios.items()):
        runs = pd.DataFrame(score(scenario, FIRST_SEED + n, **settings) for n in range(seeds))
        if row == 0:
            print(f"\n| Scenario | {' | '.join(runs.columns)} |\n{'|---' * (runs.shape[1] + 1)}|")
        losses = [f"{runs[c].mean():.2f} ± {runs[c].sem():.2f}" for c in runs.columns[:-1]]
        covered = runs.iloc[:, -1]
        print(f"| {name} | {' | '.join(losses)} | {covered.mean():.0f} ± {covered.sem():.0f} |")


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    print_table(LIFTED, count, max_change=None)
    print_table(BOUNDED, count)
