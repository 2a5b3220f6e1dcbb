"""Money has a currency and a sign."""

import json

import pandas as pd
import pytest

from liftline.common.errors import UsageError
from tests.pipeline.sites import day
from tests.sources.cleaned import Logs
from tests.support import Site

ORDERS = "timestamp,user_id,revenue,currency\n"
RATES = "date,currency,rate\n"
WITH_RATES = "currency: usd\nsources: {%s, exchange_rates: {path: fx.csv}}"


def test_a_rate_holds_until_the_next_and_a_new_one_restates_only_later_days(tmp_path):
    files = {
        "orders.csv": ORDERS
        + "2026-03-01 10:00,early,1000,jpy\n2026-03-04 10:00,late,1000,JPY\n"
        + "2026-03-01 10:00,ours,7,USD\n2026-03-01 10:00,unsaid,8,\n"
        + '2026-03-01 10:00,sign,"¥2,000",\n2026-03-01 10:00,dollar,$3,\n'
        + "2026-03-02 10:00,euro,10,EUR\n2026-03-02 10:00,free,0,GBP\n",
        "fx.csv": RATES + "2025-12-01,JPY,0.01\n2026-03-02,JPY,N/A\n2026-03-03,EUR,2\n",
    }
    logs = Logs(tmp_path, WITH_RATES % "conversions: {path: orders.csv}", files)
    revenue = logs.rows["conversions"].set_index("user_id")["revenue"]
    expected = {"early": 10, "late": 10, "ours": 7, "unsaid": 8, "sign": 20, "dollar": 3, "free": 0}
    assert revenue.dropna().to_dict() == expected
    assert "no exchange rate turns EUR from 2026-03-02 into USD" in logs.notes

    before = logs.versions["conversions"]
    logs.update(files={"fx.csv": files["fx.csv"] + "2026-03-04,JPY,0.02\n"})
    assert (logs.revenue("early"), logs.revenue("late")) == ([10], [20])
    assert [when for when, _ in logs.versions["conversions"].items() - before.items()] == [day(4)]


@pytest.mark.parametrize(
    ("quote", "cause"),
    [("JPY,150", "upside down"), ("JPY,0.67", "price of 100"), ("USD,1.08", "own currency")],
)
def test_a_misquoted_rate_fails_and_converts_nothing(tmp_path, quote, cause):
    files = {
        "orders.csv": ORDERS + "2026-03-01 10:00,u,10,EUR\n",
        "fx.csv": RATES + f"2026-03-01,EUR,0.92\n2026-03-01,{quote}\n",
    }
    logs = Logs(tmp_path, WITH_RATES % "conversions: {path: orders.csv}", files)
    assert "fx.csv, line 3" in logs.problems
    assert cause in logs.problems
    assert logs.rows["conversions"]["revenue"].isna().all()


def test_a_rate_at_parity_is_used(tmp_path):
    files = {
        "orders.csv": ORDERS + "2026-03-01 10:00,u,10,CHF\n",
        "fx.csv": RATES + "2026-03-01,CHF,1.00\n",
    }
    logs = Logs(tmp_path, WITH_RATES % "conversions: {path: orders.csv}", files)
    assert (logs.revenue("u"), logs.problems) == ([10], "")


@pytest.mark.parametrize(
    ("ours", "quote", "is_doubted"),
    [("USD", "EUR,0.92", True), ("USD", "EUR,0.98", False), ("EUR", "GBP,0.85", True)],
)
def test_a_rate_near_one_that_reverses_the_usual_order_is_named(tmp_path, ours, quote, is_doubted):
    files = {
        "orders.csv": ORDERS + f"2026-03-01 10:00,u,10,{quote[:3]}\n",
        "fx.csv": RATES + f"2001-01-01,EUR,{0.85 if ours == 'USD' else 1}\n2026-03-01,{quote}\n",
    }
    settings = WITH_RATES.replace("usd", ours) % "conversions: {path: orders.csv}"
    assert ("probably upside down" in Logs(tmp_path, settings, files).notes) == is_doubted


def test_an_order_in_two_currencies_is_added_up_in_one_once_it_has_the_rates(tmp_path):
    orders = """
        timestamp,user_id,conversion_id,event,revenue,currency,sku
        2026-03-01 10:00,items,1,purchase,10,USD,hat
        2026-03-01 10:00,items,1,purchase,3000,jpy,cap
        2026-03-01 10:00,rest,2,purchase,1000,JPY,
        2026-03-02 10:00,rest,2,refund,4,USD,
        2026-03-03 10:00,rest,2,refund,,,
    """
    files = {"orders.csv": orders, "fx.csv": RATES}
    logs = Logs(tmp_path, WITH_RATES % "conversions: {path: orders.csv}", files)
    assert pd.isna(logs.revenue("items")).tolist() == [True]
    assert "no exchange rate turns JPY" in logs.notes
    logs.update(files={"fx.csv": RATES + "2026-03-01,JPY,0.01\n"})
    assert logs.revenue("items") + logs.revenue("rest") == pytest.approx([40, 10, -4, -6])


def test_rates_need_the_currency_that_they_give(tmp_path):
    with pytest.raises(UsageError, match="exchange_rates needs `currency`"):
        Logs(tmp_path, "sources: {exchange_rates: {path: fx.csv}}", {})


def test_an_amount_named_for_its_currency_is_not_converted_again(read):
    text = "timestamp,user_id,total_usd,currency\n2026-03-01,u,5,JPY\n"
    assert read(text, columns={"revenue": "total_usd"}).currency == ["USD"]
    assert read(text, computed={"revenue": "total_usd::double / 2"}).currency == ["USD"]
    by_hand = "total_usd::double * if(currency = 'JPY', 0.01, 1)"
    assert read(text, computed={"revenue": by_hand}).currency == [None]


def test_spend_is_converted_and_is_null_where_a_part_cannot_be(tmp_path):
    files = {
        "spend.csv": "date,channel,cost,revenue,Currency code\n"
        "2026-03-01,a,100,300,JPY\n2026-03-01,a,1,n/a,USD\n"
        "2026-03-01,b,5,9,EUR\n2026-03-01,b,1,1,USD\n",
        "fx.csv": RATES + "2026-03-01,JPY,0.01\n",
    }
    spend = Logs(tmp_path, WITH_RATES % "spend: {path: spend.csv}", files).rows["spend"]
    assert spend[["cost", "revenue"]].fillna(-1).to_numpy().tolist() == [[2, 3], [-1, -1]]


def ga4_order(user, name, currency, **ecommerce):
    event = {"event_timestamp": "1772359200000001", "event_name": name, "user_pseudo_id": user}
    parameters = [{"key": "currency", "value": {"string_value": currency}}]
    ecommerce["transaction_id"] = user
    return json.dumps(event | {"event_params": parameters, "ecommerce": ecommerce}) + "\n"


def test_ga4_gives_its_own_converted_value_and_refunds_their_sign(tmp_path):
    yen = ga4_order("y", "purchase", "JPY", purchase_revenue=7500, purchase_revenue_in_usd=50)
    yen += ga4_order("y", "refund", "JPY", refund_value=1500)
    euro = ga4_order("e", "purchase", "EUR", purchase_revenue=10, purchase_revenue_in_usd=12)
    source = "conversions: {path: ga4, preset: ga4}"
    logs = Logs(tmp_path, f"sources: {{{source}}}", {"ga4/1.json": yen})
    assert (sorted(logs.revenue("y")), logs.notes) == ([-1500, 7500], "")

    logs.update(files={"ga4/2.json": euro})
    assert sorted(logs.revenue("y")) + logs.revenue("e") == pytest.approx([-10, 50, 12])
    assert "taken in USD" in logs.notes

    in_yen = WITH_RATES.replace("usd", "JPY") % source
    logs.update(in_yen, {"fx.csv": RATES + "2026-01-01,USD,100\n"})
    assert sorted(logs.revenue("y")) + logs.revenue("e") == pytest.approx([-1500, 7500, 1200])


def test_segment_is_net_of_refunds(tmp_path):
    def track(event, day, **properties):
        call = {"event": event, "userId": "u", "timestamp": f"2026-03-0{day}T10:00:00Z"}
        return json.dumps(call | {"properties": {"order_id": "1", **properties}}) + "\n"

    calls = track("Order Completed", 1, revenue=50) + track("Order Refunded", 2, total=20)
    files = {"calls.json": calls + track("Order Refunded", 3)}
    logs = Logs(tmp_path, "sources: {conversions: {path: calls.json, preset: segment}}", files)
    assert logs.revenue("u") == [50, -20, -30]


def test_results_are_null_with_a_reason_until_the_rates_come(tmp_path):
    site, users = Site(tmp_path), pd.RangeIndex(400)
    clicks = pd.DataFrame({"timestamp": "2026-03-01 09:00", "user_id": users, "experiment": "lp"})
    site.write("clicks.csv", clicks.assign(variant=["A", "B"] * 200))
    orders = "".join(f"2026-03-01 10:00,{n},{('50,USD', '5000,JPY')[n % 2]}\n" for n in range(40))
    site.write("orders.csv", ORDERS + orders + "2026-03-01 10:00,399,-200,USD\n")
    logs = "clicks: {path: clicks.csv}, conversions: {path: orders.csv}"
    site.write("liftline.yaml", f"start: 2026-03-01\nsources: {{{logs}}}")
    site.write(
        "experiments/lp.yaml",
        "start: 2026-03-01\nend: 2026-03-01\nwindow_days: 1\nvariants: [A, B]\n"
        "primary: revenue\nvalue_per_conversion: 1",
    )
    done = site.command("run", "--day", day(2))
    assert "USD from 2026-03-01" in done.stderr
    last = f"where as_of = '{day(2)}'"
    estimates = f"select estimate, reason from variant_estimates {last} order by metric, variant"
    rows = site.rows(estimates)
    assert [estimate for estimate, _ in rows] == pytest.approx([0.1, 0.1, None, None])
    assert "no exchange rate" in rows[-1][1]
    [(decision, reason)] = site.rows(f"select decision, reason from decisions {last}")
    assert decision not in ("ship", "keep_control")
    assert "no exchange rate" in reason

    site.write("liftline.yaml", "start: 2026-03-01\n" + WITH_RATES % logs)
    site.write("fx.csv", RATES + "2026-03-01,JPY,0.01\n")
    site.run(day(2))
    assert [estimate for estimate, _ in site.rows(estimates)] == pytest.approx([0.1, 0.1, 5, 4])
