"""Every kind of metric on one simulated shop: against tea-tasting, and through Python."""

import numpy as np
import pandas as pd
import pytest
import tea_tasting as tt
import yaml

import liftline
from tests.experiments.scenes import Scenes, day
from tests.simulators import browsing
from tests.simulators.browsing import MEANS, QUANTILES, RATIOS, Browsing

DEFINITIONS = yaml.safe_load(browsing.METRICS)
SETTINGS = f"end: {day(1)}\nwindow_days: 7\nsecondary: [{', '.join(DEFINITIONS)}]\n"
USERS, EVENTS = Browsing(np.full((2, 2), 1000)).draw(np.random.default_rng(0))
USERS["device"] = np.where(USERS.index % 3, "phone", "desk")


def logs(name):
    clicks, conversions = browsing.as_logs(USERS, EVENTS, name)
    in_dollars = EVENTS[["revenue", "margin"]].to_dict("series")
    return clicks.assign(device=USERS["device"]), conversions.assign(currency="USD", **in_dollars)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Scenes(tmp_path_factory.mktemp("browsing"), f"metrics:{browsing.METRICS}")
    site.add("ab", f"{SETTINGS}variants: [A, B]\nsegments: [device]", *logs("ab"))
    clicks, conversions = logs("mv")
    clicks["variant"] += np.where(clicks.index % 2, "/y", "/x")
    site.add("mv", f"{SETTINGS}factors: {{page: [A, B], button: [x, y]}}", clicks, conversions)
    assert not site.run(day(12)).problems
    return site


@pytest.mark.parametrize("metric", [*MEANS, *RATIOS])
def test_matured_means_and_ratios_agree_with_tea_tasting(site, metric):
    theirs = tt.Mean(MEANS[metric]) if metric in MEANS else tt.RatioOfMeans(*RATIOS[metric])
    expected = tt.Experiment({"m": theirs}, "arm").analyze(browsing.by_user(USERS, EVENTS))["m"]
    ours = site.last("comparisons", "ab", f"metric = '{metric}'").iloc[0]
    assert (ours["control_estimate"], ours["diff"], ours["lift"]) == pytest.approx(
        (expected.control, expected.effect_size, expected.rel_effect_size)
    )
    width = expected.effect_size_ci_upper - expected.effect_size_ci_lower
    assert ours["diff_high"] - ours["diff_low"] == pytest.approx(width, rel=2e-3)


@pytest.mark.parametrize("metric", QUANTILES)
def test_quantiles_are_tea_tastings_with_the_errors_of_a_bootstrap_over_users(site, metric):
    event, column, share = QUANTILES[metric]
    rows = EVENTS[EVENTS["event"] == event].dropna(subset=column).join(USERS, on="user")
    theirs = tt.Quantile(column, share, n_resamples=2)
    expected = tt.Experiment({"m": theirs}, "arm").analyze(rows[["arm", column]])["m"]
    ours = site.last("comparisons", "ab", f"metric = '{metric}'").iloc[0]
    assert (ours["control_estimate"], ours["diff"]) == pytest.approx(
        (expected.control, expected.effect_size)
    )
    rng, variance = np.random.default_rng(0), 0
    for _, arm in rows.groupby("arm"):
        copies = rng.poisson(1, (400, len(USERS)))[:, arm["user"]]
        variance += np.var([np.quantile(arm[column].to_numpy().repeat(n), share) for n in copies])
    assert ours["diff_se"] == pytest.approx(np.sqrt(variance), rel=0.2)


def test_segments_and_patterns_get_every_metric(site):
    for table, name, chosen, where in (
        ("segment_estimates", "ab", USERS["device"] == "desk", "segment = 'desk'"),
        ("variant_estimates", "mv", USERS.index % 2 == 1, "variant like '%/y'"),
    ):
        events = EVENTS[np.asarray(chosen)[EVENTS["user"]]]
        expected = browsing.plain_values(USERS.assign(arm=USERS["arm"].where(chosen)), events)
        found = site.last(table, name, where).pivot(index="metric", columns="variant")["estimate"]
        assert found.loc[expected.index].to_numpy() == pytest.approx(expected.to_numpy())


def test_a_factors_effect_on_a_mean_is_taken_in_the_metrics_own_window(site):
    expected = browsing.plain_values(USERS, EVENTS)
    found = site.last("factor_effects", "mv", "level = 'B'").set_index("metric")["effect"]
    for metric in ("paid", "shoe_margin", "checkout"):
        assert found[metric] == pytest.approx(expected["B"][metric] - expected["A"][metric])


@pytest.mark.parametrize("today", [3, 12])
def test_analyze_logs_takes_the_same_definitions_and_gives_the_same_figures(site, today):
    results = liftline.analyze_logs(
        *logs("ab"), as_of=day(today), metrics=DEFINITIONS, window_days=7, split="even"
    )
    found = pd.DataFrame([row for result in results.values() for row in result.rows()])
    found = found[found["variant"] == "B"].sort_values("metric")
    expected = site.sql(
        f"from comparisons where experiment = 'ab' and as_of = '{day(today)}' order by metric"
    )
    assert found["metric"].tolist() == expected["metric"].tolist()
    for column in ("diff", "diff_se", "prob_better"):
        assert found[column].to_numpy(float) == pytest.approx(expected[column], nan_ok=True)
    if today == 3:
        assert "no user has had the event 'payment'" in results["paid"].verdict


@pytest.mark.parametrize(
    ("metrics", "words"),
    [
        ({"m": {"kind": "sum", "value": "marginn"}}, "the nearest is 'margin'"),
        ({"m": {"where": "1); drop table x; --"}}, "metrics.m.where: .* is not one SQL condition"),
        ({"m": {"kind": "funnel", "steps": ["cart"]}}, "metrics.m.steps"),
        ({"m": {"after_days": 30}}, "window_days is 30"),
    ],
)
def test_analyze_logs_refuses_a_bad_definition(metrics, words):
    with pytest.raises(liftline.LiftlineError, match=words):
        liftline.analyze_logs(*logs("ab"), as_of=day(12), metrics=metrics)


def test_cuped_narrows_a_quantile_where_users_were_as_slow_before():
    shop = Browsing(np.full((2, 2), 1500), has_past=True)
    tables = [
        rows.drop(columns="revenue", errors="ignore")
        for rows in shop.logs(np.random.default_rng(0), "")
    ]
    plain, adjusted = (
        liftline.analyze_logs(
            *tables, as_of=day(5), metrics={"m": DEFINITIONS["median_load"]}, cuped_days=days
        )["m"].comparisons["B"]
        for days in (0, 11)
    )
    assert adjusted.diff_se < 0.95 * plain.diff_se
    assert adjusted.diff == pytest.approx(plain.diff, abs=1.5 * plain.diff_se)
