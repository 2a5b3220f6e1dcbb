"""Filters, value columns, money and funnels, on rows few enough to add up by hand."""

import numpy as np
import pytest

from tests.experiments.scenes import day
from tests.metrics.shop import Shop

METRICS = """
currency: USD
metrics:
  conversion: {event: purchase}
  gross: {kind: sum, event: purchase}
  orders: {kind: count, event: purchase}
  order_value: {kind: ratio, numerator: {kind: sum}, denominator: {kind: count}}
  big: {event: purchase, where: revenue >= 100 or items > 9}
  shoes: {kind: sum, where: "category = 'shoes'"}
  shoe_margin: {kind: sum, event: purchase, where: "Category = 'shoes'", value: margin}
  margin: {kind: sum, value: margin}
  items: {kind: sum, event: purchase, value: items}
  bonus: {kind: sum, event: purchase, value: bonus}
  plain_bonus: {kind: sum, event: purchase, value: bonus, money: false}
  typical: {kind: quantile}
  refunded: {kind: sum, event: refund, better: lower}
  load: {kind: ratio, event: view, numerator: {kind: sum, value: ms}, denominator: {kind: count}}
  slow: {kind: quantile, of: events, event: view, value: ms}
  slow_share:
    kind: ratio
    event: view
    numerator: {kind: count, where: ms > 1000}
    denominator: {kind: count, value: ms}
  checkout: {kind: funnel, steps: [cart, purchase]}
  browse: {kind: funnel, steps: [view, view, {event: [cart, wish], where: "category = 'hats'"}]}
  same_day: {event: view, window_days: 0}
  one_day: {event: view, window_days: 1}
  late: {event: view, window_days: 12}
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("shop"), METRICS)
    settings = (shop.root / "liftline.yaml").read_text()
    shop.write(
        "liftline.yaml", settings.replace("{clicks", "{exchange_rates: {path: fx.csv}, clicks")
    )
    shop.write("fx.csv", "date,currency,rate\n2026-01-01,JPY,0.01\n")
    shop.add_rows(
        "money",
        "window_days: 7\nsecondary: [gross, orders, order_value, big, shoes, shoe_margin, margin,"
        " items, bonus, plain_bonus, refunded, typical]",
        """
        user,hours,event,revenue,currency,category,margin,items,bonus
        a0,1,cart,999,USD,shoes,500,1,
        a0,2,purchase,100,USD,shoes,"$1,040.50",2,1
        a1,2,purchase,5000,JPY,shoes,2000,10,2
        a2,2,purchase,30,USD,hats,10,9,
        a3,2,purchase,20,USD,shoes,n/a,1,
        a0,30,refund,40,USD,,15,,
        a2,30,refund,30,USD,,10,,
        a4,30,purchase,-5,USD,hats,,,
        a5,3,remove_from_cart,-70,USD,shoes,,,
        """,
    )
    shop.add_rows(
        "blank_refunds",
        "window_days: 7\nsecondary: [margin]",
        """
        user,hours,event,revenue,margin
        a0,2,purchase,60,20
        a0,30,refund,60,
        """,
    )
    shop.add_rows(
        "itemised",
        "window_days: 7\nsecondary: [orders, shoes, shoe_margin, items]",
        """
        user,hours,conversion_id,event,revenue,category,margin,items
        a0,2,o1,purchase,60,shoes,20,1
        a0,2,o1,purchase,10,socks,5,3
        a1,2,o2,purchase,15,socks,6,2
        a1,2,o2,purchase,80,shoes,30,1
        a2,2,o3,purchase,5,socks,1,1
        """,
    )
    shop.add_rows(
        "mixed",
        "window_days: 7\nsecondary: [shoes, shoe_margin]",
        """
        user,hours,conversion_id,event,revenue,currency,category,margin,status
        a0,2,m1,purchase,10,USD,socks,5,paid
        a0,2,m1,purchase,3000,JPY,shoes,700,paid
        a1,2,m2,purchase,15,USD,socks,6,paid
        a1,2,m2,purchase,80,USD,shoes,30,cancelled
        """,
    )
    shop.add_rows(
        "speed",
        "window_days: 7\nsecondary: [load, slow, slow_share, same_day, one_day, late]",
        """
        user,hours,event,ms
        a0,1,view,100
        a0,2,view,"1,400"
        a0,3,view,
        a1,13,view,300
        a2,25,view,200
        a3,240,view,9000
        """,
    )
    for name, ms in (("commas", '"1,5"'), ("words", "fast"), ("blanks", "")):
        first = "1.250" if name == "commas" else ms
        rows = f"user,hours,event,ms\na0,1,view,{first}\na1,1,view,{ms}"
        shop.add_rows(name, "window_days: 7\nguardrails: [load]", rows)
    shop.add_rows(
        "steps",
        "window_days: 7\nsecondary: [checkout, browse]",
        """
        user,hours,event,category
        a0,1,cart,
        a0,2,purchase,
        a1,1,purchase,
        a1,2,cart,
        a2,1,purchase,
        a2,2,cart,
        a2,3,purchase,
        a3,4,purchase,
        a3,4,cart,
        a4,5,cart,
        a4,2026-03-01,purchase,
        a5,1,cart,
        a5,200,purchase,
        a6,1,view,
        a6,2,wish,hats
        a7,1,view,
        a7,2,view,
        a7,3,wish,hats
        a8,1,view,
        a8,2,view,
        a8,3,wish,shoes
        """,
    )
    euros = "user,hours,event,revenue,currency\na0,1,purchase,500,EUR\na1,1,purchase,500,USD"
    shop.add_rows("euros", "guardrails: [big]", euros)
    shop.add_rows("typo", "secondary: [weight]", "user,hours,event\na0,1,purchase")
    settings = (shop.root / "liftline.yaml").read_text()
    shop.write("liftline.yaml", f"{settings}  weight: {{kind: sum, value: itemz}}\n")
    shop.write("conversions/last.csv", f"timestamp,user_id\n{day(13)} 09:00,nobody\n")
    shop.run(day(13))
    return shop


@pytest.mark.parametrize(
    ("experiment", "metric", "total"),
    [
        ("money", "conversion", 4),
        ("money", "orders", 4),
        ("money", "revenue", 100 + 50 + 30 + 20 - 40 - 30 - 5),
        ("money", "gross", 100 + 50 + 30 + 20 - 5),
        ("money", "big", 2),
        ("money", "shoes", 100 + 50 + 20 - 40),
        ("money", "shoe_margin", 1040.5 + 20),
        ("money", "margin", 1040.5 + 20 + 10 - 15 - 10),
        ("money", "items", 22),
        ("money", "plain_bonus", 3),
        ("money", "refunded", -70),
        ("itemised", "orders", 3),
        ("itemised", "shoes", 140),
        ("itemised", "shoe_margin", 50),
        ("itemised", "items", 8),
        ("mixed", "shoes", 30),
        ("mixed", "shoe_margin", 7),
        ("speed", "same_day", 1),
        ("speed", "one_day", 2),
        ("speed", "late", 4),
        ("steps", "checkout", 4),
        ("steps", "checkout.cart", 6),
        ("steps", "browse", 1),
        ("steps", "browse.1", 3),
    ],
)
def test_a_mean_is_the_total_of_what_counts_over_ten_users(shop, experiment, metric, total):
    assert shop.value(experiment, metric) == pytest.approx(total / 10)


@pytest.mark.parametrize(
    ("experiment", "metric", "expected"),
    [
        ("money", "order_value", 125 / 4),
        ("speed", "load", 2000 / 4),
        ("speed", "slow", 250),
        ("speed", "slow_share", 1 / 4),
        ("steps", "checkout.purchase", 4 / 6),
        ("steps", "browse.2", 2 / 3),
        ("steps", "browse.cart+wish", 1 / 2),
    ],
)
def test_ratios_and_quantiles_leave_out_what_has_no_value(shop, experiment, metric, expected):
    assert shop.value(experiment, metric) == pytest.approx(expected)


def test_only_money_is_called_money(shop):
    rows = shop.rows("select distinct metric, measured_in from variant_estimates")
    money = {"revenue", "gross", "order_value", "shoes", "shoe_margin", "margin", "refunded"}
    assert {metric for metric, unit in rows if unit == "money"} == money | {"typical"}
    assert {("checkout.purchase", "share"), ("items", "number"), ("slow", "number")} <= set(rows)


def test_refunding_less_is_better_though_the_sum_is_negative(shop):
    assert shop.value("money", "refunded", "prob_best", "B") > 0.5


@pytest.mark.parametrize(
    ("experiment", "metric", "status", "words"),
    [
        ("money", "bonus", "warn", "`money: true`"),
        ("commas", "load", "fail", "`decimal: comma`"),
        ("words", "load", "fail", "'ms' are not numbers"),
        ("blanks", "load", "fail", "has a value in 'ms'"),
    ],
)
def test_values_in_doubt_are_null_with_their_cause(shop, experiment, metric, status, words):
    assert np.isnan(shop.value(experiment, metric))
    assert words in shop.value(experiment, metric, "reason")
    check = shop.check(experiment)
    assert check["status"] == status
    assert words in check["detail"]


def test_a_condition_on_revenue_without_a_rate_is_not_taken_to_be_false(shop):
    assert np.isnan(shop.value("euros", "big"))
    assert "no exchange rate" in shop.value("euros", "big", "reason")


def test_each_window_matures_by_itself(shop):
    firm_on = dict(
        shop.rows(
            "select metric, max(firm_on) from variant_estimates "
            "where experiment = 'speed' group by 1"
        )
    )
    assert [firm_on[name] for name in ("same_day", "one_day", "load", "late")] == [
        day(0),
        day(1),
        day(7),
        day(12),
    ]


def test_an_unknown_column_fails_only_its_experiment_in_run_and_in_check(shop):
    words = "uses the column 'itemz', which the conversions lack; the nearest is 'items'"
    [(name, message)] = shop.rows("select name, message from problems")
    assert name == "typo"
    assert words in message
    checked = shop.command("check")
    assert checked.returncode
    assert f"experiments/typo: a metric {words}" in checked.stderr


def test_a_refund_alone_makes_nobody_a_buyer(shop):
    assert shop.value("money", "typical") == pytest.approx(np.median([60, 50, 0, 20]))


def test_refunds_that_lack_the_value_are_named(shop):
    detail = shop.check("blank_refunds")["detail"]
    assert "100% of the refunds of margin have no 'margin', and take nothing off it" in detail
