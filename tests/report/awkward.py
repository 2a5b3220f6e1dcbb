"""A project with troublesome names, and with subjects that are huge or have little to show."""

import numpy as np
import pandas as pd

from liftline.demo.simulators.spend import SpendScenario
from tests.report.ordinary import LAST_DAY, START, write_settings, write_test

SCRIPT = "</script><script>alert(1)</script>"
LINK = '<a href="x">%{x}</a>&lt;'
FORMULA = "=1+1"
RICH_TEXT = "<r><t>x</t></r>"
VARIANTS = ["新しい見出し", SCRIPT, LINK, "새로운 제목", FORMULA, RICH_TEXT]
NAMES = "<b>夏のセール & 여름"


def write_awkward(site):
    rng = np.random.default_rng(0)
    sources = {kind: {"path": f"{kind}.csv"} for kind in ("clicks", "conversions", "spend")}
    write_settings(site, "liftline", start="2025-11-01", sources=sources)
    factors = {f"f{n}": [f"l{level}" for level in range(10)] for n in range(6)}
    patterns = ["/".join(f"l{n}" for n in row) for row in rng.integers(10, size=(300, 6))]
    many = [f"v{number}" for number in range(300)]
    logs = [
        write_test(
            site, rng, NAMES, VARIANTS, 100, [0.1, 0.5, 0.3, 0.2, 0.15, 0.1], segments="device"
        ),
        write_test(site, rng, "index", ["A", "B"], 100, [0.3, 0.1], value_per_conversion=5),
        write_test(site, rng, "Index", ["A", "B"], 1, [0, 0]),
        write_test(site, rng, "many", many, 1, [0.2] * 300),
        write_test(site, rng, "million", patterns, 1, [0.2] * 300, factors=factors),
    ]
    write_settings(site, "experiments/no_clicks", start=str(LAST_DAY), factors={"a": ["x", "y"]})
    write_settings(site, "experiments/mistyped", strat=str(START))
    clicks = pd.concat(clicks for clicks, _ in logs)
    site.write(
        "clicks.csv", clicks.assign(device=rng.choice([LINK, "007", "2026-01"], len(clicks)))
    )
    unreadable = pd.DataFrame({"timestamp": ["soon"] * 9, "user_id": "u"})
    site.write("conversions.csv", pd.concat([*(rows for _, rows in logs), unreadable]))
    _studies(site, rng)
    _budgets(site)


def _studies(site, rng):
    x = rng.normal(size=600)
    arm = rng.choice(["0", "メール", SCRIPT], 600)
    units = {"arm": arm, "x": x, "y": x + 2 * (arm == "メール") + rng.normal(size=600)}
    site.write("units.csv", pd.DataFrame(units))
    table = {"kind": "table", "treatment": "arm", "outcome": "y", "covariates": ["x"]}
    write_settings(site, "studies/index", path="units.csv", **table)
    site.write("series.csv", pd.DataFrame({"y": rng.normal(50, 1, 90) - 9 * (np.arange(90) > 69)}))
    write_settings(
        site, "studies/no_dates", kind="series", path="series.csv", outcome="y", start=71
    )
    period = {"start": "2026-03-05", "end": "2026-03-30"}
    write_settings(site, "studies/nobody", kind="campaign", exposure="nothing", **period)


def _budgets(site):
    channels = [
        SpendScenario(name, last_day=LAST_DAY, days=days, unit=1e6).simulate(days).log
        for name, days in (("検索", 120), (SCRIPT, 119), (FORMULA, 5))
    ]
    site.write("spend.csv", pd.concat(channels))
    write_settings(site, "budgets/index", start="2026-03-10", end="2026-03-31", target_roas=90)
    write_settings(site, "budgets/over", start="2026-02-01", end="2026-02-03")
    write_settings(site, "budgets/overspent", start="2026-03-01", end="2026-03-31", total=1)
