"""Only a repeat is a duplicate. Each user's rows are one case, and all share one project."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from liftline.engine.run import open_engine
from liftline.engine.scrubbing import scrub
from liftline.project.loading import load_project
from liftline.store.manifest import Duplicates
from liftline.store.store import Store
from tests.pipeline.sites import day
from tests.sources.cleaned import Logs

ORDERS = "timestamp,user_id,conversion_id,event,revenue,sku,status,received_at\n"
SPEND = "date,channel,cost,revenue\n"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    first = ORDERS + (
        "2026-03-01 10:00,refunded,1,purchase,50,,,\n"
        "2026-03-02 10:00,refunded,1,refund,-50,,,\n"
        "2026-03-01 10:00,unnamed refund,2,,50,,,\n"
        "2026-03-01 10:00,unnamed refund,2,,-50,,,\n"
        "2026-03-01 10:00,two refunds,3,purchase,50,,,\n"
        "2026-03-02 10:00,two refunds,3,refund,10,,,\n"
        "2026-03-03 10:00,two refunds,3,refund,15,,,\n"
        "2026-03-03 10:05,two refunds,3,refund,15,,,\n"
        "2026-03-04 10:00,two refunds,3,refund,15,sock,,\n"
        "2026-03-01 10:00,whole refund,4,purchase,70,,,\n"
        "2026-03-02 10:00,whole refund,4,Order Refunded,,,,\n"
        "2026-03-01 10:00,equal refunds,13,purchase,40,,,\n"
        "2026-03-02 10:00,equal refunds,13,refund,20,,,\n"
        "2026-03-03 10:00,equal refunds,13,refund,20,,,\n"
        "2026-03-04 10:00,equal refunds,13,refund,20,,,\n"
        "2026-03-01 10:00,settled refund,14,purchase,40,,,\n"
        "2026-03-02 10:00,settled refund,14,refund,20,,pending,\n"
        "2026-03-03 10:00,settled refund,14,refund,20,,settled,\n"
        "2026-03-01 10:00,the rest,15,purchase,70,,,\n"
        "2026-03-02 10:00,the rest,15,partial_refund,30,,,\n"
        "2026-03-03 10:00,the rest,15,charge.refunded,,,,\n"
        "2026-03-01 10:00,by the shop,16,purchase,70,,,\n"
        "2026-03-02 10:00,back office,16,refund,30,,,\n"
        "2026-03-02 10:00,other names,,Return,3,,,\n"
        "2026-03-02 10:00,other names,,refunded,2,,,\n"
        "2026-03-02 10:00,other names,,refund_policy_viewed,1,,,\n"
        "2026-03-01 10:00,prices only,17,purchase,10,,,\n"
        "2026-03-01 10:00,prices only,17,purchase,10,,,\n"
        "2026-03-01 10:00,prices only,17,purchase,25,,,\n"
        "2026-03-01 10:00,items,5,purchase,0.1,hat,paid,\n"
        "2026-03-01 10:00,items,5,purchase,0.2,coat,paid,\n"
        "2026-03-01 10:00,items,5,purchase,0.1,hat,shipped,\n"
        "2026-03-01 10:00,items,5,purchase,0.2,coat,shipped,\n"
        "2026-03-01 10:00,equal items,6,purchase,20,hat,,\n"
        "2026-03-01 10:00,equal items,6,purchase,20,cap,,\n"
        "2026-03-01 10:00,new status,7,purchase,30,,paid,\n"
        "2026-03-01 10:00,delivered twice,8,purchase,30,,,10:01\n"
        "2026-03-01 10:00,delivered twice,8,purchase,30,,,10:02\n"
        "2026-03-01 10:00,edited,9,purchase,30,,,\n"
        "2026-03-01 10:00,one shop,10,purchase,30,,,\n"
        "2026-03-01 10:00,another shop,10,purchase,31,,,\n"
        "2026-03-01 10:00,long cookie,18,purchase,30,,,\n"
        "2026-03-01 10:02,account,18,purchase,30,,,\n"
        "2026-03-01 10:00:00,one by one,19,purchase,10,hat,,\n"
        "2026-03-01 10:00:01,one by one,19,purchase,25,coat,,\n"
        "2026-03-01 10:00:05,one by one,19,purchase,10,hat,,\n"
        "2026-03-01 10:00:00,prices one by one,20,purchase,10,,,\n"
        "2026-03-01 10:00:01,prices one by one,20,purchase,10,,,\n"
        "2026-03-01 10:00:02,prices one by one,20,purchase,25,,,\n"
        "2026-03-01 23:59:59,over midnight,21,purchase,10,hat,,\n"
        "2026-03-01 10:00,priced later,22,purchase,0,,,\n"
        "2026-03-01 10:00,by status,23,purchase,40,,paid,\n"
        "2026-03-02 10:00,by status,23,purchase,40,,Refunded,\n"
        "2026-03-01 10:00,in place,24,purchase,40,,paid,\n"
        "2026-03-01 10:00,told twice,25,purchase,40,,paid,\n"
        "2026-03-02 10:00,told twice,25,refund,15,,,\n"
        "2026-03-03 10:00,told twice,25,purchase,40,,refunded,\n"
        "2026-03-01 10:00,cancelled,26,,40,,paid,\n"
        "2026-03-02 10:00,cancelled,26,,,,cancelled,\n"
        "2026-03-01 10:00,one item back,27,purchase,10,hat,refunded,\n"
        "2026-03-01 10:00,one item back,27,purchase,25,coat,paid,\n"
        "2026-03-01 10:00,status and row,28,purchase,40,,refunded,\n"
        "2026-03-02 10:00,status and row,28,refund,40,,,\n"
        "2026-03-01 10:00,status alone,29,purchase,40,,refunded,\n"
        "2026-03-01 10:00,status without id,,purchase,40,,refunded,\n"
        "2026-03-01 10:00,refund apart,30,purchase,40,,refunded,\n"
        "2026-03-02 10:00,refund apart,r30,refund,40,,,\n"
        "2026-03-01 10:00,restated,31,purchase,100,,,\n"
        "2026-03-02 10:00,restated,31,refund,30,,,\n"
        "2026-03-05 10:00,restated,31,refund,5,,,\n"
        "2026-03-01 10:00,emptied,32,purchase,0,,refunded,\n"
        "2026-03-02 10:00,emptied,32,refund,40,,,\n"
        "2026-03-01 10:00,two names,33,purchase,40,,,\n"
        "2026-03-02 10:00,two names,33,refund.created,15,,,\n"
        "2026-03-02 10:00,two names,33,charge.refunded,15,,,\n"
        "2026-03-01 10:00,no amounts,34,purchase,40,,,\n"
        "2026-03-02 10:00,no amounts,34,refund,,hat,,\n"
        "2026-03-02 10:01,no amounts,34,refund,,coat,,\n"
        "2026-03-01 10:00,back one by one,35,purchase,10,hat,paid,\n"
        "2026-03-01 10:00,back one by one,35,purchase,25,coat,paid,\n"
        "2026-03-02 10:00,back one by one,35,purchase,25,coat,refunded,\n"
        "2026-03-03 10:00,back one by one,35,purchase,10,hat,refunded,\n"
        "2026-03-01 10:00,upsell,36,purchase,25,coat,,\n"
        "2026-03-01 10:05,upsell,36,purchase,10,hat,,\n"
        "2026-03-01 10:00,paid after all,40,purchase,40,,cancelled,\n"
        "2026-03-02 10:00,paid after all,40,purchase,55,,paid,\n"
        "2026-03-01 10:00,reinstated,41,purchase,40,,pending,\n"
        "2026-03-02 10:00,reinstated,41,purchase,40,,cancelled,\n"
        "2026-03-03 10:00,reinstated,41,purchase,40,,processing,\n"
        "2026-03-01 10:00,paid in place,42,purchase,40,,cancelled,\n"
        "2026-03-01 10:00,declined,43,purchase,40,,failed,\n"
        "2026-03-01 10:00,declined later,44,purchase,40,,pending,\n"
        "2026-03-02 10:00,declined later,44,purchase,40,,failed,\n"
        "2026-03-01 10:00,declined without id,,purchase,40,,declined,\n"
        "2026-03-01 10:00,declined and dropped,60,purchase,40,,failed,\n"
        "2026-03-02 10:00,declined and dropped,60,purchase,40,,cancelled,\n"
        "2026-03-01 10:00,tried again,61,purchase,40,,failed,\n"
        "2026-03-02 10:00,tried again,61,purchase,40,,pending,\n"
        "2026-03-01 10:00,failure event,62,payment_failed,40,,failed,\n"
        "2026-03-01 10:00,only cancelled,63,purchase,40,,cancelled,\n"
        "2026-03-01 10:00,cancelled without id,,purchase,40,,Canceled,\n"
        "2026-03-01 10:00,one item cancelled,64,purchase,10,hat,cancelled,\n"
        "2026-03-01 10:00,one item cancelled,64,purchase,25,coat,paid,\n"
        "2026-03-01 10:00,one item declined,65,purchase,10,hat,failed,\n"
        "2026-03-01 10:00,one item declined,65,purchase,25,coat,paid,\n"
        "2026-03-01 10:00,spare attempt,45,purchase,40,,paid,\n"
        "2026-03-01 10:05,spare attempt,45,purchase,40,,failed,\n"
        "2026-03-01 10:00,called off,46,purchase,40,,,\n"
        "2026-03-02 10:00,called off,46,Order Cancelled,40,,,\n"
        "2026-03-03 10:00,called off,46,refund,30,,,\n"
        "2026-03-02 10:00,never bought,47,order_cancelled,40,,,\n"
        "2026-03-01 10:00,refund withdrawn,48,purchase,40,,paid,\n"
        "2026-03-02 10:00,refund withdrawn,48,refund,15,,pending,\n"
        "2026-03-03 10:00,refund withdrawn,48,refund,15,,canceled,\n"
        "2026-03-01 10:00,refund retried,49,purchase,40,,,\n"
        "2026-03-02 10:00,refund retried,49,refund.created,15,,,\n"
        "2026-03-03 10:00,refund retried,49,refund.failed,15,,,\n"
        "2026-03-04 10:00,refund retried,49,refund.created,15,,,\n"
        "2026-03-01 10:00,orders status,50,purchase,40,,cancelled,\n"
        "2026-03-02 10:00,orders status,50,refund,40,,cancelled,\n"
        "2026-03-02 10:00,failed without id,,refund,15,,failed,\n"
        "2026-03-01 10:00,by order alone,51,purchase,40,,,\n"
        "2026-03-02 10:00,undefined,51,refund,15,,,\n"
        "2026-03-03 10:00,,51,refund,5,,,\n"
        "2026-03-01 10:00,1008,52,purchase,40,,,\n"
        "2026-03-02 10:00,1008.0,52.0,refund,,,,\n"
        "2026-03-01 10:00,1008.00,53,purchase,7,,,\n"
        "2026-03-01 10:00,device,11,purchase,30,,,\n"
        "2026-03-01 10:01,logged in,11,purchase,30,,,\n"
        "2026-03-01 10:00,no id,,purchase,5,,,\n"
        "2026-03-01 10:00,no id,,purchase,5,,,\n"
    )
    first += "".join(f"2026-03-01 1{n}:00,buyer {n // 2},TBD,purchase,9,,,\n" for n in range(6))
    second = ORDERS + (
        "2026-03-04 10:00,new status,7,purchase,30,,shipped,\n"
        "2026-03-02 00:00:00,over midnight,21,purchase,25,coat,,\n"
        "2026-03-04 10:00,priced later,22,purchase,30,,,\n"
        "2026-03-04 10:00,by status,23,purchase,40,,refunded,\n"
        "2026-03-01 10:00,in place,24,purchase,40,,refunded,\n"
        "2026-03-01 10:00,paid in place,42,purchase,40,,paid,\n"
        "2026-03-01 10:00,restated,31,purchase,70,,,\n"
        "2026-03-04 10:00,edited,9,purchase,25,,,\n"
        "2026-03-04 10:00,items,5,purchase,0.1,hat,arrived,\n"
        "2026-03-04 10:00,items,5,purchase,0.2,coat,arrived,\n"
    )
    item = ORDERS + "2026-03-05 10:00,in parts,12,purchase,{},{},,\n"
    clicks = "timestamp,user_id,click_id,experiment,variant\n" + (
        "2026-03-01 09:00,u,view,one,A\n"
        "2026-03-01 09:00,u,view,two,A\n"
        "2026-03-01 09:00,u,view,two,B\n"
        "2026-03-01 09:00,friend,view,one,A\n"
        "2026-03-02 09:00,u,view,one,A\n"
    )
    files = {
        "orders/1.csv": first,
        "orders/2.csv": second,
        "orders/part-0.csv": item.format(1, "hat"),
        "orders/part-1.csv": item.format(2, "coat"),
        "orders/week.csv": """
            revenue,event,user_id,timestamp,exported_at
            5,purchase,no id,2026-03-01T10:00:00Z,Monday
            6,purchase,no id,2026-03-01T10:00:00Z,Monday
        """,
        "clicks.csv": clicks,
        "logins.csv": "timestamp,user_id,anonymous_id\n2026-03-01 10:00,logged in,device\n",
    }
    sources = (
        "{clicks: {path: clicks.csv}, conversions: {path: orders}, identities: {path: logins.csv}}"
    )
    return Logs(tmp_path_factory.mktemp("shop"), f"sources: {sources}", files)


@pytest.mark.parametrize(
    ("user", "amounts"),
    [
        ("refunded", [-50, 50]),
        ("unnamed refund", [-50, 50]),
        ("two refunds", [-15, -15, -10, 50]),
        ("whole refund", [-70, 70]),
        ("equal refunds", [-20, -20, 40]),
        ("settled refund", [-20, 40]),
        ("the rest", [-40, -30, 70]),
        ("by the shop", [-30, 70]),
        ("back office", []),
        ("other names", [-3, -2, 1]),
        ("prices only", [45]),
        ("items", [0.3]),
        ("equal items", [40]),
        ("in parts", [3]),
        ("new status", [30]),
        ("delivered twice", [30]),
        ("edited", [30]),
        ("one shop", [30]),
        ("another shop", [31]),
        ("account", [30]),
        ("long cookie", []),
        ("one by one", [35]),
        ("prices one by one", [45]),
        ("over midnight", [35]),
        ("priced later", [30]),
        ("by status", [-40, 40]),
        ("in place", [-40, 40]),
        ("told twice", [-25, -15, 40]),
        ("cancelled", [-40, 40]),
        ("one item back", [25]),
        ("status and row", [-40, 40]),
        ("status alone", [0]),
        ("status without id", [0]),
        ("refund apart", [-40, 40]),
        ("restated", [-30, -5, 100]),
        ("emptied", [-40, 40]),
        ("two names", [-15, 40]),
        ("no amounts", [-40, 0, 40]),
        ("back one by one", [-25, -10, 35]),
        ("upsell", [35]),
        ("paid after all", [55]),
        ("reinstated", [40]),
        ("paid in place", [40]),
        ("declined", []),
        ("declined later", []),
        ("declined without id", []),
        ("declined and dropped", []),
        ("tried again", [40]),
        ("failure event", [0]),
        ("only cancelled", [0]),
        ("cancelled without id", [0]),
        ("one item cancelled", [25]),
        ("one item declined", [25]),
        ("spare attempt", [40]),
        ("called off", [-30, -10, 40]),
        ("never bought", [0]),
        ("refund withdrawn", [0, 40]),
        ("refund retried", [-15, 0, 40]),
        ("orders status", [-40, 40]),
        ("failed without id", [0]),
        ("by order alone", [-15, -5, 40]),
        ("1008", [-40, 7, 40]),
        ("device", [30]),
        ("logged in", []),
        ("buyer 0", [9, 9]),
        ("no id", [5, 5, 6]),
    ],
)
def test_which_conversions_count(shop, user, amounts):
    assert sorted(shop.revenue(user)) == amounts


def test_a_repeat_with_another_amount_is_never_dropped_in_silence(shop):
    overruled = {name: row["rows_overruled"] for name, row in shop.files.items()}
    assert {name: rows for name, rows in overruled.items() if rows} == {
        "orders/1.csv": 1,
        "orders/2.csv": 1,
    }
    assert "rows_overruled" in shop.notes
    assert not shop.problems


def test_an_orders_items_are_not_duplicates(shop):
    assert [shop.files[f"orders/part-{n}.csv"]["rows_kept"] for n in (0, 1)] == [1, 1]


def test_a_click_repeats_only_its_own_user_experiment_and_variant(shop):
    assert shop.rows["clicks"]["timestamp"].dt.day.tolist() == [1] * 4


def test_a_total_that_may_be_repeated_needs_the_key(tmp_path):
    rows = "".join(f"2026-03-01 10:00,u,1,purchase,30,{sku},,\n" for sku in ("hat", "cap"))
    settings = "sources: {conversions: {path: orders.csv%s}}"
    logs = Logs(tmp_path, settings % "", {"orders.csv": ORDERS + rows})
    assert logs.revenue("u") == [30]
    assert "`amounts: per_item` or `amounts: per_order`" in logs.problems
    for amounts, revenue in (("per_item", [60]), ("per_order", [30])):
        logs.update(settings % f", amounts: {amounts}")
        assert (logs.revenue("u"), logs.problems) == (revenue, "")


def test_one_order_under_two_ids_ties_them(shop):
    [order] = shop.rows["conversions"].query("conversion_id == '18'").itertuples()
    assert (order.anonymous_id, order.timestamp.minute) == ("long cookie", 0)
    assert "in 1 order, two user ids have the same order id and amount" in shop.notes


def test_an_order_sent_again_as_refunded_is_a_refund_of_that_day(shop):
    rows = shop.rows["conversions"].query("user_id == 'by status'")
    assert list(zip(rows["event"], rows["day"].dt.day, strict=True)) == [
        ("purchase", 1),
        ("refund", 2),
    ]


def test_what_the_rows_leave_open_is_named(tmp_path):
    rows = [
        "2026-03-01 10:00:00,quick,1,purchase,30,,,",
        "2026-03-01 10:00:01,quick,1,purchase,25,,,",
        "2026-03-01 10:00,partly,2,purchase,30,,paid,",
        "2026-03-02 10:00,partly,2,purchase,30,,partially_refunded,",
        "2026-03-01 10:00,snapshot,3,purchase,30,,refunded,",
        *(f"2026-03-01 10:00,{u}{n},{n},purchase,9,,," for u in "ab" for n in (4, 5, 6)),
    ]
    settings = "sources: {conversions: {path: orders.csv%s}}"
    logs = Logs(tmp_path, settings % "", {"orders.csv": ORDERS + "\n".join(rows)})
    assert "rows that are seconds apart" in logs.problems
    assert "partly refunded" in logs.notes
    assert "in 3 orders, two user ids have the same order id within an hour" in logs.notes
    assert [logs.revenue(user) for user in ("quick", "snapshot", "a4", "b4")] == [
        [30],
        [0],
        [9],
        [9],
    ]
    assert logs.update(settings % ", amounts: per_item").revenue("quick") == [55]


def test_orders_that_their_refunds_have_emptied_show_that_all_totals_are_net(tmp_path):
    def orders(**amounts):
        row = "2026-03-01 10:00,{0},{0},purchase,{1},,,\n2026-03-02 10:00,{0},{0},refund,{2},,,\n"
        return ORDERS + "".join(row.format(user, *each) for user, each in amounts.items())

    files = {"orders/1.csv": orders(partly=(70, 30), a=(0, 5), b=(0, 6))}
    logs = Logs(tmp_path, "sources: {conversions: {path: orders}}", files)
    assert logs.revenue("partly") == [70, -30]
    assert "in 2 orders, the refunds far exceed the order" in logs.notes
    logs.update(files={"orders/2.csv": orders(c=(0, 7))})
    assert (logs.revenue("partly"), logs.revenue("a")) == ([100, -30], [5, -5])
    assert "in 4 orders, the total is already net" in logs.notes


def test_amounts_that_vary_and_agree_show_one_order_however_late_unless_the_shops_differ(tmp_path):
    rows = [
        f"2026-03-0{day} 10:00,{user}{n},{n},{10 + n},{user if n == 6 else ''}"
        for day, user in ((1, "cookie"), (3, "u"))
        for n in range(7)
    ]
    orders = "\n".join(["timestamp,user_id,conversion_id,revenue,store", *rows])
    logs = Logs(tmp_path, "sources: {conversions: {path: orders.csv}}", {"orders.csv": orders})
    assert sorted(logs.rows["conversions"]["user_id"]) == ["cookie6", *(f"u{n}" for n in range(7))]


def test_a_placeholder_is_known_by_its_devices_across_files_and_sources(tmp_path):
    def clicks(user, devices):
        rows = (f"2026-03-01 09:00,{user},{user}{n},lp,A\n" for n in devices)
        return "timestamp,user_id,anonymous_id,experiment,variant\n" + "".join(rows)

    files = {f"clicks/{n}.csv": clicks("0", range(n, n + 8)) for n in (0, 8, 16)}
    files["clicks/regular.csv"] = clicks("regular", range(12))
    files["orders.csv"] = "timestamp,user_id,anonymous_id,revenue\n2026-03-02 10:00,0,03,5\n"
    logs = Logs(
        tmp_path, "sources: {clicks: {path: clicks}, conversions: {path: orders.csv}}", files
    )
    before = logs.versions["conversions"]
    logs.update(files={"clicks/24.csv": clicks("0", range(24, 32))})
    assert logs.rows["clicks"]["user_id"].nunique() == 32 + 1
    assert logs.revenue("03") == [5]
    assert logs.versions["conversions"] != before
    assert "'0' is on too many devices" in logs.notes


def test_a_placeholder_with_no_anonymous_id_is_known_by_its_clicks(tmp_path):
    def clicks(day, **busy):
        seen = [*((n, "AB"[n % 2]) for n in range(20)), ("guest", "A")]
        seen += [(user, variant) for user, variants in busy.items() for variant in variants]
        rows = (f"2026-03-0{day} 09:{n % 60:02},{u},lp,{v}\n" for n, (u, v) in enumerate(seen))
        return "timestamp,user_id,experiment,variant\n" + "".join(rows)

    busy = {"logged_out": "AB" * 8, "unknown": "A" * 16, "bot": "B" * 16}
    orders = "2026-03-01 10:00,logged_out,1,purchase,5,,,\n" * 2 + "2026-03-01 10:00,3,2,,7,,,\n"
    orders += "2026-03-02 10:00,logged_out,2,,-4,,,\n2026-03-02 10:00,,unknown,,-4,,,\n"
    files = {"clicks/1.csv": clicks(1, **busy), "orders.csv": ORDERS + orders}
    settings = "sources: {clicks: {path: clicks}, conversions: {path: orders.csv}}"
    logs = Logs(tmp_path, settings, files).update(files={"clicks/2.csv": clicks(2, **busy)})
    assert set(logs.rows["clicks"]["user_id"]) == {*map(str, range(20)), "guest", "bot"}
    assert "left out 64 rows whose only id is a placeholder" in logs.notes
    fates = ("rows_kept", "rows_duplicate", "rows_filtered")
    assert [logs.files["orders.csv"][fate] for fate in fates] == [2, 0, 3]
    assert logs.revenue("3") == [7, -4]

    (tmp_path / "clicks/2.csv").write_text(clicks(2))
    assert logs.update().revenue("logged_out") == [5]


def test_a_placeholder_that_keeps_its_variant_is_known_by_its_name_or_its_devices(tmp_path):
    header = "timestamp,user_id,experiment,variant,device_type\n"
    row = "2026-03-01 {:02}:30,{},lp,A,{}\n".format
    files = {
        f"clicks/{hour}.csv": header + row(hour, hour, "pc") + 3 * row(hour, "Not logged in", "pc")
        for hour in range(10)
    }
    rows = [row(11, user, "pc") for user in [*range(10), *["bot"] * 30]]
    files["clicks/large.csv"] = "".join([header, *rows, *(row(11, "x7", d) for d in "ab" * 15)])
    logs = Logs(tmp_path, "sources: {clicks: {path: clicks}}", files)
    assert set(logs.rows["clicks"]["user_id"]) == {*map(str, range(10)), "bot"}


def test_alike_items_that_have_only_their_prices_need_the_key(tmp_path):
    baskets = {"mixed": (5, 7), "retried": (5, 7, 5, 7), "pair": (5, 5)}
    rows = (f"2026-03-01 10:00,{u},{u},,{price},,,\n" for u in baskets for price in baskets[u])
    settings = "sources: {conversions: {path: orders.csv%s}}"
    logs = Logs(tmp_path, settings % "", {"orders.csv": ORDERS + "".join(rows)})
    assert "in 2 orders, rows are wholly alike" in logs.problems
    for amounts, totals in (("per_item", [12, 12, 5]), ("per_row", [12, 24, 10])):
        logs.update(settings % f", amounts: {amounts}")
        assert ([sum(logs.revenue(user)) for user in baskets], logs.problems) == (totals, "")


def test_parts_of_one_export_add_up_and_a_fresh_download_replaces_them(tmp_path):
    by_group = "date,channel,Ad group,cost\n2026-03-01,social,{},{}\n"
    files = {
        "spend/1/part-00000-a1-c000.csv": SPEND + "2026-03-01,search,100,1\n",
        "spend/1/part-00001-a1-c000.csv": SPEND + "2026-03-01,search,250,1\n",
        "spend/hats.csv": by_group.format("hats", 1),
        "spend/shoes.csv": by_group.format("shoes", 2),
    }
    logs = Logs(tmp_path, "sources: {spend: {path: spend}}", files)
    assert logs.costs() == {"search": 350, "social": 3}
    fresh = {
        "spend/2/part-00000-b2-c000.csv": SPEND + "2026-03-01,search,360,1\n",
        "spend/shoes (1).csv": by_group.format("shoes", 4),
    }
    assert logs.update(files=fresh).costs() == {"search": 360, "social": 5}
    assert [name for name, row in logs.files.items() if row["rows_overruled"]] == [
        "spend/shoes.csv"
    ]


def test_one_name_on_two_platforms_is_two_channels(tmp_path):
    files = {
        "old/a.csv": SPEND + "2026-03-01,Brand,99,1\n",
        "search/a.csv": SPEND + "2026-03-01,Brand,100,1\n2026-03-01,Shoes,7,1\n",
        "social/a.csv": SPEND + "2026-03-01,Brand,20,1\n",
    }
    blocks = "sources: {spend: [{path: old/*%s}, {path: search/*%s}, {path: social/*%s}]}"
    logs = Logs(tmp_path, blocks % ("", "", ""), files)
    assert logs.costs() == {"Brand (old)": 100, "Brand (social)": 20, "Shoes": 7}
    logs.update(blocks % ((", platform: ads",) * 3))
    assert logs.costs() == {"Brand": 20, "Shoes": 7}


def test_paths_that_name_their_platforms_keep_them_apart_within_one_block(tmp_path):
    costs = {"googleads_v9": 90, "googleads_v10": 100, "facebook": 95}
    files = {f"spend/{n}.csv": f"{SPEND}2026-03-01,Brand,{cost},1\n" for n, cost in costs.items()}
    logs = Logs(tmp_path, "sources: {spend: {path: spend}}", files)
    assert logs.costs() == {"Brand (google)": 100, "Brand (meta)": 95}


def test_a_log_of_the_first_release_whose_file_is_refused_follows_the_new_rules(tmp_path):
    rows = "2026-03-01 10:00,u,1,purchase,5,hat,,\n2026-03-01 10:00,u,1,purchase,7,cap,,\n"
    rows += "2026-03-02 10:00,u,1,refund,5,,,\n"
    logs = Logs(tmp_path, "sources: {conversions: {path: orders}}", {"orders/1.csv": ORDERS + rows})
    store = Store(tmp_path)
    state = store.manifest.sources["conversions"]
    [log] = state.logs.values()
    path = store.data.path / log.file
    pq.write_table(pq.read_table(path).drop_columns("currency"), path)
    log.contents.columns.remove("currency")
    log.contents.currencies = None
    state.duplicates = Duplicates(ranking=[log.id])
    store.commit()

    later = "timestamp,user_id,conversion_id,event,revenue,currency\n"
    later += "2026-03-03 10:00,u,1,purchase,12,USD\n2026-03-03 10:00,u,2,purchase,1,USD\n"
    logs.update(files={"orders/1.csv": "damaged", "orders/2.csv": later})
    assert "orders/1.csv" in logs.problems
    assert sorted(logs.revenue("u")) == [-5, 1, 12]


def test_files_that_come_one_by_one_give_the_rows_of_all_at_once(tmp_path):
    """Later files show that rows are items, resend and refund orders, and link their users."""
    random = np.random.default_rng(0)

    def orders(day, prices):
        rows = (
            f"2026-03-0{random.integers(1, day + 1)} 10:00,"
            f"{f'u{order % 9 + (random.random() < 0.1)}' if random.random() < 0.9 else 'null'},"
            f"{order or ''},{random.choice(['purchase'] * 4 + ['refund'])},"
            f"{random.choice(prices)},{random.choice(['hat', 'cap'])},"
            f"{random.choice([''] * 5 + ['refunded', 'cancelled', 'failed', 'paid'])},\n"
            for order in random.integers(0, 8 * day, 60)
        )
        return ORDERS + "".join(rows)

    arrivals = {
        "orders/b.csv": orders(1, [5]),
        "orders/d.csv": orders(2, [5, 7, 9]),
        "orders/a.csv": orders(3, [5, 7, 9]),
        "logins/1.csv": "timestamp,user_id,anonymous_id\n2026-03-01 08:00,u2,u1\n",
    }
    settings = "sources: {conversions: {path: orders}, identities: {path: logins}}"
    first = {"logins/0.csv": "timestamp,user_id,anonymous_id\n", "orders/0.csv": ORDERS}
    stepwise = Logs(tmp_path / "stepwise", settings, first)
    for path, rows in arrivals.items():
        stepwise.update(files={path: rows})
    at_once = Logs(tmp_path / "at_once", settings, first | arrivals)
    pd.testing.assert_frame_equal(stepwise.rows["conversions"], at_once.rows["conversions"])
    assert (stepwise.files, stepwise.notes) == (at_once.files, at_once.notes)


def test_a_channel_whose_revenue_is_always_blank_has_an_unknown_one(tmp_path):
    rows = "2026-03-01,radio,5,\n2026-03-01,dud,5,0\n2026-03-01,search,5,\n2026-03-02,search,5,9\n"
    logs = Logs(tmp_path, "sources: {spend: {path: spend}}", {"spend/1.csv": SPEND + rows})
    assert logs.rows["spend"]["revenue"].fillna(-1).tolist() == [0, -1, 0, 9]
    before = logs.versions["spend"][day(1)]
    logs.update(files={"spend/2.csv": SPEND + "2026-03-03,radio,5,7\n"})
    assert logs.rows["spend"]["revenue"].tolist() == [0, 0, 0, 9, 7]
    assert logs.versions["spend"][day(1)] != before


def test_an_id_is_erased_as_its_file_spells_it(tmp_path):
    orders = ORDERS + "".join(f"2026-03-01 10:00,{user},,,5,,,\n" for user in ("7.0", "8.0", "x"))
    logs = Logs(tmp_path, "sources: {conversions: {path: orders.csv}}", {"orders.csv": orders})
    with open_engine(load_project(tmp_path), day(9)) as engine:
        scrub(engine.workspace, [*map(engine.workspace.manifest.erased_ids.hash, ("7.0", "x.0"))])
        engine.workspace.store.commit()
    assert sorted(logs.update().rows["conversions"]["user_id"]) == ["8", "x"]
