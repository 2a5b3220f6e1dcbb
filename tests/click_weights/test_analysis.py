from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.fsiw import CODES, Scenario, as_logs, final_cells, simulate
from liftline.click_weights.stats.fsiw import fit_fsiw
from liftline.common.errors import UsageError
from tests.support import Site

DAY = date(2026, 3, 21)


def project(root, clicks, conversions, fsiw="{}", timezone="UTC"):
    site = Site(root)
    site.write("clicks.csv", clicks)
    site.write("conversions.csv", conversions)
    site.write(
        "liftline.yaml",
        f"""
        start: 2026-03-01
        timezone: {timezone}
        sources:
          clicks: {{path: clicks.csv}}
          conversions: {{path: conversions.csv}}
        fsiw: {fsiw}
        """,
    )
    return site


@pytest.fixture(scope="module")
def simulated():
    return simulate(Scenario(clicks_a_day=1_500), 1)[0]


@pytest.fixture(scope="module")
def site(simulated, tmp_path_factory):
    clicks, conversions = as_logs(simulated, DAY)
    clicks["session"] = "s" + clicks["user_id"].astype(str)
    clicks["logged_on"] = clicks["timestamp"].dt.date
    clicks["converted"] = simulated["delay"].notna().to_numpy()
    clicks["paid_at_once"] = np.where(clicks["converted"] & (clicks.index % 4 == 0), "yes", "no")
    crawled = clicks[:3000].assign(user_id=lambda rows: "bot" + rows["session"], source="crawler")
    clicks = pd.concat([clicks, crawled])
    site = project(tmp_path_factory.mktemp("fsiw"), clicks, conversions, timezone="Asia/Tokyo")
    settings = (site.root / "liftline.yaml").read_text()
    site.write("liftline.yaml", f"{settings}exclude: source = 'crawler'")
    assert not site.run(DAY).problems
    return site


def test_weighted_labels_add_up_to_the_conversions_still_to_come(site, simulated):
    [(clicks, plain, weighted, total)] = site.rows(
        "select count(*), sum(converted::int), sum(weight * converted::int), sum(weight) "
        "from click_weights"
    )
    final = simulated["delay"].count()
    assert clicks == len(simulated)
    assert plain < 0.95 * final
    assert weighted == pytest.approx(final, rel=0.03)
    assert total == pytest.approx(clicks, rel=0.005)


def test_the_pipeline_gives_the_model_that_the_benchmark_measures(site, simulated):
    expected = fit_fsiw(final_cells(simulated, 7).seen(0, 21)).models["fsiw"].predict(CODES)
    rows = site.sql("select predicted_rate from click_weights order by user_id::int")
    assert rows["predicted_rate"].to_numpy() == pytest.approx(
        expected[simulated["profile"]], rel=1e-3
    )


def test_the_published_terms_reproduce_a_prediction(site, simulated):
    terms = site.sql("from conversion_rates").set_index(["feature", "level"])["log_odds"]
    product, source, hour = simulated.loc[0, ["product", "source", "hour"]].astype(int)
    keys = [("product", f"{product}"), ("source", f"{source}"), ("hour_of_day", f"{hour:02}")]
    [(predicted,)] = site.rows("select predicted_rate from click_weights where user_id = '0'")
    assert expit(terms["(all)", "(all)"] + terms[keys].sum()) == pytest.approx(predicted)


def test_ids_and_dates_are_not_taken_for_features(site):
    features = {name for (name,) in site.rows("select feature from conversion_rates")}
    assert features == {"(all)", "product", "source", "hour_of_day"}


def test_columns_that_hold_the_label_are_left_out_and_named(site):
    [(left_out, reason)] = site.rows("select left_out, reason from fsiw_status")
    assert left_out == "converted, paid_at_once"
    assert left_out in reason


def test_the_backtest_covers_the_last_matured_week_for_each_model(site):
    days = site.rows("select model, min(day), max(day) from conversion_backtest group by 1")
    assert set(days) == {
        (model, date(2026, 3, 8), date(2026, 3, 14)) for model in ("fsiw", "unweighted")
    } | {("matured_only", date(2026, 3, 9), date(2026, 3, 14))}


def test_a_long_history_is_unbiased(site):
    assert site.rows("select status, deadline from fsiw_status") == [
        ("unbiased", date(2026, 3, 14))
    ]


@pytest.mark.parametrize(("day", "words"), [(5, "too low"), (13, "first few days")])
def test_a_short_history_is_said_to_be_short(tmp_path, simulated, day, words):
    site = project(tmp_path, *as_logs(simulated[:8_000], DAY))
    site.run(date(2026, 3, day))
    [(status, reason)] = site.rows("select status, reason from fsiw_status")
    assert status == "short_history"
    assert f"{day} of the 14 days" in reason
    assert words in reason


def test_past_the_limit_on_profiles_noise_is_merged_before_signal(tmp_path, simulated):
    clicks, conversions = as_logs(simulated[:8_000], DAY)
    clicks[["a", "b's"]] = np.random.default_rng(0).integers(30, size=(len(clicks), 2))
    fsiw = """{features: [a, "B's", product], max_profiles: 1000, backtest_days: 0}"""
    site = project(tmp_path, clicks, conversions, fsiw)
    assert not site.run(DAY).problems
    [(rows, profiles)] = site.rows(
        "select count(*), count(distinct predicted_rate) from click_weights"
    )
    assert rows == 8_000
    assert 100 < profiles <= 1_000
    assert site.rows("select count(*) from conversion_rates where feature = 'product'") == [(3,)]


def test_a_refund_labels_no_click(tmp_path):
    clicks = "timestamp,user_id,experiment,variant\n"
    clicks += "".join(f"2026-03-01 09:00,{user},lp,A\n" for user in "abc")
    orders = "timestamp,user_id,event,revenue\n"
    orders += "2026-03-02,a,purchase,5\n2026-03-02,b,refund,\n2026-03-02,c,,-5\n"
    site = project(tmp_path, clicks, orders)
    site.run(date(2026, 3, 2))
    assert site.rows("select user_id from click_weights where converted") == [("a",)]


CLICKS = """
    click_id,timestamp,user_id,experiment,variant,device
    earlier,2026-03-01 09:00:00,a,search,A,pc
    last,2026-03-02 09:00:00,a,search,A,pc
    afterwards,2026-03-04 09:00:00,a,search,A,pc
    at_the_edge,2026-03-01 09:00:00,b,search,A,pc
    past_the_edge,2026-03-01 09:00:00,c,search,A,pc
    long_window,2026-03-01 09:00:00,d,search,A,pc
    short_window,2026-03-02 09:00:00,d,it's mail,A,pc
    same_date,2026-03-05 18:00:00,e,search,A,pc
    other_event,2026-03-05 18:00:00,f,search,A,pc
    twin_1,2026-03-06 09:00:00,g,search,A,pc
    twin_2,2026-03-06 09:00:00,g,search,A,pc
    not_yet,2026-03-21 09:00:00,h,search,A,pc
    """
CONVERSIONS = """
    timestamp,user_id,event
    2026-03-03 09:00:00,a,buy
    2026-03-03 10:00:00,a,buy
    2026-03-08 09:00:00,b,buy
    2026-03-08 09:00:01,c,buy
    2026-03-05 09:00:00,d,buy
    2026-03-05,e,buy
    2026-03-06 09:00:00,f,browse
    2026-03-06 10:00:00,g,buy
    2026-03-22 09:00:00,h,buy
    """


def test_a_conversion_labels_the_last_click_whose_window_it_is_in(tmp_path):
    site = project(tmp_path, CLICKS, CONVERSIONS, "{event: buy, windows: {it's mail: 1, typo: 2}}")
    assert not site.run(DAY).problems
    labelled = {name for (name,) in site.rows("select click_id from click_weights where converted")}
    assert labelled == {"last", "at_the_edge", "long_window", "same_date", "twin_2"}
    assert site.rows("select experiment, window_days, status from fsiw_status order by 1") == [
        ("it's mail", 1, "few_conversions"),
        ("search", 7, "few_conversions"),
        ("typo", None, "no_clicks"),
    ]


def test_labels_follow_the_projects_conversion_and_a_mix_of_events_is_not_trusted(tmp_path):
    site = project(tmp_path, CLICKS, CONVERSIONS)
    site.run(DAY)
    [(status, reason)] = site.rows("select distinct status, reason from fsiw_status")
    assert status == "unclear_event"
    assert "several events: 'browse' and 'buy'" in reason

    settings = (tmp_path / "liftline.yaml").read_text()
    site.write("liftline.yaml", f"{settings}metrics: {{conversion: {{event: browse}}}}")
    site.run(DAY)
    assert site.rows("select click_id from click_weights where converted") == [("other_event",)]


def test_a_purchase_after_login_labels_the_anonymous_click(tmp_path):
    site = project(tmp_path, CLICKS, "timestamp,user_id\n2026-03-02 09:00:00,member\n")
    site.write("links.csv", "timestamp,anonymous_id,user_id\n2026-03-02 08:00:00,b,member\n")
    settings = (tmp_path / "liftline.yaml").read_text()
    site.write("liftline.yaml", settings.replace("fsiw:", "  identities: {path: links.csv}\nfsiw:"))
    assert not site.run(DAY).problems
    assert site.rows("select click_id from click_weights where converted") == [("at_the_edge",)]


def test_without_conversions_there_are_weights_but_no_rates(tmp_path):
    site = project(tmp_path, CLICKS, "timestamp,user_id\n")
    assert not site.run(DAY).problems
    assert site.rows("select distinct weight, predicted_rate from click_weights") == [(1, None)]
    assert site.rows("select count(estimate) from conversion_rates") == [(0,)]


def test_a_span_without_clicks_is_a_status(tmp_path):
    site = project(tmp_path, CLICKS, CONVERSIONS)
    assert not site.run(date(2026, 4, 19)).problems
    assert site.rows("select status from fsiw_status") == [("no_clicks",)]


def test_an_unknown_feature_names_the_nearest(tmp_path):
    [problem] = project(tmp_path, CLICKS, CONVERSIONS, "{features: [devise]}").run(DAY).problems
    assert "fsiw.features" in problem.message
    assert "'device'" in problem.message


def test_a_span_too_short_for_the_window_is_refused(tmp_path):
    with pytest.raises(UsageError, match="at least 14"):
        project(tmp_path, CLICKS, CONVERSIONS, "{train_days: 10}").run(DAY)
