from datetime import date

import numpy as np
import pandas as pd
import pytest

import liftline
from tests.support import Site, public_data


def simulate(days=10, share_of_b=lambda day: 0.5, rate=lambda day: 0.2, users=40_000):
    """Equal variants, but that B's buyers are quicker."""
    rng = np.random.default_rng(0)
    day = rng.uniform(0, days, users)
    is_b = rng.random(users) < share_of_b(day)
    clicked = pd.Timestamp("2026-03-01") + pd.to_timedelta(day, "D")
    clicks = pd.DataFrame({"timestamp": clicked, "user_id": range(users)})
    delay = pd.to_timedelta(7 * rng.random(users) ** np.where(is_b, 6, 1), "D")
    conversions = clicks.assign(timestamp=clicked + delay, revenue=rng.exponential(50, users))
    return clicks.assign(variant=np.where(is_b, "B", "A")), conversions[
        rng.random(users) < rate(day)
    ]


def frame(columns, *rows):
    return pd.DataFrame([row.split(",") for row in rows], columns=columns.split(","))


@pytest.mark.parametrize("split", ["even", "fixed", "changing"])
def test_a_faster_variant_is_not_taken_for_a_better_one(split):
    results = liftline.analyze_logs(*simulate(), as_of="2026-03-10", window_days=7, split=split)
    for name, truth in {"conversion": 0.2, "revenue": 10}.items():
        a, b = results[name].arms.values()
        assert b.observed > 1.2 * a.observed
        assert a.ci_low < truth < a.ci_high
        assert results[name].comparisons["B"].p_value > 0.05
        assert results[name].provisional_until is None


def test_the_days_after_the_logs_end_are_not_days_without_a_conversion():
    clicks, conversions = simulate(users=4_000)
    exported = conversions[conversions["timestamp"] < "2026-03-11"]
    on_the_day, later = (
        liftline.analyze_logs(clicks, exported, as_of=day, window_days=7)["conversion"]
        for day in ("2026-03-10", "2026-04-01")
    )
    assert later == on_the_day


def test_a_ramp_under_drift_makes_no_winner_by_default():
    logs = simulate(20, lambda day: np.where(day < 10, 0.1, 0.7), lambda day: 0.1 + day / 100)
    pooled, default = (
        liftline.analyze_logs(*logs, as_of="2026-03-27", **options)["conversion"].comparisons["B"]
        for options in ({"split": "fixed"}, {})
    )
    assert pooled.p_value < 1e-6
    assert default.p_value > 0.05


def test_a_young_test_is_provisional():
    result = liftline.analyze_logs(*simulate(), as_of=date(2026, 3, 7))["conversion"]
    assert result.provisional_until == date(2026, 3, 31)
    assert result.verdict.startswith("Provisional until 2026-03-31")


CLICKS = frame(
    "timestamp,user_id,variant",
    "2026-03-01 09:00:00,edge,A",
    "2026-03-01 09:00:00,late,A",
    "2026-03-02 09:00:00,late,A",
    "2026-03-02 09:00:00,before,B",
    "2026-03-02 09:00:00,dated,B",
    "2026-03-01 09:00:00,crosser,B",
    "2026-03-02 09:00:00,crosser,A",
    "2026-03-02 09:00:00,blank,",
)
CONVERSIONS = frame(
    "timestamp,user_id,revenue",
    "2026-03-01 10:00:00,edge,1",
    "2026-03-08 09:00:00,edge,2",
    "2026-03-08 09:00:01,late,4",
    "2026-03-02 08:00:00,before,8",
    "2026-03-02,dated,16",
    "2026-03-03 09:00:00,crosser,32",
)


@pytest.mark.parametrize(("split", "b"), [("fixed", (3, 2 / 3, 16)), ("even", (2, 1 / 2, 8))])
def test_conversions_count_from_the_first_click_to_the_end_of_the_window(split, b):
    rates, revenue = liftline.analyze_logs(
        CLICKS, CONVERSIONS, as_of="2026-04-01", window_days=7, split=split
    ).values()
    figures = [(arm.users, arm.estimate, revenue.arms[n].estimate) for n, arm in rates.arms.items()]
    assert figures == [pytest.approx((2, 0.5, 1.5)), pytest.approx(b)]


def test_the_time_zone_defines_the_day():
    clicks = frame(
        "timestamp,user_id,variant", "2026-03-01 14:00:00Z,a,A", "2026-03-01 16:00:00Z,b,A"
    )
    for zone, users in {"UTC": 2, "Asia/Tokyo": 1}.items():
        results = liftline.analyze_logs(clicks, CONVERSIONS, as_of="2026-03-01", timezone=zone)
        assert results["conversion"].arms["A"].users == users


def test_frames_are_read_as_files_are():
    clicks = pd.DataFrame({"user_id": range(8), "variant": [*"AB"] * 4})
    clicks["timestamp"] = pd.Timestamp("2026-03-01 10:00")
    orders = pd.DataFrame({"user_id": [0.0, 1, 3, 5], "Event": ["purchase "] * 3 + ["cart"]})
    orders = orders.assign(timestamp=pd.Timestamp("2026-03-01"), Revenue=10)
    metrics = {"conversion": {"event": "purchase"}, "typo": {"event": "Purchase"}}
    results = liftline.analyze_logs(clicks, orders, as_of="2026-04-01", metrics=metrics)
    assert [results[name].arms["B"].estimate for name in results] == [0.5, 5, None]
    assert "nearest event that users have had is 'purchase'" in results["typo"].verdict

    strangers = orders.assign(user_id=orders["user_id"] + 100)
    result = liftline.analyze_logs(clicks, strangers, as_of="2026-04-01")["conversion"]
    assert result.arms["B"].estimate is None
    assert "no conversion has the user_id of a click" in result.verdict


def test_no_conversions_is_a_result():
    result = liftline.analyze_logs(CLICKS, CONVERSIONS[:0], as_of="2026-04-01")["conversion"]
    assert [arm.estimate for arm in result.arms.values()] == [0, 0]


@pytest.mark.parametrize(
    ("clicks", "options", "message"),
    [
        (CLICKS.rename(columns={"user_id": "uid"}), {}, "user_id"),
        (CLICKS.assign(user_id=None), {}, "8 of the clicks"),
        (CLICKS.assign(timestamp="03/04/2026"), {}, "03/04/2026"),
        (CLICKS, {"as_of": "2026-02-01"}, "no user with a variant by as_of"),
        (CLICKS.assign(Experiment=[*"xy"] * 4), {}, "several experiments: 'x' and 'y'"),
        (CLICKS.assign(timestamp=1_772_355_600), {}, "clicks' timestamps are numbers"),
        (__file__, {}, "not a whole Parquet file"),
        (CLICKS, {"as_of": "soon"}, "not a day"),
        (CLICKS, {"timezone": "Tokio"}, "Tokio"),
        (CLICKS, {"split": "evn"}, "nearest is 'even'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(clicks, options, message):
    with pytest.raises(liftline.LiftlineError, match=message):
        liftline.analyze_logs(clicks, CONVERSIONS, **{"as_of": "2026-04-01"} | options)


def test_olist():
    leads = pd.read_csv(public_data("olist_funnel/olist_marketing_qualified_leads_dataset.csv"))
    deals = pd.read_csv(public_data("olist_funnel/olist_closed_deals_dataset.csv"))
    names = {"mql_id": "user_id", "origin": "variant", "first_contact_date": "timestamp"}
    arms = liftline.analyze_logs(
        leads[leads["first_contact_date"] >= "2018"].rename(columns=names),
        deals.rename(columns=names | {"won_date": "timestamp"}),
        as_of="2018-12-31",
        window_days=30,
        split="fixed",
    )["conversion"].arms
    assert arms["organic_search"].estimate == pytest.approx(175 / 1736)
    assert arms["social"].estimate == pytest.approx(39 / 1051)


@pytest.mark.parametrize(
    ("split", "setting"), [("even", ""), ("changing", "splits: {2026-03-05: {A: 51, B: 49}}")]
)
def test_agrees_with_the_pipeline(tmp_path, split, setting):
    clicks, conversions = simulate(users=4_000)
    site = Site(tmp_path)
    site.write("c.parquet", clicks.assign(experiment="lp"))
    site.write("v.parquet", conversions)
    sources = "{clicks: {path: c.parquet}, conversions: {path: v.parquet}}"
    site.write("liftline.yaml", f"start: 2026-03-01\nsources: {sources}")
    site.write("experiments/lp.yaml", f"start: 2026-03-01\nvariants: [A, B]\n{setting}")
    site.run("2026-03-10")
    published = site.rows(
        "select metric, diff, diff_low, prob_better from comparisons where as_of = '2026-03-10'"
    )
    results = liftline.analyze_logs(clicks, conversions, as_of="2026-03-10", split=split)
    assert len(published) == 2
    for metric, *expected in published:
        ours = results[metric].comparisons["B"]
        assert [ours.diff, ours.diff_low, ours.prob_better] == pytest.approx(expected)
