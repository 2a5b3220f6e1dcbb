"""What metrics that measure nothing, and windows of different lengths, do to a call."""

import numpy as np
import pandas as pd
import pytest

import liftline
from tests.experiments.scenes import START, Scenes, day

METRICS = """
metrics:
  bought: {event: purchase}
  capitalised: {event: Purchase}
  crashes: {event: crash, better: lower}
  paid: {event: payment}
  paid_in_time: {event: payment, window_days: 16}
  signed_up: {event: signup, window_days: 1}
  errors: {event: error, window_days: 0, better: lower}
  order_value: {kind: ratio, event: purchase, numerator: {kind: sum}, denominator: {kind: count}}
  second_week: {kind: retention, after_days: 7}
  backwards: {kind: funnel, steps: [purchase, cart]}
  unsaid: {event: js_error}
  orders: {kind: count}
  latency: {kind: quantile, of: events, event: view, value: ms, window_days: 0, better: lower}
"""
LAST = 18


def logs(name, daily=60, **events):
    """Each event has its share of A's users and of B's, and a delay or a way to draw one."""
    rng, users = np.random.default_rng(0), np.arange(2 * daily * (LAST + 1))
    clicked = pd.Timestamp(START) + pd.to_timedelta(users // (2 * daily) * 24 + 6, "h")
    clicks = pd.DataFrame({"timestamp": clicked, "user_id": [f"{name}{n}" for n in users]})
    rows = []
    for event, (in_a, in_b, delay) in events.items():
        took = clicks[users // 2 % daily < daily * np.where(users % 2, in_b, in_a)].copy()
        took["timestamp"] += pd.to_timedelta(
            delay(rng, len(took)) if callable(delay) else delay, "D"
        )
        amounts = rng.uniform(40, 60, len(took)) if event in ("purchase", "refund") else None
        rows.append(took.assign(event=event, revenue=amounts))
    variant = np.where(users % 2, "B", "A")
    return clicks.assign(experiment=name, variant=variant), pd.concat(rows)


def quick(rng, count):
    return rng.exponential(1, count)


WINS = (0.2, 0.4, 0.1)
SCENES = {
    "carts": ("window_days: 7", {"cart": (0.3, 0.6, 0.1), "purchase": (0.2, 0.15, 0.2)}),
    "carts_aside": (
        "window_days: 7\nprimary: bought\nsecondary: [orders]",
        {"cart": (0.5, 0.5, 0.1), "purchase": WINS},
    ),
    "refunds": ("window_days: 7", {"purchase": WINS, "refund": (0.02, 0.02, 2)}),
    "spellings": ("window_days: 7", {"Order Completed": WINS, "order_completed": WINS}),
    "capital": ("primary: capitalised", {"purchase": WINS}),
    "no_crashes": ("window_days: 7\nguardrails: [crashes]", {"purchase": WINS}),
    "no_crashes_aside": ("window_days: 7\nsecondary: [crashes]", {"purchase": WINS}),
    "short": ("window_days: 7\nprimary: paid", {"payment": (0.2, 0.4, 14)}),
    "trial": ("window_days: 7\nprimary: paid_in_time", {"payment": (0.2, 0.4, 14)}),
    "same_day": (
        "window_days: 90\nprimary: bought\nguardrails: [errors]",
        {"purchase": WINS, "error": (0.1, 0.4, 0.2)},
    ),
    "long_guard": (
        "primary: signed_up\nguardrails: {paid_in_time: {margin: 0.5}}",
        {"signup": WINS, "payment": (0.3, 0.3, lambda rng, count: rng.uniform(0, 15, count))},
    ),
    "backwards": ("window_days: 1\nprimary: backwards", {"cart": (1, 1, 0), "purchase": WINS}),
    "unsaid": (
        "window_days: 1\nprimary: bought\nguardrails: [unsaid]",
        {"js_error": WINS, "purchase": WINS},
    ),
    "ratio_guard": (
        "guardrails: {order_value: {margin: 0.1}}",
        {"daily": 400, "purchase": (0.3, 0.6, quick)},
    ),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Scenes(tmp_path_factory.mktemp("calls"), METRICS)
    for name, (settings, events) in SCENES.items():
        site.add(name, f"variants: [A, B]\n{settings}", *logs(name, **events))
    for name, blank_in in (("tied", "AB"), ("blank_in_b", "B")):
        clicks, events = logs(name, purchase=WINS, view=(1, 1, 0))
        number = events["user_id"].str.removeprefix(name).astype(int)
        is_blank = (number // 2 % 12 == 0) & (number % 2).isin(map("AB".index, blank_in))
        ms = (100 * (3 + (number // 2 % 5 == 0) - (number // 2 % 5 == 1))).mask(is_blank)
        settings = "window_days: 1\nprimary: bought\nguardrails: {latency: {margin: 0.1}}"
        site.add(name, f"variants: [A, B]\n{settings}", clicks, events.assign(ms=ms))
    site.add("never", "variants: [A, B]\nwindow_days: 7\nprimary: second_week")
    site.run(day(LAST))
    return site


def matches(site, name, column):
    return site.daily("health_checks", column, name, "check_name = 'metric_matches'")


def calls(site, name):
    return site.daily("decisions", "decision", name)


def test_the_built_ins_are_null_in_a_log_of_several_events(site):
    rows = site.last("variant_estimates", "carts")
    assert rows["estimate"].isna().all()
    assert rows["reason"].str.contains("several events: 'cart' and 'purchase'").all()
    assert set(calls(site, "carts")) == {"invalid"}
    assert matches(site, "carts_aside", "status")[-1] == "warn"
    assert calls(site, "carts_aside")[-1] == "ship"


@pytest.mark.parametrize("name", ["refunds", "spellings", "trial"])
def test_a_healthy_log_never_trips_the_check(site, name):
    assert set(matches(site, name, "status")) == {"pass"}
    assert calls(site, name)[-1] == "ship"


def test_a_mistyped_event_fails_at_once_and_names_the_nearest(site):
    assert set(calls(site, "capital")) == {"invalid"}
    assert "The nearest event in the log is 'purchase'" in matches(site, "capital", "detail")[0]


def test_a_guardrail_with_no_events_does_not_pass(site):
    assert calls(site, "no_crashes") == ["continue"] * 7 + ["invalid"] * (LAST - 6)
    assert matches(site, "no_crashes_aside", "status")[-1] == "warn"
    assert calls(site, "no_crashes_aside")[-1] == "ship"


def test_events_that_come_after_the_window_name_the_window_that_they_need(site):
    assert "Give it `window_days: 14` or more" in matches(site, "short", "detail")[14]
    assert calls(site, "short")[-1] == "invalid"
    assert calls(site, "trial").index("ship") == 16


def test_a_metric_that_starts_as_its_window_closes_is_a_settings_error(site):
    [(name, message)] = site.rows("select name, message from problems")
    assert name == "never"
    assert "looks 7 days after the first click, but window_days is 7" in message


def test_a_count_of_mixed_events_is_named(site):
    assert "orders counts 'cart' and 'purchase' alike" in matches(site, "carts_aside", "detail")[-1]


def test_a_funnel_that_nobody_takes_in_order_matches_nothing(site):
    assert calls(site, "backwards")[-1] == "invalid"
    assert "the steps in that order" in matches(site, "backwards", "detail")[-1]


def test_a_guardrail_on_errors_must_say_which_way_is_good(site):
    assert set(calls(site, "unsaid")) == {"invalid"}
    assert "Give it `better: lower`" in matches(site, "unsaid", "detail")[-1]


def test_a_quantile_among_tied_values_can_pass_unless_the_variant_lacks_more_of_them(site):
    assert calls(site, "tied")[-1] == "ship"
    assert calls(site, "blank_in_b")[-1] == "invalid"
    detail = matches(site, "blank_in_b", "detail")[-1]
    assert "'ms' is blank in 8.3% of its events in B, against 0.0% in A" in detail


def test_a_same_day_guardrail_does_not_wait_for_the_experiments_window(site):
    assert calls(site, "same_day").index("keep_control") <= 3
    assert "It harms errors" in site.daily("decisions", "reason", "same_day")[-1]


def test_a_ship_waits_for_a_guardrail_with_a_longer_window(site):
    assert calls(site, "long_guard").index("ship") == 16
    reason = site.daily("decisions", "reason", "long_guard")[10]
    assert f"take paid_in_time past the margin. That is known on {day(16)}" in reason


def test_a_ratio_guardrail_allows_an_early_call(site):
    assert 7 <= calls(site, "ratio_guard").index("ship") <= 14


def test_analyze_logs_calls_a_better_variant_early_but_not_a_faster_one():
    clicks, orders = logs("", 300, purchase=(0.3, 0.6, quick))
    better = liftline.analyze_logs(clicks, orders, as_of=day(10))["conversion"]
    assert (better.early_calls, better.provisional_until) == (("B",), day(30))
    assert better.verdict.startswith("B beats A")
    slow, fast = (
        logs("", 300, purchase=(*shares, lambda rng, n, power=power: 30 * rng.random(n) ** power))[
            1
        ]
        for shares, power in (((0.3, 0), 3), ((0, 0.3), 6))
    )
    faster = liftline.analyze_logs(clicks, pd.concat([slow, fast]), as_of=day(10))["conversion"]
    assert faster.comparisons["B"].p_value < 0.05
    assert not faster.early_calls
