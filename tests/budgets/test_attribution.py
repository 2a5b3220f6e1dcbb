from datetime import date

import numpy as np
import pandas as pd
import pytest

from liftline.budgets.stats.arrival import completed
from tests.budgets.planning import TODAY, simulate
from tests.simulators.paid_traffic import paid_traffic
from tests.support import Site

PROJECT = """
    start: 2026-06-01
    sources:
      spend: {path: spend.csv}
      clicks: {path: clicks.csv}
      conversions: {path: orders.csv}
      identities: {path: logins.csv}
"""
BY_SOURCE = "start: 2026-09-01\nend: 2026-10-30\nattribute_by: utm_source\nbacktests: 1\n"
LOGGED = "select channel, day, revenue from budget_plans where strategy = 'max_profit' and spent"


def test_recent_days_count_for_what_they_will_have_earned(tmp_path):
    worlds = {
        "Google Ads": simulate(0, days=100, channel="google_ads", unit=600),
        "meta": simulate(1, days=100, channel="meta", unit=600),
    }
    spend = pd.concat([world.log for world in worlds.values()], ignore_index=True)
    traffic = paid_traffic(spend, 0, {"google_ads": 1, "meta": 8})
    untagged = simulate(2, days=100, channel="podcast").log
    named = pd.concat([spend.replace("google_ads", "Google Ads"), untagged])
    site = Site(tmp_path)
    site.write("liftline.yaml", PROJECT)
    site.write("spend.csv", named.drop(columns="revenue"))
    for name in ("clicks", "orders", "logins"):
        site.write(f"{name}.csv", getattr(traffic, name))
    site.write("budgets/own.yaml", BY_SOURCE)
    assert not site.run(TODAY).problems

    meta = site.sql(LOGGED).query("channel == 'meta'").sort_values("day")["revenue"]
    final = traffic.final_revenue["meta"]
    # Less than half of the last ten days' revenue has come in.
    assert meta[-10:].sum() == pytest.approx(final[-10:].sum(), rel=0.12)
    assert meta.iloc[0] == pytest.approx(final[date(2026, 9, 1)], rel=0.02)
    channels = site.sql("from budget_channels").set_index("channel")
    assert dict(channels["evidence"]) == {
        "Google Ads": "observed",
        "meta": "observed",
        "podcast": "unmeasured",
    }
    assert set(channels["settled_to"].dt.date) == {TODAY}
    held = (
        "select distinct bound, revenue from budget_plans where channel = 'podcast' and not spent"
    )
    assert site.rows(held) == [("held", None)]
    assert "last paid click" in (site.root / "reports/budget-own.html").read_text("utf-8")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A few people whose every order is placed by hand, under several budgets."""
    site = Site(tmp_path_factory.mktemp("shop"))
    people = "      users: {path: staff.csv}\n    exclude: is_staff\n"
    site.write("liftline.yaml", PROJECT + people)
    site.write("staff.csv", "user_id,is_staff\nqa,yes\nann,no\n")
    days = pd.date_range("2026-08-01", "2026-08-05").strftime("%Y-%m-%d")
    campaigns = ["google", "[US] meta", "[JP] meta"]
    rows = [(day, channel, 10) for day in days for channel in campaigns]
    site.write("spend.csv", pd.DataFrame(rows, columns=["date", "channel", "cost"]))
    site.write(
        "clicks.csv",
        """
        timestamp,user_id,utm_source,experiment
        2026-08-01 09:00,ann,google,
        2026-08-02 09:00,ann,meta,
        2026-08-03 09:00,ann,newsletter,lp
        2026-08-05 09:00,ann,google,
        2026-08-01 09:00,phone,Google,
        2026-08-03 15:00,cy,google,
        2026-08-01 09:00,di,meta,
        2026-08-01 09:00,qa,google,
        2026-08-02 09:00,laptop,meta,
        """,
    )
    logins = "2026-08-09 10:00,phone,bo\n2026-08-03 10:00,laptop,qa\n"
    site.write("logins.csv", f"timestamp,anonymous_id,user_id\n{logins}")
    site.write(
        "orders.csv",
        """
        timestamp,user_id,conversion_id,event,revenue
        2026-08-01 08:00,ed,1,purchase,1000
        2026-08-04 10:00,ann,2,purchase,100
        2026-08-04 09:00,ann,3,cart,5000
        2026-08-06 10:00,ann,2,refund,-30
        2026-08-08 10:00,bo,4,purchase,20
        2026-08-01 10:00,qa,7,purchase,4000
        2026-08-03 11:00,qa,8,purchase,4000
        2026-08-03,cy,5,purchase,7
        2026-09-20 10:00,di,6,purchase,300
        """,
    )
    august = "start: 2026-08-01\nend: 2026-08-05\n"
    good = august + "attribute_by: UTM source\ngroups: {meta: '[*] meta'}\n"
    budgets = {
        "good": good + "event: purchase",
        "young": good.replace("08-0", "09-0") + "event: purchase\nwindow_days: 60",
        "no_revenue": august,
        "no_event": good,
        "wrong_event": good + "event: Purchase",
        "wrong_column": august + "attribute_by: utm_sorce",
        "wrong_values": august + "attribute_by: user_id",
        "wrong_group": august + "attribute_by: utm_source\ngroups: {ads: googel}",
    }
    for name, settings in budgets.items():
        site.write(f"budgets/{name}.yaml", settings)
    site.problems = {problem.name: problem.message for problem in site.run(TODAY).problems}
    return site


def test_an_order_goes_to_its_last_paid_click_within_the_window(shop):
    assert "good" not in shop.problems
    assert shop.rows(f"{LOGGED} and revenue <> 0 and day < '2026-08-04' order by day") == [
        ("google", date(2026, 8, 1), 20),  # Through a later login; staff's orders do not count.
        ("meta", date(2026, 8, 2), 70),  # Not the newsletter; and less its refund.
        ("google", date(2026, 8, 3), 7),  # A bare date may follow that day's click.
    ]
    spend = "select distinct spend from budget_plans where budget = 'good' and channel = 'meta'"
    assert shop.rows(spend) == [(20,)]


def test_logs_that_are_shorter_than_the_window_are_said_to_understate_revenue(shop):
    [(budget, detail)] = shop.rows(
        "select budget, detail from budget_warnings where warning = 'short_logs'"
    )
    assert budget == "young"
    assert "more than 50 days of its 60" in detail


@pytest.mark.parametrize(
    ("budget", "cause"),
    [
        ("no_revenue", "the spend log has no revenue"),
        ("no_event", "cart and purchase each have revenue"),
        ("wrong_event", "no conversion of the event Purchase has revenue"),
        ("wrong_column", "the nearest is 'utm_source'"),
        ("wrong_values", "names a channel of the spend log. The clicks have ann"),
        ("wrong_group", "no channel like 'googel'; the nearest is 'google'"),
    ],
)
def test_revenue_that_cannot_be_attributed_is_refused_with_the_cause(shop, budget, cause):
    assert cause in shop.problems[budget]


def test_logs_of_ads_need_no_experiment_and_may_begin_after_the_spend(tmp_path):
    spend = simulate(0, days=100, channel="meta", unit=600).log
    traffic = paid_traffic(spend, 0, {"meta": 1})
    site = Site(tmp_path)
    site.write("liftline.yaml", PROJECT)
    site.write("spend.csv", spend.drop(columns="revenue"))
    site.write(
        "clicks.csv", traffic.clicks.drop(columns=["experiment", "variant"], errors="ignore")
    )
    site.write("orders.csv", traffic.orders[traffic.orders["timestamp"] >= "2026-08-01"])
    site.write("logins.csv", traffic.logins)
    site.write("budgets/own.yaml", BY_SOURCE.replace("09-01", "07-20"))
    assert not site.run(TODAY).problems
    revenue = site.sql(f"{LOGGED} and day >= '2026-08-01'")["revenue"]
    assert revenue.sum() == pytest.approx(traffic.final_revenue["meta"][-61:].sum(), rel=0.03)

    site.write("experiments/page.yaml", "start: 2026-09-01\nvariants: [A, B]\n")
    assert not [problem for problem in site.run(TODAY).problems if problem.kind == "clicks"]
    (site.root / "budgets/own.yaml").unlink()
    assert "no column 'experiment'" in site.run(TODAY).problems[0].message


def test_revenue_is_not_divided_by_spend_in_another_currency(tmp_path):
    site = Site(tmp_path)
    site.write("liftline.yaml", PROJECT)
    site.write("spend.csv", "date,channel,cost,currency\n2026-08-01,google,1500,JPY\n")
    site.write("clicks.csv", "timestamp,user_id,utm_source,experiment\n2026-08-01,ann,google,\n")
    site.write("logins.csv", "timestamp,anonymous_id,user_id\n")
    site.write("orders.csv", "timestamp,user_id,revenue,currency\n2026-08-01,ann,20,USD\n")
    site.write("budgets/paid.yaml", BY_SOURCE)
    [problem] = site.run(date(2026, 8, 2)).problems
    assert "the spend is in JPY and the conversions are in USD" in problem.message


def test_a_day_without_a_conversions_file_is_not_a_day_without_sales():
    days, lags = np.arange(60)[:, None], np.arange(8)
    clicks = np.linspace(100, 300, 60)[None]
    revenue = clicks[..., None] * 0.7**lags
    seen = (days + lags < 60) & (days + lags != 40)
    whole = completed(clicks, revenue * seen, revenue, seen)
    np.testing.assert_allclose(whole, revenue.sum(axis=2))
