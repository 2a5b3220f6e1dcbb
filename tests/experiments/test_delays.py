"""Calls that must survive real delays, from log files."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from liftline.demo.simulators.delayed import DelayedTest
from liftline.publish.alerts import standing_alerts
from liftline.store.warehouse import open_warehouse
from tests.experiments.scenes import START, Scenes, day
from tests.simulators.delays import batched, billed, scaled, unchanged
from tests.support import Site

PAIR = "variants: [A, B]\n"
SHORT = PAIR + "window_days: 7\n"
METRICS = "metrics: {refunds: {event: refund, better: lower}, conversion: {event: order}}"
GRID = {f"{a}/{b}/{c}": int(a == "y") for a in "xy" for b in "pqrstu" for c in "klm"}
FACTORS = "factors: {a: [x, y], b: [p, q, r, s, t, u], c: [k, l, m]}"
LAST_DAY = 36


def pair(lift=0.0, days=20, users=600, **delays):
    return DelayedTest([[users, users]] * days, [0.4, 0.4 * (1 + lift)], **delays)


class Shop(Scenes):
    def add_test(self, name, settings, test, names=None, start=START):
        clicks, orders = test.logs(np.random.default_rng(list(name.encode())), name, start)
        if names:
            clicks["variant"] = clicks["variant"].map(dict(zip(test.variants, names, strict=True)))
        orders["event"] = "order"
        self.write(f"clicks/{name}.csv", clicks)
        self.write(f"conversions/{name}.csv", orders)
        if settings:
            self.add(name, settings)

    def calls(self, name):
        letters = {"continue": ".", "ship": "S", "keep_control": "K", "invalid": "!"}
        return "".join(map(letters.get, self.daily("decisions", "decision", name)))

    def reason(self, name, number):
        return self.daily("decisions", "reason", name)[number]

    def checked(self, name, check, column="status"):
        return self.daily("health_checks", column, name, f"check_name = '{check}'")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Its logs begin with its tests."""
    shop = Shop(tmp_path_factory.mktemp("delays"), METRICS)
    faster = [unchanged, scaled(0.2)]
    shop.add_test("better", PAIR, pair(0.4))
    shop.add_test("richer", PAIR + "primary: revenue", pair(0.5, order_spread=0.3))
    shop.add_test("guarded", PAIR + "guardrails: [refunds]", pair(0.4))
    shop.add_test("faster", PAIR, pair(retimings=faster))
    shop.add_test("billed", PAIR, pair(retimings=[billed(0.4, 25), scaled(0.1)]))
    shop.add_test("instant", PAIR, pair(0.5, 8, 200, retimings=[scaled(0)] * 2))
    shop.add_test("halved", PAIR + "window_days: 365", pair(-0.5, 8, 200))
    shop.add_test("short_faster", SHORT, pair(retimings=faster))
    shop.add_test("short_better", SHORT, pair(0.3))
    batches = [batched(0.8, weekday=6), batched(0.1, weekday=6)]
    shop.add_test("batched", PAIR + "window_days: 9", pair(longest_delay=2, retimings=batches))
    levels = list(GRID.values())
    for name, lift, retimings in (
        ("grid_better", 0.2, ()),
        ("grid_faster", 0, [faster[n] for n in levels]),
    ):
        test = DelayedTest(
            [[30] * len(GRID)] * 20, [0.4 + lift * n for n in levels], retimings=retimings
        )
        shop.add_test(name, FACTORS, test, GRID)
    assert not shop.run(day(LAST_DAY)).problems
    return shop


@pytest.mark.parametrize("name", ["better", "richer", "grid_better"])
def test_a_large_lead_ships_before_the_window_closes_and_stands(shop, name):
    calls = shop.calls(name)
    first = calls.index("S")
    assert 7 <= first < 24
    assert set(calls[first:]) == {"S"}
    assert "This is an early call" in shop.reason(name, first)
    assert "early call" not in shop.reason(name, LAST_DAY)


def test_a_pooled_ship_states_the_money_that_it_brings(shop):
    [call] = shop.last("decisions", "grid_better").itertuples()
    assert call.gain_per_user == pytest.approx(0.2 * 50, rel=0.25)
    assert call.gain_per_30_days == pytest.approx(call.gain_per_user * 30 * 36 * 30, rel=0.01)
    assert "Shipping it gains an estimated" in call.reason


def test_the_reason_says_how_much_is_to_come_and_when_a_call_is_likely(shop):
    first = shop.calls("better").index("S")
    reason = shop.reason("better", first - 2)
    assert "Too early to call: A may still add up to" in reason
    likely = pd.Timestamp(reason.split("a call is likely around ")[1][:10]).date()
    assert abs(likely - day(first)) <= timedelta(3)


def test_nothing_ships_before_a_full_week(shop):
    assert shop.calls("instant").index("S") == 7
    assert "can be called from 2026-03-08, after a full week" in shop.reason("instant", 6)


def test_a_guardrail_whose_events_may_be_yet_to_come_makes_a_ship_wait(shop):
    assert "S" not in shop.calls("guarded")
    assert "refunds matches nothing" in shop.reason("guarded", 25)


@pytest.mark.parametrize("name", ["faster", "billed", "grid_faster", "batched"])
def test_a_variant_that_is_only_faster_never_ships(shop, name):
    assert set(shop.calls(name)) <= {".", "K"}


def test_a_change_of_pace_without_history_is_named(shop):
    assert "such as a billing day" in shop.reason("billed", 15)


def test_weekly_batches_are_firm_six_days_later_and_right(shop):
    rows = shop.sql(
        "from variant_estimates where experiment = 'batched' and metric = 'conversion' "
        "and as_of between '2026-03-10' and '2026-03-20'"
    )
    assert set(rows["firm_on"].dt.date) == {day(9 + 6)}
    assert set(shop.checked("batched", "delay_model")) == {"pass"}
    firm = rows[~rows["provisional"]]
    assert (abs(firm["estimate"] - 0.4) < 3 * firm["se"]).all()


def test_a_halving_is_flagged_within_a_week_and_the_test_goes_on(shop):
    assert set(shop.checked("halved", "early_harm")[6:]) == {"warn"}
    assert set(shop.calls("halved")) == {"."}
    assert "B is clearly behind" in shop.reason("halved", 7)
    with open_warehouse(shop.root) as db:
        assert "B on conversion" in standing_alerts(db)["check/halved/early_harm"].text
    assert set(shop.checked("better", "early_harm") + shop.checked("faster", "early_harm")) == {
        "pass"
    }


def test_a_ship_under_a_short_window_is_withdrawn_once_the_control_catches_up(shop):
    calls = shop.calls("short_faster")
    assert calls[7] == "S"
    assert "S" not in calls[31:]
    assert "it is only faster, and A catches up" in shop.reason("short_faster", LAST_DAY)
    assert set(shop.calls("short_better")[7:]) == {"S"}
    assert "The 7-day window leaves out" in shop.reason("short_better", LAST_DAY)


def test_what_a_short_window_leaves_out_is_measured(shop):
    statuses, shares = (
        shop.checked("short_better", "late_conversions", c) for c in ("status", "value")
    )
    assert (statuses[6], statuses[-1]) == ("pass", "warn")
    assert shares[-1] == pytest.approx(1 - 0.743, abs=0.03)
    assert set(shop.checked("better", "late_conversions")) == {"pass"}


def test_earlier_users_of_any_campaign_bring_the_call_forward(tmp_path, shop):
    site = Shop(tmp_path, METRICS)
    site.add_test("better", PAIR, pair(0.4))
    site.add_test("winter_sale", None, pair(days=28, users=300), start=day(-28))
    site.run(day(8))
    assert not site.run(day(19)).problems
    assert site.calls("better").index("S") <= shop.calls("better").index("S") - 3
    [call] = site.last("decisions", "better").itertuples()
    [money] = site.last("comparisons", "better", "metric = 'revenue'").itertuples()
    assert call.gain_high / money.decision_high == pytest.approx(1 / 0.9, abs=0.04)
    query = """
        select as_of, sum(mean) filter (lag < 7) / sum(mean) from delay_history
        where metric = 'conversion'
        group by all order by all
    """
    days, shares = zip(*site.rows(query), strict=True)
    assert days == (day(0), day(7), day(14))
    assert shares[-1] == pytest.approx(0.73, abs=0.03)


def test_rows_that_reach_the_log_late_make_no_winner_and_rewrite_nothing(tmp_path):
    site, rng = Site(tmp_path), np.random.default_rng(0)
    clicks, orders = pair(days=12, longest_delay=5).logs(rng, "lp", START)
    in_control = orders["user_id"].isin(clicks.loc[clicks["variant"] == "A", "user_id"])
    late_by = pd.to_timedelta(3 * (in_control & (rng.random(len(orders)) < 0.7)), unit="D")
    logged = (orders["timestamp"] + late_by).dt.date
    sources = "{clicks: {path: clicks.csv}, conversions: {path: 'orders/{date}.csv'}}"
    site.write("liftline.yaml", f"start: {START}\nsources: {sources}")
    site.write("experiments/lp.yaml", f"start: {START}\nwindow_days: 5\n{PAIR}")
    site.write("clicks.csv", clicks)
    query = (
        f"select diff, diff_se from comparisons where metric = 'conversion' and as_of = '{day(8)}'"
    )
    found = []
    for today in (8, 11):
        for number in range(today + 1):
            site.write(f"orders/{day(number)}.csv", orders[logged == day(number)])
        site.run(day(today))
        found += site.rows(query)
    assert found[0] == pytest.approx(found[1])
    calls = site.sql("from decisions order by as_of")
    assert set(calls["decision"]) == {"continue"}
    assert list(calls["provisional"]) == [True] * 8 + [False] * 4
    assert "reach the log 3 days late" in calls["reason"].iloc[-1]
    assert not site.rows(f"from health_checks where status <> 'pass' and as_of = '{day(11)}'")
