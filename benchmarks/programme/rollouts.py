"""How often is a roll-out recognised, and how often is something else taken for one?

Run with `python -m benchmarks.programme.rollouts [SITES]`.
"""

import sys
from datetime import date

import numpy as np
import pandas as pd

from benchmarks.experiments.harness import print_header, print_row, share
from liftline.experiments.rollouts.recognition import Recognition
from liftline.experiments.rollouts.traffic import Traffic
from liftline.experiments.settings import Experiment

BEFORE, AFTER = 14, 21
TEST = Experiment(start=date(2026, 3, 1), variants=["A", "B"])
EVEN = pd.DataFrame({"day": 0, "variant": ["A", "B"], "share": 0.5})
CHANGES = {
    "Everyone gets B": ([1], 0),
    "The same in mid-day, with 2% stragglers": ([0.7, 0.98], 0),
    "A ramp: 70%, 90%, all, three days each": ([0.7] * 3 + [0.9] * 3 + [1], 0),
    "Nothing": ([0.5], 0),
    "70% from then on": ([0.7], 0),
    "A third of A is no longer logged": ([0.5], 1 / 3),
    "None of A is logged": ([0.5], 1),
}
"""B's share from the first day of the change, and the share of A's users that is lost."""


def sightings(shares, lost, users_a_day, rng):
    """On a site with quiet weekends and a level that wanders, where B has been called for."""
    days = np.arange(BEFORE + AFTER)
    level = np.exp(rng.normal(0, 0.02, len(days)).cumsum() + rng.normal(0, 0.08, len(days)))
    level *= users_a_day * np.where((days + rng.integers(7)) % 7 < 2, 0.6, 1.16)
    of_b = np.append([0.5] * BEFORE, np.take(shares, range(AFTER), mode="clip"))
    users = rng.poisson(level * [(1 - of_b) * (1 - lost * (days >= BEFORE)), of_b]).ravel()
    rows = pd.DataFrame({"day": np.tile(days, 2), "variant": np.repeat(["A", "B"], len(days))})
    rows = rows.assign(visitors=users, newcomers=users, latecomers=0)[users > 0]
    traffic = Traffic.of(TEST, rows, EVEN, len(days))
    return list(Recognition(traffic, 0, len(days), lambda variant, day: variant == 1).by_day())


def main(sites=300):
    sizes = (20, 200, 20_000)
    print_header(f"From day {BEFORE + 1}", *(f"{size:,} users a day" for size in sizes))
    for name, change in CHANGES.items():
        rng, cells = np.random.default_rng(0), []
        for size in sizes:
            found = [sightings(*change, size, rng) for _ in range(sites)]
            is_healthy = change == ([0.5], 0)
            cells.append(share([any(days) if is_healthy else bool(days[-1]) for days in found]))
        print_row(name, *cells)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
