from datetime import date

import numpy as np
import pytest

from liftline.common.errors import InputError
from tests.budgets.planning import plan, rows, simulate, total, warnings

SEARCH = simulate(days=200).log
SOCIAL = simulate(1, days=200, channel="social", unit=400, truth="widening").log


def test_every_target_is_met_exactly():
    tables = plan(
        SEARCH, SOCIAL, target_revenue=90_000, target_roas=2.5, margin=0.6, max_change=None
    )
    sums = tables.plans.groupby("strategy")[["spend", "revenue"]].sum()
    roas = sums["revenue"] / sums["spend"]
    assert sums["spend"]["fixed_total"] == pytest.approx(30_000, rel=1e-12)
    assert sums["revenue"]["target_revenue"] == pytest.approx(90_000)
    assert roas["target_roas"] == pytest.approx(2.5)
    assert roas["break_even"] == pytest.approx(1 / 0.6)
    assert tables.strategies["marginal_return"]["max_profit"] == pytest.approx(1 / 0.6)
    assert tables.frontier["profit"].max() <= tables.strategies["profit"]["max_profit"]
    assert tables.frontier["marginal_return"].is_monotonic_decreasing


@pytest.mark.parametrize("amount", [0, 1, 30_000, 1e9])
def test_any_total_is_met_within_bounds_about_scaled_usual_spend(amount):
    tables = plan(SEARCH, SOCIAL, total=amount, max_change=0.1)
    spend, usual = rows(tables)[["spend", "usual_spend"]].to_numpy().T
    scaled = usual * amount / usual.sum()
    assert spend.sum() == pytest.approx(amount, rel=1e-12)
    assert np.all(np.abs(spend - scaled) <= 0.1000001 * scaled)
    assert ("extrapolation" in warnings(tables)) == (amount != 30_000)


def test_bounds_are_on_by_default_and_a_plan_that_they_hold_says_so():
    tables = plan(SEARCH)
    even = rows(tables, "break_even")
    assert list(even["spend"]) == pytest.approx(list(1.3 * even["usual_spend"]))
    assert set(even["bound"]) == {"upper"}
    assert tables.strategies["status"]["break_even"] == "held_back"
    assert "held back by the limit on change (30%" in tables.strategies["reason"]["break_even"]


@pytest.mark.parametrize("max_change", [0.3, None])
def test_unreachable_targets_get_the_nearest_figure_and_the_reason(max_change):
    tables = plan(SEARCH, target_revenue=1e9, target_roas=50, margin=0.05, max_change=max_change)
    missed = tables.strategies.loc[["target_revenue", "target_roas", "break_even"]]
    assert set(missed["status"]) == {"unreachable"}
    assert missed["revenue"]["target_revenue"] == tables.strategies["revenue"].max()
    assert "A ROAS of 50 is out of reach" in missed["reason"]["target_roas"]


def test_a_period_that_has_begun_plans_what_is_left():
    tables = plan(SEARCH, start=date(2026, 9, 16), end=date(2026, 10, 15))
    gone = rows(tables).query("spent")
    assert list(gone["spend"]) == list(SEARCH["cost"][-15:])
    assert list(gone["revenue"][:8]) == list(SEARCH["revenue"][-15:-7])
    assert rows(tables)["spend"].sum() == pytest.approx(30_000)
    assert total(tables)["already_spent"] == pytest.approx(SEARCH["cost"][-15:].sum())


def test_a_total_that_is_used_up_leaves_nothing_to_spend():
    tables = plan(SEARCH, start=date(2026, 9, 1), total=5000)
    assert total(tables)["status"] == "overspent"
    assert rows(tables).query("not spent")["spend"].max() == 0


def test_a_period_that_is_over_shows_what_happened():
    tables = plan(SEARCH, start=date(2026, 8, 2), end=date(2026, 8, 31))
    assert set(tables.strategies["status"]) == {"ended"}
    assert total(tables)["revenue"] == pytest.approx(SEARCH["revenue"][-60:-30].sum())


def test_daily_limits_override_the_bounds():
    tables = plan(SEARCH, SOCIAL, daily_limits={"search": {"max": 100}})
    assert tables.plans.query("channel == 'search'")["spend"].max() == pytest.approx(100)
    assert rows(tables)["spend"].sum() == pytest.approx(30_000)
    with pytest.raises(InputError, match=r"nearest that daily_limits allow is 3,000\.00"):
        plan(SEARCH, daily_limits={"search": {"max": 100}})


def test_jitter_keeps_the_total_and_is_not_redrawn():
    first = rows(plan(SEARCH, jitter=0.1))
    later = rows(plan(SEARCH, jitter=0.1, start=date(2026, 10, 11)))
    assert set(first["jitter"]) == {-0.1, 0.1}
    assert first["jittered_spend"].sum() == pytest.approx(30_000)
    assert np.ptp(first["jittered_spend"] / first["spend"] / (1 + first["jitter"])) < 1e-12
    assert list(later["jitter"]) == list(first["jitter"][10:])


def test_only_the_named_channels_are_planned():
    assert set(plan(SEARCH, SOCIAL, channels=["social"]).plans["channel"]) == {"social"}
    with pytest.raises(InputError, match="no channel 'socail'; the nearest is 'social'"):
        plan(SEARCH, SOCIAL, channels=["socail"])


def test_a_plan_says_when_the_stated_total_does_better():
    beaten = plan(SEARCH, total=15_000, margin=0.4, max_change=0.05).strategies
    assert beaten["profit"]["fixed_total"] > beaten["profit"]["max_profit"]
    assert "most profitable plan within its bounds" in beaten["reason"]["max_profit"]
    assert "more profit, because its bounds move" in beaten["reason"]["max_profit"]
    free = plan(SEARCH, total=15_000, margin=0.4, max_change=None).strategies
    assert "fixed_total" not in free["reason"]["max_profit"]
