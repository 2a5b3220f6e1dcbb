import json
from datetime import date

import pytest

from liftline.common.errors import InputError
from liftline.sources.preset import load_preset, preset_names
from tests.support import public_data


def json_lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def ga4(name, user=None, **parameters):
    slots = {str: "string_value", int: "int_value", float: "double_value"}
    return {
        "event_timestamp": "1772321400000000",
        "event_name": name,
        "user_id": user,
        "user_pseudo_id": "1234567.8901234560",
        "event_params": [{"key": k, "value": {slots[type(v)]: v}} for k, v in parameters.items()],
    }


GA4 = json_lines(
    ga4("page_view", page="/"),
    ga4("experiment_viewed", experiment_id="lp", variation_id=1),
    ga4("experience_impression", exp_variant_string="TOOL-new-cart-B"),
    ga4("purchase", "u1", transaction_id="T1", value=30),
    ga4("purchase", transaction_id="(not set)", value=9.5),
    ga4("refund", transaction_id="T1", value=-30),
)


def test_ga4(read):
    clicks, orders = read(GA4, "clicks", preset="ga4"), read(GA4, preset="ga4")
    assert (clicks.experiment, clicks.variant) == (["lp", "new-cart"], ["1", "B"])
    assert (orders.conversion_id, orders.revenue) == (["T1", None, "T1"], [30, 9.5, -30])
    assert orders.user_id == ["u1", *["1234567.8901234560"] * 2]
    assert read(GA4, "identities", preset="ga4").anonymous_id == ["1234567.8901234560"]


@pytest.mark.parametrize(
    ("keys", "ids"),
    [
        ({"events": ["purchase"]}, ["T1", None]),
        ({"where": "event_name = 'refund'"}, ["T1"]),
        ({"where": "user_id is null"}, [None, "T1"]),
    ],
)
def test_the_presets_events_give_way_only_to_a_choice_of_events(read, keys, ids):
    assert read(GA4, preset="ga4", **keys).conversion_id == ids


def test_googles_ga4_sample(read):
    path = public_data("ga4_export_sample/ga4_events_sampled.snappy.parquet")
    ids = read(path, preset="ga4").conversion_id
    assert (len(ids), ids.count(None) + len(set(ids) - {None})) == (624, 618)
    visits = read(path, "clicks", preset="ga4", computed={"experiment": "'all'"})
    assert len(set(visits.user_id)) == 19_210


def test_segment(read):
    def call(number, **fields):
        return {
            "messageId": f"m{number}",
            "anonymousId": "a",
            "timestamp": "2026-03-01T00:00:00Z",
        } | fields

    seen = {"experiment_id": "lp", "variation_name": "B"}
    login = call(2, type="identify", userId="u")
    text = json_lines(
        call(1, event="Experiment Viewed", properties=seen),
        login,
        call(3, event="Order Completed", properties={"order_id": 5, "total": 12, "revenue": 10}),
        call(4, event="Order Completed", userId="u", properties={"total": 3, "status": "failed"}),
    )
    clicks, orders = read(text, "clicks", preset="segment"), read(text, preset="segment")
    assert (clicks.click_id, clicks.user_id, clicks.variant) == (["m1"], ["a"], ["B"])
    assert (orders.conversion_id, orders.revenue) == (["5", "m4"], [10, 3])
    assert orders.status == [None, "failed"]
    assert read(text, "identities", preset="segment").line == [2, 4]
    for kind in ("clicks", "conversions"):
        assert read(json_lines(login), kind, preset="segment").filtered == 1


def snowplow(**fields):
    fields |= {"collector_tstamp": "2026-02-28 23:30:00.000", "domain_userid": "d"}
    names = load_preset("snowplow").format["names"]
    return "\t".join(fields.get(name, "") for name in names) + "\n"


def test_snowplow(read):
    seen = json.dumps({"data": {"data": {"experimentId": "lp", "variationId": 1}}})
    text = (
        snowplow(event="page_view", page_title='"Best" shoes')
        + snowplow(event="unstruct", unstruct_event=seen)
        + snowplow(event="struct", se_category="experiment", se_label="cart", se_property="B")
        + snowplow(event="transaction", tr_orderid="o", tr_total="9.5", user_id="u")
    )
    clicks = read(text, "clicks", preset="snowplow", zone="Asia/Tokyo")
    assert (clicks.experiment, clicks.variant) == (["lp", "cart"], ["1", "B"])
    assert (clicks.day[0], "page_title" in clicks.names) == (date(2026, 3, 1), False)
    orders = read(text, preset="snowplow")
    assert (orders.line, orders.conversion_id, orders.revenue) == ([4], ["o"], [9.5])


def test_criteo_rows_are_clicks_and_some_are_conversions(read):
    text = "".join(times + "\t1" * 17 + "\n" for times in ("0\t", "0\t90000", "1772321400\t"))
    keys = {"preset": "criteo", "start": date(2026, 1, 1)}
    clicks, orders = read(text, "clicks", **keys), read(text, **keys)
    assert clicks.utc == ["2026-01-01 00:00:00"] * 2 + ["2026-02-28 23:30:00"]
    assert (orders.user_id, orders.utc) == ([clicks.user_id[1]], ["2026-01-02 01:00:00"])
    assert "conversion_time" not in clicks.names


@pytest.mark.parametrize(
    ("preset", "header"),
    [
        ("growthbook", "timestamp,user_id,experiment_id,variation_id"),
        ("eppo", "ts_assigned,user_id,experiment_name,variant_name"),
        ("eppo", "timestamp,subject,experiment,variation"),
    ],
)
def test_assignment_tables(read, preset, header):
    clicks = read(f"{header}\n2026-03-01 10:00:00,u,lp,0\n", "clicks", preset=preset)
    assert (clicks.experiment, clicks.variant, len(clicks.names)) == (["lp"], ["0"], 10)


@pytest.mark.parametrize(
    "header",
    ["event_timestamp,user_id,gross_revenue,net_revenue", "created_at,user_id,n,purchase_revenue"],
)
def test_eppo_facts(read, header):
    orders = read(f"{header}\n2026-03-01 10:00:00,u,12,10\n", preset="eppo")
    assert (orders.utc, orders.revenue) == (["2026-03-01 10:00:00"], [10])


@pytest.mark.parametrize(("day", "value"), [("Day", "Conv. value"), ("Daily", "Conv. value (all)")])
def test_yahoo_japan_in_english(read, day, value):
    text = f"{day},Campaign name,Cost,{value}/cost,{value}\n2026-03-01,Tea,800,2.5,2000\n"
    spend = read(text, "spend", preset="yahoo_japan")
    assert (spend.channel, spend.currency) == (["Tea"], ["JPY"])
    assert (spend.cost, spend.revenue) == ([800], [2000])


@pytest.mark.parametrize(
    ("names", "values", "cost"),
    [
        ("Clicks,Cost", "20,12500000", 12.5),
        ("Clicks,Cost", "1,450000", 0.45),
        ("Cost,Conv. value", "12500000,40.5", 12.5),
        ("Clicks,Cost", '20,"12,500,000.00"', 12.5),
        ("metrics.cost_micros", "12500000", 12.5),
        ("Clicks,Cost", "9000,12500000", 12_500_000),
        ("Cost,Conv. value,Currency code", "12500000,3,KRW", 12_500_000),
        ("Cost", '"12,500,000"', 12_500_000),
        ("Cost", "125000", 125_000),
        ("Clicks,Cost,Currency code", "1,240000,USD", 0.24),
        ("Clicks,Cost,Currency code", "10,800000000,JPY", 800),
    ],
)
def test_google_ads_costs_in_micros_are_told_from_whole_ones(read, names, values, cost):
    text = f"Date,Campaign,{names}\n2026-03-01,Tea,{values}\n"
    assert read(text, "spend", preset="google_ads").cost == [cost]


def test_google_ads_costs_that_may_be_micros_need_the_key(read):
    text = "Date,Campaign,Cost\n2026-03-01,Tea,12500000\n"
    with pytest.raises(InputError, match="may be in micros"):
        read(text, "spend", preset="google_ads")
    spend = read(text, "spend", preset="google_ads", computed={"cost": "cost::double / 1e6"})
    assert spend.cost == [12.5]
    assert read(text, "spend", preset="google_ads", columns={"cost": "Cost"}).cost == [12_500_000]


def test_every_preset_loads():
    assert all(load_preset(name).sources for name in preset_names())


def test_ga4_leaves_out_visitors_who_gave_no_id(read):
    events = [ga4("seen", experiment_id="lp", variation_id=1), ga4("purchase", value=5)]
    text = json_lines(*events, *(event | {"user_pseudo_id": None} for event in events))
    for kind in ("clicks", "conversions"):
        log = read(text, kind, preset="ga4")
        assert (len(log.line), log.filtered, log.rejected) == (1, 3, {})


def test_ga4_keeps_a_refund_that_names_only_its_order(read):
    refund = ga4("refund", value=5, transaction_id="T1") | {"user_pseudo_id": None}
    assert read(json_lines(refund), preset="ga4").conversion_id == ["T1"]


def test_ga4_variant_names_may_hold_hyphens(read):
    pairs = [
        ("77(A-list (new))", "81(Sign-up - blue)"),
        ("77(A-list (new))", "82(Original)"),
        ("12", "two-step"),
        ("2026-spring", "B"),
    ]
    events = (ga4("seen", exp_variant_string=f"OPT-{test}-{arm}") for test, arm in pairs)
    log = read(json_lines(*events), "clicks", preset="ga4")
    assert list(zip(log.experiment, log.variant, strict=True)) == pairs


def test_ga4_store_purchases_are_taken_in_dollars(read):
    event = ga4("in_app_purchase", value=990_000, currency="EUR") | {"event_value_in_usd": 1.1}
    log = read(json_lines(event), preset="ga4", events="in_app_purchase")
    assert (log.revenue, log.currency) == ([1.1], ["USD"])


def test_segment_in_camel_case_with_an_alias(read):
    call = {"timestamp": "2026-03-01T08:00:00Z"}
    seen = {"experimentId": "lp", "variationId": 0}
    text = json_lines(
        call | {"event": "Experiment Viewed", "anonymousId": "a", "properties": seen},
        call | {"type": "alias", "userId": "u", "previousId": "a"},
        call | {"event": "Order Completed", "userId": "u", "properties": {"currency": "EUR"}},
    )
    assert read(text, "clicks", preset="segment").variant == ["0"]
    logins = read(text, "identities", preset="segment")
    assert (logins.user_id, logins.anonymous_id) == (["u"], ["a"])
    assert read(text, preset="segment").currency == ["EUR"]


def test_snowplows_ecommerce_plugin_and_base_currency(read):
    def action(kind, **order):
        vendor = "iglu:com.snowplowanalytics.snowplow.ecommerce"
        entities = [
            {"schema": f"{vendor}/product/jsonschema/1-0-0", "data": {"currency": "GBP"}},
            {"schema": f"{vendor}/{kind}/jsonschema/1-0-0", "data": order | {"currency": "EUR"}},
        ]
        return snowplow(
            event_name="snowplow_ecommerce_action",
            unstruct_event=json.dumps({"data": {"data": {"type": kind}}}),
            contexts=json.dumps({"data": entities}),
        )

    base = {"tr_currency": "JPY", "tr_total_base": "1", "base_currency": "USD"}
    text = (
        action("transaction", transaction_id="o", revenue=40)
        + action("refund", transaction_id="o", refund_amount=15)
        + action("add_to_cart")
        + snowplow(event="transaction", tr_orderid="p", tr_total="150", **base)
    )
    log = read(text, preset="snowplow")
    assert (log.conversion_id, log.revenue) == (["o", "o", "p"], [40, 15, 150])
    assert (log.currency, log._converted) == (["EUR", "EUR", "JPY"], [None, None, 1])
