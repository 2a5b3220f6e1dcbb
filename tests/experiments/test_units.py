"""Experiments that randomise accounts or blocks of time, from their log files."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import tea_tasting as tt
import yaml

from liftline.experiments.settings import Experiment
from tests.experiments.scenes import START, Scenes, day
from tests.simulators.units import accounts, ramp_logs, switchback

METRICS = """metrics:
  basket: {kind: ratio, numerator: {kind: sum}, denominator: {kind: count}}
  large: {kind: quantile, of: events, quantile: 0.75}
"""
PLAIN = "variants: [A, B]\nwindow_days: 2\n"
BY_ACCOUNT = f"{PLAIN}unit: account_id\n"
DAYS = 10


def account_logs(name, count=40, seed=0, **site):
    site = {"users": 4000, "days": DAYS, "window": 2} | site
    return accounts(np.random.default_rng(seed), count, **site).logs(name, START)


def number_of(clicks):
    return clicks["account_id"].str[1:].astype(int)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    scenes, rng = Scenes(tmp_path_factory.mktemp("units"), METRICS), np.random.default_rng(0)
    clicks, orders = account_logs("even", 300, users=8000)
    clicks["device"] = rng.choice(["phone", "desk"], len(clicks))
    scenes.add(
        "even", f"{BY_ACCOUNT}secondary: [basket, large]\nsegments: [device]", clicks, orders
    )
    scenes.add("wins", BY_ACCOUNT, *account_logs("wins", 100, lift=1.5))
    scenes.add("few", BY_ACCOUNT, *account_logs("few", 7, lift=3, seed=1))
    scenes.add("undeclared", PLAIN, *account_logs("undeclared"))
    splits = f"splits: {{{day(0)}: {{A: 4, B: 1}}, {day(5)}: {{A: 1, B: 4}}}}\nsecondary: [large]"
    scenes.add("ramp", BY_ACCOUNT + splits, *ramp_logs(START))

    clicks, orders = account_logs("lost", 200)
    scenes.add(
        "lost", BY_ACCOUNT, clicks[(clicks["variant"] == "A") | (number_of(clicks) < 60)], orders
    )
    clicks, orders = account_logs("divided")
    clicks.loc[(number_of(clicks) < 12) & (clicks.index % 2 == 0), "variant"] = "A"
    scenes.add("divided", BY_ACCOUNT, clicks, orders)
    clicks, orders = account_logs("stray")
    clicks.loc[clicks[clicks["variant"] == "B"].index[::400], "variant"] = "A"
    clicks.loc[clicks.index[::10], "account_id"] = None
    scenes.add("stray", BY_ACCOUNT, clicks, orders)

    for name, hours, unit in (
        ("hourly", 2, "unit: slot"),
        ("daily", 24, "unit: slot"),
        ("timed", 2, ""),
    ):
        draw = switchback(np.random.default_rng(5), hours=hours, users=4000, days=DAYS)
        scenes.add(name, PLAIN + unit, *draw.logs(name, START, "slot"))

    clicks, orders = account_logs("stated")
    scenes.add("stated", f"{PLAIN}unit: user_id", clicks, orders)
    clicks, orders = account_logs("healthy", 4000, unevenness=0)
    page = rng.integers(0, 30, len(clicks))
    clicks = clicks.assign(
        variant=(variant := pd.Series(rng.choice(["A", "B"], len(clicks)))),
        account_id=number_of(clicks) % 50,
        session_id=clicks.index,
        colour=variant.map({"A": "red", "B": "green"}),
        store_url=variant.map({"A": "/shop/", "B": "/shop-new/"}) + page.astype(str),
        price=page + np.where(variant == "A", 0.99, 0.49),
        bucket=page + np.where(variant == "A", 0, 30),
        ad_unit=page % 4 + np.where(variant == "A", 100, 200),
    )
    scenes.add("healthy", PLAIN, pd.concat([clicks] * 3).assign(seq=range(3 * len(clicks))), orders)
    assert not scenes.run(day(DAYS + 1)).problems
    return scenes


def users_of(scenes, name):
    clicks, orders = (
        pd.read_csv(scenes.root / log / f"{name}.csv") for log in ("clicks", "conversions")
    )
    users = clicks.merge(orders[["user_id", "revenue"]], how="left").fillna({"revenue": 0})
    return users.assign(conversion=(users["revenue"] > 0) * 1, one=1)


def check(scenes, name, check_name):
    [row] = scenes.last("health_checks", name, f"check_name = '{check_name}'").itertuples()
    return row.status, row.detail


@pytest.mark.parametrize("metric", ["conversion", "revenue"])
def test_matured_errors_agree_with_statsmodels(scenes, metric):
    users = users_of(scenes, "even")
    whole = scenes.last("comparisons", "even", f"metric = '{metric}'")
    part = scenes.last("segment_comparisons", "even", f"metric = '{metric}' and segment = 'desk'")
    for found, rows in ((whole, users), (part, users[users["device"] == "desk"])):
        groups = {"groups": pd.factorize(rows["account_id"])[0]}
        fit = smf.ols(f"{metric} ~ variant", rows).fit(cov_type="cluster", cov_kwds=groups)
        assert found["diff"].item() == pytest.approx(fit.params.iloc[1])
        assert found["diff_se"].item() == pytest.approx(fit.bse.iloc[1], rel=0.005)


@pytest.mark.parametrize(
    ("metric", "ratio"), [("revenue", ("revenue", "one")), ("basket", ("revenue", "conversion"))]
)
def test_matured_errors_agree_with_tea_tasting(scenes, metric, ratio):
    totals = users_of(scenes, "even").groupby(["variant", "account_id"]).sum(numeric_only=True)
    expected = tt.Experiment(m=tt.RatioOfMeans(*ratio)).analyze(totals.reset_index())["m"]
    [found] = scenes.last("comparisons", "even", f"metric = '{metric}'").itertuples()
    assert found.lift == pytest.approx(expected.rel_effect_size)
    assert found.diff_se == pytest.approx(expected.effect_size / expected.statistic, rel=0.005)


@pytest.mark.parametrize("name", ["even", "hourly", "daily"])
def test_a_healthy_test_with_no_effect_raises_no_alarm_and_ships_nothing(scenes, name):
    assert set(scenes.daily("decisions", "decision", name)) <= {"continue", "keep_control"}
    alarms = f"status <> 'pass' and as_of < '{day(DAYS)}'"
    assert scenes.daily("health_checks", "detail", name, alarms) == []


def test_a_true_lift_ships(scenes):
    [call] = scenes.last("decisions", "wins").itertuples()
    assert (call.decision, call.variant) == ("ship", "B")
    assert scenes.last("variant_estimates", "wins", "metric = 'conversion'")["units"].sum() == (
        users_of(scenes, "wins")["account_id"].nunique()
    )


def test_too_few_units_make_no_call_however_many_users_they_have(scenes):
    assert scenes.last("decisions", "few")["reason"].item().startswith("Too few units to call")
    assert "it takes more units" in scenes.last("power", "few")["reason"].item()


def test_a_changing_split_compares_units_that_came_together(scenes):
    assert check(scenes, "ramp", "sample_ratio")[0] == "pass"
    found = scenes.last("comparisons", "ramp").set_index("metric")
    assert found.loc["conversion", "diff"] == pytest.approx(0, abs=1e-9)
    assert found.loc["conversion", "control_estimate"] == pytest.approx(0.2)
    assert found.loc["large", "diff"] == pytest.approx(0, abs=0.1)


def test_a_switchback_counts_a_user_in_each_block(scenes):
    clicks = pd.read_csv(scenes.root / "clicks/hourly.csv")
    assert (clicks.groupby("user_id")["variant"].nunique() == 2).mean() > 0.9
    found = scenes.last("variant_estimates", "hourly", "metric = 'conversion'")
    assert found["users"].sum() == len(clicks)
    orders = pd.read_csv(scenes.root / "conversions/hourly.csv")
    assert (found["users"] * found["observed"]).sum() == pytest.approx(len(orders))


@pytest.mark.parametrize(
    ("name", "check_name", "status", "words"),
    [
        ("wins", "sample_ratio", "pass", "The split of 100 units"),
        ("lost", "sample_ratio", "fail", "Units were not split as declared"),
        ("divided", "multiple_exposure", "fail", "values of account_id have users in more"),
        ("stray", "multiple_exposure", "pass", "count in the one that they saw"),
        ("stray", "unit", "warn", "Left out for a blank account_id"),
        ("undeclared", "unit", "fail", "`unit: account_id`"),
        ("timed", "unit", "fail", "`unit: slot`"),
        ("stated", "unit", "pass", "Users were randomised"),
    ],
)
def test_health_checks(scenes, name, check_name, status, words):
    found, detail = check(scenes, name, check_name)
    assert found == status
    assert words in detail


def test_a_forgotten_unit_is_named_before_the_sample_ratio_that_it_upsets(scenes):
    reason = scenes.last("decisions", "undeclared").reason[0]
    assert reason.index("unit: account_id") < reason.index("not split as declared")


def test_sessions_and_columns_that_restate_the_variant_are_no_unit(scenes):
    assert set(scenes.daily("health_checks", "status", "healthy", "check_name = 'unit'")) == {
        "pass"
    }


def test_a_daily_run_keeps_the_finding_of_the_last_search(tmp_path):
    scenes = Scenes(tmp_path)
    scenes.add("lp", PLAIN, *account_logs("lp", days=6))
    for number in (4, 5):
        scenes.run(day(number))
    assert scenes.daily("health_checks", "status", "lp", "check_name = 'unit'") == ["fail"] * 6


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("factors: {text: [a, b], image: [c, d]}\nunit: account_id", "list the patterns as"),
        (f"{BY_ACCOUNT}traffic: {{policy: thompson}}", "traffic.policy"),
        (f"{BY_ACCOUNT}checks: {{harmed_segments: true}}", "segment_comparisons"),
        (f"{PLAIN}unit: Variant", "what was shown"),
    ],
)
def test_what_takes_users_as_independent_is_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        Experiment.model_validate(yaml.safe_load(f"start: {START}\n{settings}"))
