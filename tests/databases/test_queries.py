"""Each way to cut a query into days, and each database."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import adbc_driver_sqlite
import pandas as pd
import pytest

from liftline.common.days import Period
from liftline.common.errors import LiftlineError, UsageError
from liftline.common.sql import connect
from liftline.engine.forget import forget, keep
from liftline.project.loading import load_project
from liftline.project.watch import input_signature
from liftline.sources.reading.databases.address import Address
from liftline.sources.reading.databases.opening import whole_file
from liftline.sources.reading.databases.splitting import Splitter
from liftline.sources.settings import FileFormat, Source
from tests.databases.servers import DuckDB, SQLite
from tests.databases.sites import Reading, log, query, table_site
from tests.pipeline.sites import day

BY_DATE = "select * from clicks where substr(cast(timestamp as text), 1, 10) = '{date}';"
WAYS = {
    "whole": query("select * from clicks /* ; */ -- all of them\n; -- that's all"),
    "whole, changed_at": query("select * from clicks", changed_at="Updated_At"),
    "date": query(BY_DATE),
    "date, changed_at": query(BY_DATE, changed_at="updated_at"),
}


def on(number):
    return f"timestamp >= '{day(number)}' and timestamp < '{day(number + 1)}'"


@pytest.fixture
def duck(tmp_path, monkeypatch):
    database = DuckDB(tmp_path)
    monkeypatch.setenv("WAREHOUSE_URL", database.url)
    return database


@pytest.mark.parametrize(
    ("database", "way"),
    [
        ("postgresql", "whole, changed_at"),
        ("postgresql", "date"),
        ("duckdb", "whole"),
        ("duckdb", "date, changed_at"),
        ("sqlite", "whole, changed_at"),
    ],
    indirect=["database"],
)
def test_changes_are_followed_and_retention_is_not(tmp_path, database, way):
    rows = log("clicks")
    database.load("clicks", rows)
    site = table_site(tmp_path, {"clicks": WAYS[way]})
    first = Reading(site, 6)
    assert (first.problems, len(first.rows)) == ([], len(rows))

    database.execute(
        "create table shuffled as select * from clicks order by user_id",
        "drop table clicks",
        "alter table shuffled rename to clicks",
        f"delete from clicks where {on(2)} and variant = 'B'",
        # Not the day's latest change, as when a long transaction commits.
        f"update clicks set variant = 'A', updated_at = '{day(3)} 00:00:00' where {on(3)} "
        f"and timestamp < '{day(3)} 12:00:00'",
        f"delete from clicks where {on(5)}",
    )
    second = Reading(site, 6)
    assert second.changed_since(first) == [2, 3, 5]
    assert [(len(second.rows),)] == database.rows("select count(*) from clicks")

    for hour in ("06", "18"):
        database.execute(f"delete from clicks where timestamp < '{day(3)} {hour}:00:00'")
        third = Reading(site, 6)
        assert (third.problems, third.changed_since(second)) == ([], [])
    assert third.gone == [f"clicks-query/{day(number)}" for number in (1, 2, 3)]
    assert Reading(site, 6, reprocess=Period(day(1), day(6))).rows.equals(second.rows)

    forget(load_project(site.root), ["clicks-query"])
    assert [(len(Reading(site, 6).rows),)] == database.rows("select count(*) from clicks")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
@pytest.mark.parametrize("way", ["whole, changed_at", "date"])
def test_the_tables_days_may_be_another_zones(tmp_path, duck, zone, way):
    rows = log("clicks", days=5).drop(columns="updated_at")
    rows["timestamp"] = rows["timestamp"].dt.tz_localize("UTC") - pd.Timedelta(days=1)
    duck.load("clicks", rows.assign(utc=rows["timestamp"].dt.date, updated_at=1))
    block = WAYS[way] | ({"query": "from clicks where utc = '{date}'"} if way == "date" else {})
    found = Reading(table_site(tmp_path, {"clicks": block}, timezone=zone), 2).rows
    local = rows["timestamp"].dt.tz_convert(zone).dt.date
    for number in (1, 2):
        assert (found["day"].dt.date == day(number)).sum() == (local == day(number)).sum() > 0


@pytest.mark.parametrize("way", ["whole", "date"])
def test_settled_days_are_read_again_only_by_a_backfill_or_changed_at(tmp_path, duck, way):
    duck.load("clicks", log("clicks", days=2))
    duck.execute(f"insert into clicks values ('{day(64)} 10:00', 'u', 'lp', 'A', null)")
    site = table_site(tmp_path, {"clicks": WAYS[way]}, f"end: {day(2)}")
    site.run(day(64))
    before = Reading(site, 64)
    duck.execute("update clicks set variant = 'B', updated_at = now()")
    assert Reading(site, 64).changed_since(before) == [64]
    assert Reading(site, 64, reprocess=Period(day(2), day(2))).changed_since(before) == [2, 64]
    table_site(tmp_path, {"clicks": WAYS[f"{way}, changed_at"]}, f"end: {day(2)}")
    assert Reading(site, 64).changed_since(before) == [1, 2, 64]


@pytest.mark.parametrize("way", ["whole, changed_at", "date, changed_at"])
def test_changed_at_spares_the_days_that_have_not_moved(tmp_path, duck, way):
    duck.load("clicks", log("clicks"))
    site = table_site(tmp_path, {"clicks": WAYS[way]})
    before, signature = Reading(site, 6), input_signature(load_project(site.root))
    assert Reading(site, 6).versions == before.versions
    assert input_signature(load_project(site.root)) == signature
    duck.execute(
        "update clicks set variant = 'B'", f"update clicks set updated_at = now() where {on(4)}"
    )
    assert input_signature(load_project(site.root)) != signature
    assert Reading(site, 6).changed_since(before) == [4]


@pytest.mark.parametrize(
    "block",
    [WAYS["whole"], WAYS["date"], query("from clicks", computed={"timestamp": "timestamp"})],
)
def test_it_is_no_retention_that_spares_older_rows(tmp_path, duck, block):
    duck.load("clicks", log("clicks", days=2))
    duck.execute(
        "insert into clicks select clicks.* replace (timestamp - to_days(back) as timestamp) "
        "from clicks, (values (2), (4)) t(back)"
    )
    site = table_site(tmp_path, {"clicks": block})
    Reading(site, 2)
    duck.execute(f"delete from clicks where {on(1)}")
    after = Reading(site, 2)
    [(left,)] = duck.rows(f"select count(*) from clicks where timestamp >= '{day(1)}'")
    assert (after.problems, after.gone, len(after.rows)) == ([], [], left)
    duck.execute(f"delete from clicks where timestamp >= '{day(1)}'")
    assert "have vanished" in Reading(site, 2).problems[0]


def test_the_first_days_midnight_in_utc_is_read_west_of_greenwich(tmp_path, duck):
    duck.execute(
        f"create table clicks as select timestamptz '{day(1)} 00:00+00' + n % 2 * interval 24 hour "
        "as timestamp, n as user_id from range(10) t(n)"
    )
    site = table_site(tmp_path, {"clicks": WAYS["whole"]}, timezone="America/Los_Angeles")
    (site.root / "experiments/lp.yaml").unlink()
    assert Reading(site, 2).rows["day"].dt.date.tolist() == [day(1)] * 5 + [day(2)] * 5


def test_a_table_that_is_emptied_is_an_outage_until_that_is_accepted(tmp_path, duck):
    duck.load("clicks", log("clicks"))
    site = table_site(tmp_path, {"clicks": WAYS["whole"]})
    before = Reading(site, 6)
    duck.execute("truncate clicks")
    during = Reading(site, 6)
    assert "all its rows have vanished" in during.problems[0]
    assert during.versions == before.versions
    keep(load_project(site.root), ["clicks-query"])
    after = Reading(site, 6)
    assert (after.problems, after.versions) == ([], before.versions)


@pytest.mark.parametrize(
    ("kind", "rows", "left"),
    [
        ("users", "select i as user_id, 'pro' as plan from range(50) t(i)", 2),
        ("exchange_rates", "select date '2026-01-01' as date, 'EUR' as currency, 2 as rate", 0),
    ],
)
def test_so_is_one_whose_rows_have_no_day(tmp_path, duck, kind, rows, left):
    duck.execute(f"create table t as {rows}")
    site = table_site(tmp_path, {kind: query("from t")}, currency="USD")
    (site.root / "experiments/lp.yaml").unlink()
    before = Reading(site, 1, kind).rows
    duck.execute(f"create or replace table t as from t limit {left}")
    during = Reading(site, 1, kind)
    assert ("have vanished" in during.problems[0], during.rows.equals(before)) == (True, True)
    for settle, count in ((keep, len(before)), (forget, left)):
        settle(load_project(site.root), [f"{kind}-query"])
        after = Reading(site, 1, kind)
        assert (after.problems, len(after.rows)) == ([], count)


@pytest.mark.parametrize(
    ("columns", "hours"), [("*", "9"), ("*, rowid as click_id", "24 + minute(timestamp)")]
)
def test_rows_that_move_off_the_oldest_day_are_not_kept_there_too(tmp_path, duck, columns, hours):
    rows = log("clicks", days=3)
    duck.load("clicks", rows)
    site = table_site(tmp_path, {"clicks": query(f"select {columns} from clicks")})
    Reading(site, 8)
    duck.execute(f"update clicks set timestamp = timestamp + ({hours}) * interval 1 hour")
    after = Reading(site, 8)
    assert (after.problems, after.gone, len(after.rows)) == ([], [], len(rows))


def test_a_new_zone_or_filter_is_not_taken_for_retention(tmp_path, duck):
    rows = log("clicks", days=2)
    duck.load("clicks", rows.assign(timestamp=rows["timestamp"].dt.tz_localize("UTC")))
    Reading(table_site(tmp_path, {"clicks": WAYS["whole"]}), 2)
    after = Reading(table_site(tmp_path, {"clicks": WAYS["whole"]}, timezone="Etc/GMT+10"), 2)
    assert (after.gone, len(after.rows)) == ([], (rows["timestamp"] >= f"{day(1)} 10:00").sum())
    few = query("from clicks qualify row_number() over (partition by timestamp::date) = 1")
    after = Reading(table_site(tmp_path, {"clicks": few}), 2)
    assert (after.problems, after.gone, len(after.rows)) == ([], [], 2)


def test_duckdbs_own_types_and_a_view_of_a_file_beside_it(tmp_path, duck):
    values = {
        f"{2**127 + 1}::uhugeint as user_id": str(2**127 + 1),
        "'lp' as experiment": "lp",
        "'A' as variant": "A",
        "'101'::bit as flags": "101",
        "[interval 1 day] as waits": "[1 day]",
        "'infinity'::date as valid_to": "infinity",
        "'infinity'::timestamptz as never": "infinity",
        "timestamptz '2026-01-01 09:00:00.25+09' as joined": "2026-01-01 00:00:00.25+00",
    }
    (tmp_path / "days.csv").write_text(f"timestamp\n{day(1)} 10:00:00\n")
    duck.execute(
        f"set file_search_path = '{tmp_path}'",
        f"create view clicks as select timestamp, {', '.join(values)} from 'days.csv'",
    )
    block = query("from clicks where 'é;' > ''", changed_at="valid_to")
    found = Reading(table_site(tmp_path, {"clicks": block}), 1)
    assert found.problems == []
    row = found.rows.iloc[0]
    assert [row[value.split()[-1]] for value in values] == list(values.values())


@pytest.mark.parametrize(
    ("password", "meant"),
    [
        *((raw, raw) for raw in ("12/ab+c=", "p@ss%40 #", "a?b=c", "50%ab", "x%41", "pä:ss%")),
        ("p%40ss%2f!%C3%A4", "p@ss/!ä"),
    ],
)
def test_a_password_in_a_variable_may_be_raw_or_encoded(monkeypatch, password, meant):
    monkeypatch.setenv("PASSWORD", password)
    login = urlsplit(Address.of(Path(), "postgresql://me:${PASSWORD}@db/shop?a=b").url)
    assert (unquote(login.password), login.hostname, login.query) == (meant, "db", "a=b")
    option = urlsplit(Address.of(Path(), "postgresql://db/shop?password=${PASSWORD}").url)
    assert unquote(option.query) == f"password={meant}"


@pytest.mark.parametrize(
    "rest",
    [
        "me:12/SECRET@db:1/shop",
        "me:SECRET?a=SECRET@db:1/shop?b=c@d",
        "db:1/shop?password=a@SECRET",
        "db:${PORT}/shop?password=a@SECRET",
        "/shop?password=a SECRET",
    ],
)
def test_a_pasted_password_is_no_part_of_the_name(monkeypatch, rest):
    monkeypatch.setenv("PORT", "1")
    address = Address.of(Path(), f"postgresql://{rest}")
    assert address.name.endswith("/shop")
    assert "SECRET" not in address.name + address.place
    assert urlsplit(address.url).path == "/shop"


def test_kept_days_allow_a_new_column_but_not_a_new_filter(tmp_path, duck):
    duck.load("clicks", log("clicks"))
    site = table_site(tmp_path, {"clicks": WAYS["whole"]})
    before = Reading(site, 6)
    duck.execute(f"delete from clicks where {on(1)}")
    table_site(tmp_path, {"clicks": query("select *, 'web' as device from clicks order by 2")})
    assert len(Reading(site, 6).rows) == len(before.rows)
    table_site(tmp_path, {"clicks": query("from clicks where variant = 'A'")})
    with pytest.raises(LiftlineError, match=f"refused.* from clicks-query/{day(1)} on"):
        Reading(site, 6)
    keep(load_project(site.root), ["clicks-query"])
    after = Reading(site, 6)
    assert (after.gone, set(after.rows.query("variant == 'B'")["day"].dt.date)) == (
        [f"clicks-query/{day(1)}"],
        {day(1)},
    )


def test_a_table_for_each_day_may_be_absent_or_dropped(tmp_path, database):
    rows = log("clicks", days=3)
    for date, held in rows.groupby(rows["timestamp"].dt.date):
        database.load(f"clicks_{date:%Y%m%d}", held)
    site = table_site(tmp_path, {"clicks": query("select * from clicks_{date:%Y%m%d}")})
    before = Reading(site, 4)
    assert (before.problems, before.absent, len(before.rows)) == ([], [day(4)], len(rows))
    database.execute(f"drop table clicks_{day(2):%Y%m%d}")
    assert Reading(site, 4).versions == before.versions


@pytest.mark.parametrize(("blank", "is_refused"), [(2, False), (20, True)])
def test_rows_without_a_time_are_a_share_of_the_whole_table(tmp_path, duck, blank, is_refused):
    rows = log("clicks")
    rows.loc[: blank - 1, "timestamp"] = None
    duck.load("clicks", rows)
    found = Reading(table_site(tmp_path, {"clicks": WAYS["whole"]}), 6)
    assert len(found.rows) == len(rows) - blank
    assert (bool(found.problems), found.rejected) == (is_refused, 0 if is_refused else blank)


def test_sqlites_columns_take_the_widest_type_of_their_rows(tmp_path, monkeypatch):
    database = SQLite(tmp_path)
    database.execute(
        "create table orders (at, user_id, revenue, note, never)",
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3000) "
        "insert into orders select 1772359200 + i, iif(i < 3000, 9007199254740993 + i, '007'), "
        "iif(i < 3000, 2, 0.1 + 0.2), iif(i < 3000, null, 'late'), null from n",
    )
    block = query("select * from orders", connection=database.url, columns={"timestamp": "at"})
    site = table_site(tmp_path, {"conversions": block | {"where": "revenue > 0 or never > 0"}})
    rows = Reading(site, 1, "conversions").rows
    assert (len(rows), rows["user_id"][0]) == (3000, "9007199254740994")
    assert rows.iloc[-1][["user_id", "revenue", "note"]].tolist() == ["007", 0.1 + 0.2, "late"]


@pytest.mark.parametrize(
    ("ids", "read"),
    [
        (("9007199254740993", "7.0"), ["7", "9007199254740993"]),
        (("7", "7.0", "'a'"), ["7", "7", "a"]),
        (("7.0", "x'00ff'"), ["7", r"\x00\xFF"]),
    ],
)
def test_sqlites_ids_of_mixed_types_stay_whole(tmp_path, ids, read):
    database = SQLite(tmp_path)
    database.execute("create table t (user_id)", f"insert into t values ({'), ('.join(ids)})")
    block = query(f"select user_id, '{day(1)}' as timestamp from t", connection=database.url)
    found = Reading(table_site(tmp_path, {"conversions": block}), 1, "conversions")
    assert found.rows["user_id"].tolist() == read


def test_rows_keep_their_order_among_many_days(tmp_path, duck):
    rows = f"""select timestamp '{day(1)} 10:00' + n * 7 % 150 * interval 1 day as timestamp,
        n as user_id from range(3000) t(n)"""
    duck.execute(f"create view logins as {rows}")
    with connect() as db:
        extract = whole_file(db, tmp_path, FileFormat(**query("from logins")), tmp_path).url
        splitter = Splitter(db, Source(path="a"), "clicks", "UTC", Period(day(1), day(150)))
        days = splitter.split(Path(extract), [])
    assert len(days) == 150
    assert pd.read_parquet(days[day(2)])["user_id"].tolist() == list(range(43, 3000, 150))


def test_another_driver_is_found_by_the_urls_scheme(tmp_path, monkeypatch):
    """SQLite's driver, under another name, takes the URL for a path."""
    library = next(Path(adbc_driver_sqlite.__file__).parent.glob("*adbc_driver_sqlite.*"))
    site = table_site(tmp_path, {"clicks": WAYS["whole, changed_at"]})
    site.write("drivers/other.toml", f"[Driver]\nshared = '{library}'")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ADBC_DRIVER_PATH", str(tmp_path / "drivers"))
    monkeypatch.setenv("WAREHOUSE_URL", "other://shop.db")
    (tmp_path / "other:").mkdir()
    SQLite(tmp_path / "other:").load("clicks", log("clicks", days=2))
    found = Reading(site, 2)
    assert (found.problems, len(found.rows)) == ([], 120)


def test_every_source_and_a_study_may_be_a_query(tmp_path, duck):
    duck.execute(
        "create table rates as select date '2026-01-01' as date, 'EUR' as currency, 2 as rate",
        f"create table spend as select date '{day(1)}' as date, 'ads' as channel, 5.5 as cost, "
        "'EUR' as currency",
        "create table users as select 'u' || i as user_id, 'pro' as plan from range(3) t(i)",
        "create table series as select i, 9 + sin(i) + (i >= 40)::int as y from range(50) t(i)",
    )
    tables = {"exchange_rates": "rates", "spend": "spend", "users": "users"}
    site = table_site(tmp_path, {k: query(f"from {t}") for k, t in tables.items()}, currency="USD")
    (site.root / "experiments/lp.yaml").unlink()
    study = "kind: series\noutcome: y\nstart: 41\nconnection: ${WAREHOUSE_URL}\nquery: %s"
    site.write("studies/launch.yaml", study % "select y from series order by i")
    effect = "select estimate from study_verdicts"
    assert site.run(day(1)).problems == ()
    assert site.rows("select cost from spend") == [(11,)]
    assert site.rows("select count(*) from user_attributes where plan = 'pro'") == [(3,)]
    [(first,)] = site.rows(effect)
    duck.execute("update series set y = 2 * y")
    site.run(day(1))
    assert site.rows(effect) == [(pytest.approx(2 * first, rel=0.01),)]
    duck.execute("drop table series")
    [problem] = site.run(day(1)).problems
    assert problem.message.startswith("studies/launch.yaml: ${WAREHOUSE_URL}: cannot be read: ")
    assert site.rows(effect) == [(pytest.approx(2 * first, rel=0.01),)]


@pytest.mark.parametrize(
    "text",
    [
        "delete from clicks returning *",
        "select * from clicks; drop table clicks",
        "select * from clicks) q; copy clicks to 'TMP/copy.csv'; select * from (select 1",
        "with gone as (delete from clicks returning *) select * from gone",
    ],
)
def test_a_query_can_change_nothing(tmp_path, database, text):
    database.load("clicks", log("clicks", days=1))
    block = query(text.replace("TMP", str(tmp_path)))
    [problem] = Reading(table_site(tmp_path, {"clicks": block}), 1).problems
    assert "cannot be read" in problem
    assert not (tmp_path / "copy.csv").exists()
    assert database.rows("select count(*) from clicks") == [(60,)]


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (query("from clicks", connection="${UNSET}"), "the environment variable UNSET is not set"),
        (query("from clicks", connection="host=db password=SECRET"), "connection: not a URL"),
        (query("from clicks", connection="sqlite:///typo.db"), "sqlite:///typo.db: no such file"),
        (query("from clicks", connection="mine://me:SECRET@/x"), "no ADBC driver called mine"),
        (query("-- tidy\nDELETE from clicks"), "the query must be one SELECT"),
        (query("from clicks", changed_at="seen"), "changed_at: the query gives no column"),
        (query(BY_DATE.replace("*", "variant")), "no column 'timestamp'"),
        (query("from typo_{date:%Y%m%d}"), "none of the tables that it names is there"),
    ],
)
def test_a_fault_is_one_error_that_names_its_setting(tmp_path, duck, block, message):
    duck.load("clicks", log("clicks", days=2))
    [problem] = Reading(table_site(tmp_path, {"clicks": block}), 2).problems
    assert message in problem
    assert ("sources.clicks.query" in problem, "SECRET" in problem) == (True, False)
    assert not (tmp_path / "typo.db").exists()


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"query": "select 1"}, "the key 'connection' is required"),
        (query("select 1", path="a.csv"), "give `path`, or `connection` and `query`"),
        ({"path": "postgresql://me:SECRET@db/shop"}, "a database goes under `connection`"),
        (query("select * from t where day = {date}"), "write '{date}' in quotes"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, block, message):
    with pytest.raises(UsageError, match=message):
        load_project(table_site(tmp_path, {"clicks": block}).root)
