"""Tests that randomise accounts or blocks of time: false winners, power and coverage.

python -m benchmarks.experiments.units [calls|coverage|logs]
"""

import sys
import tempfile
from functools import partial

import numpy as np

from benchmarks.experiments.harness import (
    START,
    dates,
    first_ship,
    primary_data,
    print_header,
    print_row,
    share,
)
from liftline.experiments.settings import Experiment
from liftline.metrics.kinds.quantile import Quantile
from liftline.metrics.profile import ValueProfile
from liftline.stats.intervals import compare
from tests.experiments.scenes import Scenes
from tests.simulators.units import accounts, switchback

DAYS = 28
END = dates(0, DAYS)[-1]
SITES = {
    "20 accounts": (partial(accounts, count=20), 1.0),
    "100 accounts": (partial(accounts, count=100), 0.5),
    "100 very uneven accounts": (partial(accounts, count=100, unevenness=1.7), 1.0),
    "1,000 accounts": (partial(accounts, count=1000, users=30_000), 0.2),
    "Switchback, 2 hours": (switchback, 0.2),
    "Switchback, whole days": (partial(switchback, hours=24), 0.5),
}
"""Each with a lift that it might find."""


def analysed(draw, days, **settings):
    given = {"start": START, "window_days": draw.window, "variants": ["A", "B"], "unit": "unit"}
    experiment = Experiment.model_validate(given | settings).named("test")
    observed = draw.observations()
    if not experiment.unit:
        del observed.cohorts["unit"]
    return primary_data(experiment, observed, days)


def ships(draw, **settings):
    return first_ship(analysed(draw, dates(0, DAYS + draw.window), **settings)) < np.inf


def calls(runs=300):
    print_header(
        "Site", "No lift, no `unit`", "No lift", "No lift, planned end", "Lift", "Found",
        "Found, planned end",
    )  # fmt: skip
    for number, (name, (site, lift)) in enumerate(SITES.items()):
        rng = np.random.default_rng(number)
        alike, better = [site(rng) for _ in range(runs)], [site(rng, lift=lift) for _ in range(100)]
        false, true = (
            [share([ships(draw, end=end) for draw in draws]) for end in (None, END)]
            for draws in (alike, better)
        )
        naive = share([ships(draw, unit=None) for draw in alike[:100]])
        print_row(name, naive, *false, f"{lift:+.0%}", *true)
    rng = np.random.default_rng(0)
    faster = (accounts(rng, 100, users=100_000, spread=0.1, window=30, speed=2) for _ in range(100))
    print("\nB is only twice as fast, and ships:", share([*map(ships, faster)]))


def coverage(runs=200):
    print_header("Site", "Day 15", "Matured", "Revenue", "Upper quartile", "The textbook interval")
    for number, (name, (site, _)) in enumerate(SITES.items()):
        rng = np.random.default_rng([1, number])
        print_row(
            name,
            *map(share, zip(*(_covered(site(rng, lift=0.2)) for _ in range(runs)), strict=True)),
        )


def _covered(draw, lift=0.2):
    early, late = (analysed(draw, dates(day, day + 1)) for day in (14, DAYS + draw.window))
    found = [result.comparison for result in (early.results[0][0], *late.results[0][:2])]
    sizes = Quantile(of="events", quantile=0.75).estimate(late.groups[0], ValueProfile.plain(1))
    size = compare(sizes.control.estimate, sizes.variant.estimate)
    # An interval that cannot be given excludes nothing.
    return (
        *(not (each.lift_low[0, 1] > lift or each.lift_high[0, 1] < lift) for each in found),
        not size.p_value[0, 1] < 0.05,
        abs(found[1].lift[0, 1] - lift) < 1.96 * found[1].lift_se[0, 1],
    )


def logs(runs=40, undeclared=5):
    print_header("Site", "Tests", "Ever ship", "Alarms while users enrol", "Found without `unit`")
    rng = np.random.default_rng(2)
    for name in ("20 accounts", "100 accounts", "1,000 accounts", "Switchback, 2 hours"):
        with tempfile.TemporaryDirectory() as folder:
            scenes = Scenes(folder)
            for number in range(runs + undeclared):
                test, unit = (
                    (f"t{number}", "unit: account_id") if number < runs else (f"u{number}", "")
                )
                settings = f"variants: [A, B]\nwindow_days: 7\nend: {END}\n{unit}"
                scenes.add(test, settings, *SITES[name][0](rng, users=5000).logs(test, START))
            scenes.run(dates(0, DAYS + 7)[-1])
            [(shipped, found)] = scenes.rows(
                "select count(distinct experiment) "
                "filter (experiment ^@ 't' and decision = 'ship'), "
                "count(distinct experiment) filter ('`unit: account_id`' in reason) from decisions"
            )
            alarms = scenes.rows(
                "select concat_ws(' ', check_name, status, count(distinct subject)) "
                f"from health_checks where subject ^@ 't' and status <> 'pass' "
                f"and as_of <= '{END}' group by check_name, status order by 1"
            )
        listed = ", ".join(alarm for (alarm,) in alarms) or "None"
        print_row(name, runs, shipped, listed, f"{found} of {undeclared}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("calls", "coverage", "logs"):
        globals()[part]()
