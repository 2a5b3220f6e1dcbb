"""Stored models and sums that are patched, user by user, against ones built from nothing."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from liftline.engine.analysis import SUMS
from liftline.engine.erase import erase
from liftline.engine.models import building
from liftline.engine.models.model import built_in_models
from liftline.engine.results import running_sums, summing
from liftline.engine.results.stored_sums import read_sums
from liftline.engine.run import open_engine
from liftline.metrics.summed import SummedObservations
from liftline.project.loading import load_project
from liftline.sources.logs.repeats import id_hashes
from tests.pipeline.routes import copy_of_the_files
from tests.pipeline.sites import CLICKS, CONVERSIONS, START, day, empty_site
from tests.support import Site, assert_same_tables

DAYS = 6
STORED = [name for name, model in built_in_models().items() if model.declared.columns]
SETTINGS = f"""
start: {START}
sources:
  clicks: {{path: 'clicks/*.csv'}}
  conversions: {{path: 'conversions/*.csv'}}
  identities: {{path: 'identities/*.csv'}}
metrics:
  conversion: {{event: purchase}}
  carts: {{kind: count, event: cart, window_days: 1}}
  large: {{kind: sum, event: purchase, where: revenue > 30}}
  basket: {{kind: ratio, event: purchase, numerator: {{kind: sum}}, denominator: {{kind: count}}}}
  checkout: {{kind: funnel, steps: [cart, purchase]}}
"""
RICH = (
    "segments: [device]\ncuped_days: 2\nsecondary: [carts, large, checkout]\nguardrails: [basket]"
)
EDITS = [
    "",
    RICH,
    f"end: {day(3)}\nskip_days: [{day(5)}]",
    "where: device = 'phone'\nsegments: [device]",
    "activation: {event: cart}",
    "unit: device",
]


class Shop:
    """Few ids, so that users return, cross, log in, share devices and repeat one another."""

    def __init__(self, root, seed, ids=150):
        self.site, self.random, self._ids = Site(root), np.random.default_rng(seed), ids
        self.site.write("liftline.yaml", SETTINGS)
        self.set("lp", RICH)
        self.set("other", "")

    def set(self, name, more):
        text = f"start: {START}\nwindow_days: 2\nvariants: [A, B]\n{more}"
        self.site.write(f"experiments/{name}.yaml", text)

    def write(self, name, days, clicks, kinds=("clicks", "conversions", "identities")):
        choice, some = self.random.choice, self.random.integers

        def rows(count):
            seconds = (choice(days, count) - 1) * 86400 + some(0, 86400, count)
            user = some(0, self._ids, count)
            times = pd.Timestamp(START) + pd.to_timedelta(seconds, "s")
            return user, pd.DataFrame({"timestamp": times, "user_id": [f"u{n}" for n in user]})

        user, seen = rows(clicks)
        is_b = (user + (self.random.random(clicks) < 0.05)) % 2
        _, bought = rows(clicks // 2)
        _, logins = rows(clicks // 30 + 1)
        event = choice(["cart", "purchase"], len(bought))
        logs = {
            "clicks": seen.assign(
                experiment=choice(["lp", "other"], clicks),
                variant=np.array(["A", "B"])[is_b],
                device=choice(["phone", "desktop", "tablet"], clicks),
                click_id=some(0, 20 * self._ids, clicks),
            ),
            "conversions": bought.assign(
                event=event, revenue=np.where(event == "cart", np.nan, some(10, 60, len(bought)))
            ),
            "identities": logins.assign(anonymous_id=rows(len(logins))[1]["user_id"]),
        }
        for kind in kinds:
            self.site.write(f"{kind}/{name}.csv", logs[kind])


def state(root, last_day):
    """Every stored model's rows, and every sum."""
    with open_engine(load_project(root), last_day) as engine:
        engine.run(SUMS, *STORED)
        assert engine.problems == []
        tables = {
            name: engine.workspace.db.sql(
                f"select columns(*)::varchar from ({engine.models.relation(name).select()})"
            ).fetchall()
            for name in STORED
        }
        sums = {
            (experiment.name, key, *place): value
            for experiment in engine.workspace.project.experiments
            for each in (experiment, experiment.followed)
            for key, found in (engine.sums.of(each) or {}).items()
            for place, value in entries(found)
        }
        retracted = Counter(
            name
            for name, model in engine.workspace.manifest.models.items()
            for partition in model.partitions.values()
            for _ in partition.retracted
        )
    return {name: Counter(rows) for name, rows in tables.items()}, sums, retracted


def entries(sums):
    cells = sums.cells
    labels = [sums.labels[arm] for arm in cells.arm]
    places = list(zip(labels, cells.day, cells.lag, cells.known_on, cells.left_on, strict=True))
    for (cell, series), value in np.ndenumerate(sums.values):
        if abs(value) > 1e-9:
            yield (places[cell], series), value
    for pair, matrix in sums.products.items():
        for (one, other), value in matrix.todok().items():
            if abs(value) > 1e-9:
                yield (places[one], places[other], pair), value


def assert_as_from_nothing(site, last_day):
    tables, sums, retracted = state(site.root, last_day)
    expected_tables, expected_sums, _ = state(copy_of_the_files(site).root, last_day)
    for name in STORED:
        assert tables[name] == expected_tables[name], name
    assert sorted(sums.keys() ^ expected_sums.keys(), key=str) == []
    assert sums == pytest.approx(expected_sums)
    return retracted


@pytest.fixture(autouse=True)
def _as_if_large(monkeypatch):
    monkeypatch.setattr(running_sums, "_LARGE", 1)
    monkeypatch.setattr(id_hashes, "_LARGE", 50)
    monkeypatch.setattr(summing, "_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(building, "_MOST_CHANGED", 10)


@pytest.mark.parametrize("seed", range(len(EDITS)))
def test_any_route_gives_the_same_rows_and_sums(tmp_path, monkeypatch, seed):
    shop = Shop(tmp_path / "site", seed)
    shop.set("other", EDITS[seed])
    for number in range(1, DAYS + 1):
        shop.write(f"day{number}", [number] * 9 + [max(number - 2, 1)], 60)
        if number in (3, 4):
            with open_engine(load_project(shop.site.root), day(number)) as engine:
                # Stages may be run alone, so the sums must catch up with several changes at once.
                engine.run(SUMS if number == 3 else "user_records")
    if seed % 2:
        monkeypatch.setattr(building, "rows_in_memory", lambda db: 150)
    retracted = assert_as_from_nothing(shop.site, day(DAYS))
    assert retracted["user_records"]

    shop.write("day2", [2], 55)
    shop.write("stray", range(1, DAYS + 1), 8)
    shop.set("other", EDITS[(seed + 3) % len(EDITS)])
    state(shop.site.root, day(DAYS))
    for path in shop.site.root.glob("*/stray.csv"):
        path.unlink()
    assert assert_as_from_nothing(shop.site, day(DAYS))["exposures"]


def test_results_from_sums_are_those_from_rows(tmp_path, monkeypatch):
    shop = Shop(tmp_path / "site", 0, ids=30_000)
    shop.set("other", f"skip_days: [{day(4)}]\nvalue_per_conversion: 5")
    monkeypatch.setattr(summing, "_ROWS_AT_ONCE", 10_000)
    loads = []
    for number in range(1, 6):
        shop.write(f"day{number}", [number] * 30 + [max(number - 2, 1)], 20_000)
        if number == 5:
            monkeypatch.setattr(SummedObservations, "events", property(loads.append))
        if number >= 4:
            assert shop.site.run(day(number)).problems == ()
    assert loads == []

    monkeypatch.setattr(running_sums, "_LARGE", 10**9)
    from_rows = copy_of_the_files(shop.site)
    from_rows.run(day(5))
    assert not (from_rows.root / ".liftline/data/sums").exists()
    assert_same_tables(shop.site.tables(), from_rows.tables())


def test_a_new_metric_is_summed_from_its_own_events_alone(tmp_path):
    shop = Shop(tmp_path / "site", 0)
    shop.write("all", range(1, 4), 600)
    refunds = "".join(f"{day(3)} 23:59,u{n},refund,5\n" for n in range(50))
    shop.site.write("conversions/refunds.csv", f"timestamp,user_id,event,revenue\n{refunds}")
    more = "  net: {kind: sum, where: revenue < 50}\n  unseen: {kind: count, event: error}"
    shop.site.write("liftline.yaml", f"{SETTINGS}{more}")
    state(shop.site.root, day(3))
    for secondary in ("carts", "carts, net, checkout", "carts, net, checkout, unseen"):
        shop.set("other", f"secondary: [{secondary}]")
        sums = state(shop.site.root, day(3))[1]
    with open_engine(load_project(shop.site.root), day(3)) as engine:
        stored = engine.workspace.manifest.sums.experiments["other"]
        assert list(read_sums(engine.workspace.data, stored.file)) == stored.keys
    assert sums == pytest.approx(state(copy_of_the_files(shop.site).root, day(3))[1])


def test_a_huge_amount_that_is_put_right_leaves_no_trace(tmp_path):
    shop = Shop(tmp_path / "site", 0)
    shop.write("all", range(1, 4), 300)
    orders = "".join(f"{day(3)} 23:59,u{n},purchase,{{0}}\n" for n in range(20))
    for amount in (123456789012.345, 12.5):
        text = f"timestamp,user_id,event,revenue\n{orders.format(amount)}"
        shop.site.write("conversions/more.csv", text)
        assert_as_from_nothing(shop.site, day(3))


def test_a_restated_file_touches_only_the_users_whose_rows_or_ties_differ(tmp_path, monkeypatch):
    shop, header = Shop(tmp_path / "site", 0), "timestamp,user_id,experiment,variant\n"
    shop.write("rest", [2], 50)
    rows = [f"{day(1)} 10:00,{user},lp,{variant}\n" for user, variant in ("aA", "bA", "cA", "cB")]
    shop.site.write("clicks/one.csv", header + "".join(rows))
    state(shop.site.root, day(2))
    shop.site.write("clicks/one.csv", header + "".join(rows[:0:-1]))
    counts, find = {}, building.find_touched

    def find_and_count(workspace, query, *others):
        touched = find(workspace, query, *others)
        counts[query.model.name] = touched.count
        return touched

    monkeypatch.setattr(building, "find_touched", find_and_count)
    assert_as_from_nothing(shop.site, day(2))
    assert counts["exposures"] == len(["a", "c"])


def test_a_late_refund_under_the_shops_id_reaches_its_buyer(tmp_path):
    shop, header = Shop(tmp_path / "site", 0), "timestamp,user_id,conversion_id,event,revenue\n"
    shop.write("all", range(1, 4), 100)
    shop.site.write("clicks/one.csv", f"timestamp,user_id,experiment,variant\n{day(1)},buyer,lp,A")
    shop.site.write("conversions/order.csv", f"{header}{day(1)} 10:00,buyer,1,purchase,50")
    state(shop.site.root, day(3))
    shop.site.write("conversions/refund.csv", f"{header}{day(2)} 10:00,shop,1,refund,20")
    assert_as_from_nothing(shop.site, day(3))


def test_rows_that_stay_follow_a_new_column_a_new_zone_and_the_loss_of_a_unit(tmp_path):
    site = empty_site(tmp_path / "site", experiment="unit: day\nsecondary: early")
    settings = (site.root / "liftline.yaml").read_text()
    settings += "metrics: {early: {where: hour(timestamp) < 12}}\n"
    site.write("liftline.yaml", settings)
    site.write("clicks/one.csv", f"{CLICKS}{day(1)}T09:00:00Z,a,lp,A")
    site.write("conversions/one.csv", f"{CONVERSIONS}{day(1)}T11:30:00Z,a,1,5")
    state(site.root, day(1))
    site.write("clicks/two.csv", f"day,{CLICKS}{day(2)},{day(2)}T09:00:00Z,b,lp,B")
    assert_as_from_nothing(site, day(2))
    site.write("liftline.yaml", f"{settings}timezone: Europe/Berlin")
    assert_as_from_nothing(site, day(2))
    site.write("experiments/lp.yaml", f"start: {START}\nvariants: [A, B]")
    assert state(site.root, day(2))[0]["user_records"], "it no longer reads the clicks"


def test_each_login_of_a_chain_excludes_from_its_own_day(tmp_path):
    site = empty_site(tmp_path, settings="exclude: user_id in ('a2', 'b3') or plan = 'staff'")
    with (site.root / "liftline.yaml").open("a") as file:
        file.write("  users: {path: users.csv}\n  identities: {path: logins.csv}\n")
    site.write("users.csv", "user_id,plan\na3,pro\nc3,staff\nd2,pro\nd3,staff")
    logins = (f"{day(n)},{who}{n - 1},{who}{n}\n" for who in "abcd" for n in (2, 3))
    site.write("logins.csv", "timestamp,anonymous_id,user_id\n" + "".join(logins))
    site.write("clicks/one.csv", CLICKS + "".join(f"{day(1)},{who}1,lp,A\n" for who in "abcd"))
    with open_engine(load_project(site.root), day(3)) as engine:
        engine.run("screenings")
        rows = engine.workspace.db.sql(engine.models.relation("screenings").select())
        excluded_on = dict(rows.select("user_id, excluded_on").fetchall())
    assert excluded_on == {"a1": day(2), "b1": day(3), "c1": day(3), "d1": None}


def test_an_erased_id_does_not_stay_among_retracted_rows(tmp_path):
    shop = Shop(tmp_path / "site", 0)
    shop.write("all", range(1, 4), 300)
    shop.site.write("clicks/one.csv", f"timestamp,user_id,experiment,variant\n{day(2)},gone,lp,A")
    shop.site.write("conversions/one.csv", f"timestamp,user_id,event\n{day(2)},gone,purchase")
    shop.site.run(day(3))
    erase(load_project(shop.site.root), ["gone"])
    for path in (shop.site.root / ".liftline/data").rglob("*.parquet"):
        assert not pd.read_parquet(path, partitioning=None).astype(str).eq("gone").any().any()


def test_an_order_that_is_restated_to_an_id_with_the_same_hash_moves(tmp_path):
    site, ids = Site(tmp_path), ["0000003200000000", "0000003500000007"]
    site.write("liftline.yaml", SETTINGS.replace("  identities", "  # identities"))
    site.write("experiments/lp.yaml", f"start: {START}\nvariants: [A, B]")
    rows = pd.DataFrame({"timestamp": str(START), "user_id": ids})
    site.write("clicks/all.csv", rows.assign(experiment="lp", variant=["A", "B"]))
    for place, buyer in enumerate(ids):
        site.write("conversions/all.csv", rows[place : place + 1].assign(event="purchase"))
        tables, _, _ = state(site.root, day(1))
        assert [user_id for _, _, user_id, *_ in tables["user_records"]] == [buyer]


def test_ids_that_duckdb_hashes_alike_are_different_users(tmp_path):
    site = Site(tmp_path)
    ids = [f"{a:08}{b:08}" for a in range(40) for b in range(40)]
    site.write("liftline.yaml", SETTINGS.replace("  identities", "  # identities"))
    site.write("experiments/lp.yaml", f"start: {START}\nvariants: [A, B]")
    rows = pd.DataFrame({"timestamp": str(START), "user_id": ids})
    site.write("clicks/all.csv", rows.assign(experiment="lp", variant="A"))
    site.write("conversions/all.csv", rows.assign(event="purchase"))
    site.run(day(1))
    assert site.rows("select count(distinct hash(user_id)) < count(*) from clicks") == [(True,)]
    found = "select observed from variant_estimates where metric = 'conversion' and variant = 'A'"
    assert site.rows(found) == [(1,)]
    tables, _, _ = state(site.root, day(1))
    assert [visitors for *_, visitors in tables["daily_visitors"]] == [str(len(ids))]
