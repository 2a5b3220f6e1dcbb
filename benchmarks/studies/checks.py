"""How often the checks on an experiment raise a true alarm, and a false one.

A test of 28 days has 1,000 users a variant a day and converts 10% against 13%; 18 days follow
the roll-out. Run with `python -m benchmarks.studies.checks`.
"""

import numpy as np

from benchmarks.studies.figures import print_table, share
from liftline.causal_checks.stats.groups import Groups
from liftline.causal_checks.stats.harm import Drawn, segment_effects
from liftline.causal_checks.stats.persistence import Fate, fate_of, forecast_rate
from liftline.studies.stats.effect import Effect
from liftline.studies.stats.regressors import Series

ROLLOUT_RUNS = 200
SEGMENT_RUNS = 25
TEST_DAYS, LATER_DAYS, USERS = 28, 18, 1_000
RATE, GAIN = 0.1, 0.03


def fate(seed: int, kept: float, daily_move: float) -> Fate:
    rng = np.random.default_rng(seed)
    later = np.arange(TEST_DAYS + LATER_DAYS) >= TEST_DAYS
    rate = RATE * np.exp(rng.normal(0, daily_move, len(later)).cumsum())
    users = USERS * (1 + later)
    seen = rng.binomial(users, rate + GAIN * kept * later) / users
    variant = rng.binomial(USERS, rate[~later] + GAIN).mean() / USERS
    control = seen[~later].mean()
    stderr = np.sqrt((variant * (1 - variant) + control * (1 - control)) / (USERS * TEST_DAYS))
    fit = forecast_rate(Series(seen, np.empty((len(seen), 0)), TEST_DAYS, (7,)))
    return fate_of(Effect.student(variant - control, stderr, np.inf), fit)


def finds_harm(seed: int, tablet_gain: float) -> bool:
    rng, size = np.random.default_rng(seed), 2 * USERS * TEST_DAYS
    traits = {"device": rng.choice(3, size, p=[0.15, 0.35, 0.5]), "source": rng.choice(3, size)}
    treated = rng.random(size) < 0.5
    chance = RATE + treated * np.where(traits["device"] == 0, tablet_gain, GAIN)
    outcome = 1.0 * (rng.random(size) < chance)
    users = Groups(treated, np.zeros(size, int), np.ones(size), outcome, np.zeros(size))
    members = {(name, str(n)): values == n for name, values in traits.items() for n in range(3)}
    effects = segment_effects(users, members, Drawn(np.arange(size), outcome))
    return any(effect.harmed for effect in effects)


def main() -> None:
    columns = {}
    for move in (0, 0.02):
        for name, kept in (("Gain lasts", 1), ("Gain vanishes", 0)):
            fates = np.array([fate(seed, kept, move) for seed in range(ROLLOUT_RUNS)])
            columns[f"{name}, rate moves {move:.0%} a day"] = {
                "Passes": share(fates == "held"),
                "Fails": share(fates == "lost"),
            }
    print_table(f"`gain_held`, {ROLLOUT_RUNS} runs", columns)
    for gain in (0, -0.03):
        found = share([finds_harm(seed, gain) for seed in range(SEGMENT_RUNS)])
        print(f"{100 * gain:+.0f} points on tablets: `harmed_segments` fails in {found}")


if __name__ == "__main__":
    main()
