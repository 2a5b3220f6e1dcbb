import numpy as np
import pandas as pd
import pytest

from liftline.demo.simulators.delayed import DelayedTest
from tests.experiments.scenes import START, Scenes, day, exact_logs

PAIR = "variants: [A, B]\nwindow_days: 7\n"
METRICS = """
metrics:
  orders: {kind: count}
  order_value: {kind: ratio, numerator: {kind: sum}, denominator: {kind: count}}
  capped: {kind: sum, cap: 60}
  trimmed: {kind: sum, cap_quantile: 0.9}
  back: {kind: retention, after_days: 2}
  quick: {within_days: 1}
  median: {kind: quantile}
  top: {kind: quantile, quantile: 0.9, among: users}
  refund: {event: refund, better: lower}
"""
KINDS = "secondary: [orders, order_value, capped, trimmed, back, quick, median, top, refund]\n"


def shop_logs():
    rng = np.random.default_rng(0)
    test = DelayedTest(np.full((6, 2), 300), [0.2, 0.3], 7, repeats=0.7)
    clicks, orders = test.logs(rng, "shop", START)
    refunded = rng.random(len(orders)) < 0.1
    orders["revenue"] *= np.where(refunded, -1, 1)
    orders["event"] = np.where(refunded, "refund", "purchase")
    return clicks.assign(device=rng.choice(["phone", "desk", ""], len(clicks))), orders


def loyal_logs():
    """Each user spends about the same before enrolment as after."""
    rng = np.random.default_rng(1)
    clicks, after = exact_logs("loyal", (0, "A", 500, 500), (0, "B", 500, 500))
    habit = rng.gamma(2, 20, 1000)
    before = after.assign(timestamp=after["timestamp"] - pd.Timedelta(days=3), revenue=habit)
    return clicks, pd.concat([before, after.assign(revenue=habit + rng.normal(0, 3, 1000))])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Scenes(tmp_path_factory.mktemp("estimates"), METRICS)
    site.add_counts(
        "worked", PAIR + "benchmark_rate: 0.3", (0, "A", 912, 3000), (0, "B", 941, 3000)
    )
    site.add_counts(
        "costly",
        "variants: {A: {cost_per_user: 30}, B: {cost_per_user: 300}}\n"
        "prior: {alpha: 3, beta: 25}\nvalue_per_conversion: 1000",
        (0, "A", 6, 16),
        (0, "B", 10, 16),
    )
    site.add_counts(
        "simpson",
        "variants: {A: {weight: 9}, B: {weight: 1}}\nsplits: {2026-03-02: {A: 1, B: 9}}",
        *[(0, "A", 90, 900), (0, "B", 10, 100), (1, "A", 30, 100), (1, "B", 270, 900)],
    )
    site.add_counts(
        "thin", "variants: [A, B, C, D]", (0, "A", 0, 9), (0, "B", 2, 9), (0, "C", 1, 1)
    )
    site.add("shop", PAIR + KINDS + "segments: device", *shop_logs())
    site.add("loyal", PAIR + "cuped_days: 7", *loyal_logs())
    site.add("typo", PAIR + "primary: order")
    site.add("short", "variants: [A, B]\nwindow_days: 1\nsecondary: back")
    site.problems = {problem.name: problem.message for problem in site.run(day(14)).problems}
    return site


def test_only_bad_metrics_fail(site):
    assert site.problems.keys() == {"typo", "short"}
    assert "the nearest is 'orders'" in site.problems["typo"]
    assert "window_days is 1" in site.problems["short"]


def test_worked_comparison(site):
    row = site.last("comparisons", "worked", "metric = 'conversion'").iloc[0]
    found = row[["diff", "diff_se", "lift", "lift_se"]].tolist()
    assert found == pytest.approx([0.009667, 0.011928, 0.031798, 0.039862], abs=1e-6)
    assert row.seq_low < row.diff_low < row.diff_high < row.seq_high
    chances = site.last("variant_estimates", "worked", "metric = 'conversion'")
    assert chances["prob_above_benchmark"].tolist() == pytest.approx([0.686, 0.949], abs=0.002)


def test_worked_profit(site):
    levels = site.last("variant_estimates", "costly").set_index(["metric", "variant"])
    assert levels.loc["profit", "estimate"].tolist() == [345, 325]
    means = levels["posterior_mean"]
    assert means["profit"].tolist() == pytest.approx([174.545, -4.545], abs=1e-3)
    assert means["conversion"].tolist() == pytest.approx([0.204545, 0.295455], abs=1e-6)
    rows = site.last("comparisons", "costly").set_index("metric")
    assert rows.prob_better["profit"] == pytest.approx(0.024068, abs=1e-6)
    assert rows.prob_better["conversion"] == pytest.approx(0.842264, abs=1e-6)
    assert rows.expected_loss["conversion"] == pytest.approx(0.007591, abs=1e-6)


def test_a_changed_split_compares_like_days(site):
    levels = site.last("variant_estimates", "simpson", "metric = 'conversion'")
    assert levels["observed"].tolist() == pytest.approx([0.12, 0.28])
    assert levels["estimate"].tolist() == pytest.approx([0.2, 0.2])
    assert levels["prob_best"].tolist() == pytest.approx([0.5, 0.5], abs=0.02)
    assert site.last("comparisons", "simpson").p_value[0] == pytest.approx(1)


def test_every_kind_of_metric_matches_its_definition_once_matured(site):
    clicks, orders = shop_logs()
    orders = orders.merge(clicks, on="user_id", suffixes=("", "_click"))
    elapsed = (orders["timestamp"] - orders["timestamp_click"]) / pd.Timedelta(days=1)
    bought = orders.event == "purchase"
    orders = orders.assign(
        conversion=bought,
        back=bought & (elapsed >= 2),
        quick=bought & (elapsed <= 1),
        refund=~bought,
    )
    buyers = orders.groupby(["variant", "user_id"])
    spend = buyers["revenue"].sum()
    cap = float(f"{spend[spend > 0].quantile(0.9):.2g}")
    expected = {
        "revenue": spend["B"].sum() / 1800,
        "orders": buyers["conversion"].sum()["B"].sum() / 1800,
        "order_value": spend["B"].sum() / buyers["conversion"].sum()["B"].sum(),
        "capped": spend["B"].clip(-60, 60).sum() / 1800,
        "trimmed": spend["B"].clip(-cap, cap).sum() / 1800,
        "median": spend[buyers["conversion"].any()]["B"].median(),
        "top": np.quantile(np.pad(spend["B"], (0, 1800 - len(spend["B"]))), 0.9),
        **{
            name: buyers[name].any()["B"].sum() / 1800
            for name in ("conversion", "back", "quick", "refund")
        },
    }
    rows = site.last("variant_estimates", "shop", "variant = 'B'").set_index("metric")
    assert rows["estimate"].to_dict() == pytest.approx(expected)
    assert rows["observed"].to_dict() == pytest.approx(expected)


def test_more_refunds_are_worse(site):
    row = site.last("comparisons", "shop", "metric = 'refund'").iloc[0]
    assert row["diff"] > 0
    assert row.prob_better == pytest.approx(row.p_value / 2, abs=0.01)


def test_the_published_lag_weights_give_the_estimate(site):
    where = f"metric = 'conversion' and variant = 'A' and as_of = '{day(8)}'"
    weights = site.last("lag_weights", "shop", where)
    estimate = site.last("variant_estimates", "shop", where).iloc[0]
    assert weights["weight"].tolist() == pytest.approx([1, 1, 1, 1, 1.2, 1.5, 2, 3])
    assert (weights.weight * weights.total).sum() / 1800 == pytest.approx(estimate.estimate)
    assert estimate.estimate > estimate.observed


def test_results_are_provisional_until_the_first_users_mature(site):
    where = "metric = 'conversion'"
    assert site.daily("comparisons", "provisional", "shop", where) == [True] * 7 + [False] * 8
    assert set(site.daily("comparisons", "firm_on", "shop", where)) == {day(7)}


def test_segments_add_up_and_are_corrected(site):
    rows = site.last("segment_estimates", "shop", "metric = 'revenue' and variant = 'A'")
    whole = site.last("variant_estimates", "shop", "metric = 'revenue'").iloc[0]
    assert rows["segment"].tolist() == ["(none)", "desk", "phone"]
    assert np.average(rows.estimate, weights=rows.users) == pytest.approx(whole.estimate)
    tests = site.last("segment_comparisons", "shop")
    assert tests.p_adjusted.min() == pytest.approx(tests.p_value.min() * tests.p_value.count())


def test_cuped_removes_what_earlier_spend_predicts(site):
    row = site.last("comparisons", "loyal", "metric = 'revenue'").iloc[0]
    assert row.diff_se == pytest.approx(3 * np.sqrt(2 / 500), rel=0.1)
    assert row.diff_low < 0 < row.diff_high


def test_what_cannot_be_computed_is_null_with_a_reason(site):
    rows = site.last("comparisons", "thin", "metric = 'conversion'").set_index("variant")
    assert rows[["diff", "p_value", "lift"]].notna().to_numpy().tolist() == [
        [True, True, False],
        [True, False, False],
        [False, False, False],
    ]
    assert "value_per_conversion" in site.last("variant_estimates", "thin").reason[4]
    for table, figures in (("comparisons", "lift_low + seq_low"), ("variant_estimates", "ci_low")):
        assert site.rows(f"from {table} where ({figures}) is null and reason is null") == []


def test_days_left_shrinks_as_users_arrive(site):
    detectable = site.daily("power", "detectable_lift", "shop")
    assert detectable[0] > detectable[5] > detectable[14]
    assert site.daily("power", "days_left", "shop")[5] > 7
    assert "enrolled for a week" in site.last("power", "shop").reason[0]
