"""A shop in yen, with a subject in each ordinary situation that a page must make plain."""

import json
from datetime import date

import numpy as np
import pandas as pd

from liftline.demo.simulators.delayed import DelayedTest
from liftline.demo.simulators.spend import SpendScenario
from tests.simulators.panels import long_rows, regional_sales

START, LAST_DAY = date(2026, 3, 1), date(2026, 3, 12)

LONG = [
    f"checkout_redesign_spring_{size}_button_with_free_shipping_and_a_longer_return_policy"
    for size in ("small", "large", "round")
]
JAPANESE = [
    f"春の新生活応援キャンペーン限定トップページの{colour}いボタンと送料無料のお知らせと返品保証つきの案内"
    for colour in "赤青白"
]
BUDGET = 9_000_000


def write_ordinary(site):
    rng = np.random.default_rng(0)
    sources = {kind: {"path": f"{kind}.csv"} for kind in ("clicks", "conversions", "spend")}
    write_settings(site, "liftline", start="2025-11-01", currency="JPY", sources=sources)
    about = {"owner": "growth", "tags": ["checkout", "mobile"], "hypothesis": "Fewer fields"}
    outcome = {"variant": "B", "day": "2026-03-11"}
    logs = [
        write_test(site, rng, "winner", "AB", 300, [0.1, 0.2], **about),
        write_test(site, rng, "shipped", "AB", 200, [0.1, 0.3], days=10, outcome=outcome),
        write_test(site, rng, "long", LONG, 50, [0.2] * 3, owner="design"),
        write_test(site, rng, "japanese", JAPANESE, 50, [0.2] * 3),
        write_test(site, rng, "twelve", "ABCDEFGHIJKL", 10, [0.2] * 12),
        write_test(site, rng, "short", "AB", 40, [0.1, 0.1], end="2026-03-20"),
        write_test(site, rng, "young", "AB", 150, [0.03, 0.08], days=2, start=date(2026, 3, 11)),
        write_test(site, rng, "nobody_buys", "AB", 20, [0, 0]),
        write_test(site, rng, "settled", "AB", 100, [0.3, 0.1], days=2, end="2026-03-02"),
    ]
    write_settings(site, "experiments/next_month", start="2026-04-06", variants=["A", "B"])
    clicks = pd.concat(clicks for clicks, _ in logs)
    # Its users come back, so the shipped test's results stand as they were on the eve.
    again = clicks.query("experiment == 'shipped' and timestamp < '2026-03-10'")[::5]
    again = again.assign(timestamp=again["timestamp"] + pd.Timedelta(days=1))
    site.write("clicks.csv", pd.concat([clicks, again]))
    orders = pd.concat(orders for _, orders in logs if len(orders))
    site.write("conversions.csv", orders.assign(revenue=(orders["revenue"] * 100).round()))
    _studies(site)
    _budget(site)


def write_settings(site, file, **settings):
    site.write(f"{file}.yaml", json.dumps(settings, ensure_ascii=False, default=str))


def write_test(site, rng, name, variants, users, rates, days=12, start=START, **settings):
    """Writes its settings, and gives its clicks and conversions."""
    test = DelayedTest([[users] * len(variants)] * days, rates, 7)
    clicks, conversions = test.logs(rng, name, start)
    clicks["variant"] = clicks["variant"].map(dict(zip(test.variants, variants, strict=True)))
    arms = {} if "factors" in settings else {"variants": list(variants)}
    write_settings(site, f"experiments/{name}", start=start, window_days=7, **arms, **settings)
    return clicks, conversions


def write_regions(site, lift):
    sales = 1000 * regional_sales(0, regions=12)
    sales[52:, 3] *= 1 + lift
    site.write("regions.csv", long_rows(sales))


def _studies(site):
    write_regions(site, lift=0.3)
    site.write("quiet.csv", long_rows(1000 * regional_sales(1, regions=1)))
    weekly = {"date": "week", "outcome": "sales", "start": "2026-01-05"}
    panel = {"kind": "panel", "path": "regions.csv", "unit": "region", "treated": ["r03"]}
    write_settings(site, "studies/television", **panel, **weekly)
    write_settings(site, "studies/posters", kind="series", path="quiet.csv", **weekly)
    period = {"start": "2026-04-01", "end": "2026-04-14"}
    write_settings(site, "studies/spring_sale", kind="campaign", exposure="sale", **period)


def _budget(site):
    channels = [
        SpendScenario(name, last_day=LAST_DAY, days=120, unit=1e5, spend_level=level).simulate(seed)
        for seed, (name, level) in enumerate({"search": 0.4, "display": 2.5}.items())
    ]
    site.write("spend.csv", pd.concat(channel.log for channel in channels))
    period = {"start": "2026-03-01", "end": "2026-03-31"}
    write_settings(site, "budgets/march", **period, total=BUDGET, jitter=0.1)
