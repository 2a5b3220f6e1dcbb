"""How often each kind of metric's intervals hold the truth, from log files to the warehouse.

Each of an experiment's segments has users of its own, and so is a test in itself.
Run with `python -m benchmarks.experiments.metric_kinds [EXPERIMENTS]`.
"""

import sys
from dataclasses import replace
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.experiments.harness import START, dates, print_header, print_row, share
from liftline.engine.results.staleness import Staleness
from liftline.stats.lag_weights import day_weights
from tests.simulators.browsing import METRICS, YEN_PER_DOLLAR, Browsing, plain_values
from tests.support import Site

DAYS, SEGMENTS, AT_ONCE = 14, 20, 10
PROJECT = f"""
start: 2026-02-15
currency: USD
sources:
  clicks: {{path: clicks/*.parquet}}
  conversions: {{path: conversions/*.parquet}}
  exchange_rates: {{path: rates.csv}}
metrics:{METRICS}"""
EVEN = Browsing(np.full((DAYS, 2), 50 * SEGMENTS))
RAMP = Browsing(
    np.repeat([[80, 20], [50, 50]], [5, DAYS - 5], axis=0) * SEGMENTS,
    daily_slowdown=0.02,
    has_past=True,
)
SCENES = {
    "Even split": (EVEN, "variants: [A, B]"),
    "Ramp and CUPED": (
        RAMP,
        "variants: {A: {weight: 4}, B: {weight: 1}}\n"
        f"splits: {{{dates(5, 6)[0]}: {{A: 1, B: 1}}}}\ncuped_days: 11",
    ),
}


def true_values(shop: Browsing) -> pd.DataFrame:
    """From four million users, whose days mix as a comparison's do.

    Only page speed drifts, and the last day's users have not matured for its quantiles.
    """
    weights = day_weights(*shop.users.T)
    values = []
    for days in (DAYS, DAYS - 1)[: 1 + bool(shop.daily_slowdown)]:
        users = (2e6 * weights[:days] / weights[:days].sum()).astype(int)
        many = replace(shop, users=np.column_stack([users, users]), has_past=False)
        values.append(plain_values(*many.draw(np.random.default_rng(0))))
    values[0].update(values[-1].loc[["median_load", "slow_pages"]])
    return values[0]


def run(shop: Browsing, settings: str, numbers: range) -> list[pd.DataFrame]:
    """The segments' estimates and comparisons on the last day of enrolment."""
    with TemporaryDirectory() as folder:
        site, today = Site(folder), dates(0, DAYS)[-1]
        site.write("liftline.yaml", PROJECT)
        site.write("rates.csv", f"date,currency,rate\n2026-01-01,JPY,{1 / YEN_PER_DOLLAR}\n")
        for number in numbers:
            name = f"e{number}"
            clicks, conversions = shop.logs(np.random.default_rng([1, number]), name)
            site.write(f"clicks/{name}.parquet", clicks.assign(part=clicks.index % SEGMENTS))
            site.write(f"conversions/{name}.parquet", conversions)
            site.write(
                f"experiments/{name}.yaml",
                f"start: {START}\nwindow_days: 7\nsegments: [part]\n{settings}\n"
                "secondary: [shoe_buyers, shoe_margin, load_time, slow_share, paid, checkout, "
                "median_load, slow_pages, median_order]",
            )
        # A day's rows do not depend on the other days, which would be most of the cost.
        with mock.patch.object(Staleness, "first_day", return_value=today):
            if problems := site.run(today).problems:
                raise RuntimeError(problems[0].message)
        tables = ("segment_estimates", "segment_comparisons")
        return [site.sql(f"from {table} where as_of = '{today}'") for table in tables]


def main(experiments: int = 50) -> None:
    for scene, (shop, settings) in SCENES.items():
        batches = [range(experiments)[n : n + AT_ONCE] for n in range(0, experiments, AT_ONCE)]
        runs = [run(shop, settings, numbers) for numbers in batches]
        levels, diffs = map(pd.concat, zip(*runs, strict=True))
        print_header(scene, "Variants' intervals cover, %", "Differences' intervals cover, %")
        for metric, true in true_values(shop).iterrows():
            level, diff = levels[levels["metric"] == metric], diffs[diffs["metric"] == metric]
            value, gap = level["variant"].map(true), true["B"] - true["A"]
            print_row(
                metric,
                share((level["ci_low"] <= value) & (value <= level["ci_high"])),
                share((diff["diff_low"] <= gap) & (gap <= diff["diff_high"])),
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
