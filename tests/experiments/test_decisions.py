import numpy as np
import pandas as pd
import pytest

from liftline.demo.simulators.delayed import DelayedTest
from tests.experiments.scenes import START, Scenes, day, exact_logs
from tests.support import assert_same_tables

PAIR = "variants: [A, B]\nwindow_days: 2\n"
METRICS = """
metrics:
  conversion: {event: purchase}
  complaints: {event: complaint, better: lower}
"""
CLEAR = (0, "A", 200, 2000), (0, "B", 400, 2000)
NARROW = (0, "A", 200, 2000), (0, "B", 252, 2000)


def add(site, name, settings, *cohorts, complaints=()):
    clicks, purchases = exact_logs(name, *cohorts)
    events = [purchases.assign(event="purchase")]
    if complaints:
        events.append(exact_logs(name, *complaints)[1].assign(event="complaint"))
    site.add(name, settings, clicks, pd.concat(events))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    # In `fading`, the variants really do trade rates between these days.
    accepted = f"accepted: [{{source: clicks, day: {day(0)}, until: {day(3)}}}]"
    site = Scenes(tmp_path_factory.mktemp("decisions"), METRICS + accepted)
    add(site, "winner", PAIR + "value_per_conversion: 50", *CLEAR)
    add(site, "loser", PAIR + "control: B", *CLEAR)
    add(site, "patient", PAIR + "decision: {min_days: 5}", *CLEAR)
    add(site, "tiny", PAIR, (0, "A", 0, 20), (0, "B", 20, 20))
    add(site, "open", PAIR, *NARROW)
    add(site, "ended", PAIR + "end: 2026-03-02", *NARROW)
    add(site, "tie", PAIR + "end: 2026-03-02", (0, "A", 200, 2000), (0, "B", 210, 2000))
    add(
        site, "futile", PAIR + "decision: {min_lift: 0.6}", (0, "A", 200, 2000), (0, "B", 200, 2000)
    )
    add(
        site,
        "fading",
        PAIR,
        *CLEAR,
        (3, "A", 400, 2000),
        (3, "B", 250, 2000),
        (5, "A", 300, 1000),
        (5, "B", 200, 1000),
    )
    costs = "variants: {A: {}, B: {cost_per_user: 9}}\nwindow_days: 2\nvalue_per_conversion: 50\n"
    add(site, "costly", costs, *CLEAR)
    add(site, "vetoed", costs + "primary: conversion", *CLEAR)
    guarded = PAIR + "guardrails: {complaints: {margin: 0.5}}"
    for name, (ours, theirs) in {
        "safe": (300, 300),
        "unsure": (20, 20),
        "harmful": (50, 300),
    }.items():
        add(site, name, guarded, *CLEAR, complaints=[(0, "A", ours, 2000), (0, "B", theirs, 2000)])
    three = guarded.replace("[A, B]", "[A, B, C]")
    complaints = [(0, "A", 300, 2000), (0, "B", 300, 2000), (0, "C", 900, 2000)]
    add(site, "runner_up", three, *CLEAR, (0, "C", 600, 2000), complaints=complaints)
    assert not site.run(day(5)).problems
    return site


@pytest.mark.parametrize(
    ("name", "calls", "words"),
    [
        ("winner", "..SSSS", "gains an estimated 4.86 in revenue per user, or 583,071 over 30"),
        ("loser", "..KKKK", "Keep B: it beats every variant"),
        ("patient", "....SS", "Ship B."),
        ("tiny", "......", "each need 30"),
        ("open", "......", "no clear winner"),
        ("ended", "..SSSS", "Ship B."),
        ("tie", "...KKK", "planned end"),
        ("futile", "..KKKK", "improve conversion by 60%"),
        ("fading", "..SSS.", "no clear winner"),
        ("costly", "..KKKK", "loses an estimated 4.14 in profit"),
        ("vetoed", "..KKKK", "harms profit"),
        ("safe", "..SSSS", "Ship B."),
        ("unsure", "......", "Harm to complaints beyond the margin is not ruled out"),
        ("harmful", "..KKKK", "harms complaints"),
        ("runner_up", "..SSSS", "C is further ahead on conversion, but is passed over. It harms"),
    ],
)
def test_calls_by_day(site, name, calls, words):
    letters = {"continue": ".", "ship": "S", "keep_control": "K"}
    assert "".join(map(letters.get, site.daily("decisions", "decision", name))) == calls
    assert site.daily("decisions", "provisional", name) == [True] * 2 + [False] * 4
    assert words in site.last("decisions", name).reason[0]


def test_a_call_outlasts_a_dip_in_the_evidence(site):
    assert site.daily("comparisons", "seq_low", "fading", "metric = 'conversion'")[3] < 0
    assert "as decided on 2026-03-03" in site.daily("decisions", "reason", "fading")[3]


@pytest.mark.parametrize("name", ["open", "ended"])
def test_the_range_in_a_reason_is_published(site, name):
    [row] = site.last("comparisons", name, "metric = 'conversion'").itertuples()
    quoted = f"plausibly {row.decision_lift_low:+.1%} to {row.decision_lift_high:+.1%}"
    assert quoted in site.last("decisions", name).reason[0]
    assert row.seq_low < 0
    assert (row.decision_low > 0) if name == "ended" else (row.decision_low == row.seq_low)


def test_running_day_by_day_gives_the_same_rows(tmp_path):
    """Caps, quantiles, CUPED, segments and held calls must all ignore later events."""
    rng = np.random.default_rng(0)
    users = [[200, 200, 200]] * 3 + [[100, 400, 100]] * 3
    clicks, orders = DelayedTest(users, [0.1, 0.25, 0.1], 2, repeats=0.5).logs(rng, "t", START)
    clicks["town"] = rng.integers(25, size=len(clicks))
    again = clicks.sample(40, random_state=0).assign(timestamp=pd.Timestamp(day(5)), variant="C")
    earlier = orders.sample(200, random_state=0).assign(timestamp=pd.Timestamp(day(-1)))
    metrics = "metrics: {trimmed: {kind: sum, cap_quantile: 0.9}, median: {kind: quantile}}"
    settings = "variants: [A, B, C]\nwindow_days: 2\nsecondary: [trimmed, median]\nsegments: town\n"
    ramp = "cuped_days: 7\nsplits: {2026-03-04: {A: 1, B: 4, C: 1}}"
    found = []
    for route in ([0, 2, 3, 4, 5, 16, 20], [20]):
        site = Scenes(tmp_path / str(len(route)), metrics)
        site.add("t", settings + ramp, pd.concat([clicks, again]), pd.concat([orders, earlier]))
        even = pd.concat([clicks, again]).query("timestamp < '2026-03-04' or variant == 'C'")
        site.add("even", settings, even.assign(experiment="even"))
        for number in route:
            assert not site.run(day(number)).problems
        found.append(site.tables())
    assert_same_tables(*found)
    assert "ship" in set(found[0]["decisions"]["decision"])


def test_a_large_factorial_reports_its_best_observed_patterns(tmp_path):
    rng = np.random.default_rng(0)
    clicks, orders = exact_logs("t", (0, "x", 50, 500), (1, "x", 300, 3000))
    clicks["variant"] = ["/".join(f"{n:04}") for n in rng.integers(10_000, size=len(clicks))]
    site = Scenes(tmp_path)
    factors = "".join(f"  {name}: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n" for name in "wxyz")
    site.add("t", f"factors:\n{factors}", clicks, orders)
    assert not site.run(day(1)).problems
    rows = site.last("variant_estimates", "t", "metric = 'conversion'")
    assert len(rows) == 101
    assert rows["users"].max() == clicks["variant"].value_counts().max()
    checks = site.last("health_checks", "t").set_index("check_name")
    assert "the 100 with the most users" in checks.detail["data_found"]
    assert checks.status["sample_ratio"] == "pass"
