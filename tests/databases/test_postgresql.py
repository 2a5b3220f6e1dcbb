"""A shop whose logs are in a real PostgreSQL, against the same rows in files."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from liftline.common.errors import InputError
from liftline.engine.erase import erase
from liftline.project.loading import load_project
from liftline.sources.logs.tables.news import moved_days
from liftline.sources.reading.databases.drivers import open_database
from liftline.store.store import Store
from tests.databases.servers import PASSWORD
from tests.databases.sites import WAREHOUSE, Reading, log, query, table_site
from tests.pipeline.sites import day
from tests.support import assert_same_tables

ZONE = "Asia/Tokyo"
CLICKS = "select * from clicks where timestamp::date = '{date}'"
MAPPED = {"columns": {"device": "context.device"}}


def as_uuid(user):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, user))


def shop_rows():
    clicks, orders = (
        rows.assign(
            timestamp=rows["timestamp"].dt.tz_localize(ZONE), user_id=rows["user_id"].map(as_uuid)
        )
        for rows in (log("clicks", users=150), log("conversions", users=150))
    )
    devices = [f'{{"device": "{name}"}}' for name in ("phone", "tablet")]
    clicks = clicks.assign(context=[devices[n % 2] for n in clicks.index], joined=day(-30))
    return clicks.drop(columns="updated_at"), orders.assign(revenue=orders["revenue"] + 0.25)


def create_tables(server, clicks, orders):
    server.load("clicks", clicks)
    server.load("orders", orders)
    server.execute(
        "create type arm as enum ('A', 'B')",
        "alter table clicks alter user_id type uuid using user_id::uuid, "
        "alter variant type arm using variant::arm, alter context type jsonb using context::jsonb",
        "alter table orders alter user_id type uuid using user_id::uuid, "
        "alter revenue type numeric(12, 2)",
    )


def results(site):
    """`ingest_log` names the files."""
    return {name: rows for name, rows in site.tables().items() if name != "ingest_log"}


def from_files(root, clicks, orders):
    paths = {kind: {"path": f"{kind}/{{date}}.csv"} for kind in ("clicks", "conversions")}
    paths["clicks"] |= MAPPED
    site = table_site(root, paths, "segments: device", timezone=ZONE)
    for kind, rows in (("clicks", clicks), ("conversions", orders)):
        for date, held in rows.groupby(rows["timestamp"].dt.date):
            site.write(f"{kind}/{date}.csv", held)
    assert site.run(day(6)).problems == ()
    return results(site)


def once_a_session_waits(server, event, act):
    waiting = f"select 1 from pg_stat_activity where wait_event = '{event}'"
    deadline = time.monotonic() + 60
    while not server.rows(waiting) and time.monotonic() < deadline:
        time.sleep(0.05)
    act()


def test_reading_a_change_an_outage_and_publishing(tmp_path, postgresql):
    clicks, orders = shop_rows()
    create_tables(postgresql, clicks, orders)
    sources = {
        "clicks": query(CLICKS, **MAPPED),
        "conversions": query("select * from orders", changed_at="updated_at"),
    }
    settings = {"timezone": ZONE, "publish": {"connection": WAREHOUSE}}
    site = table_site(tmp_path / "tables", sources, "segments: device", **settings)
    assert site.run(day(6)).problems == ()
    assert_same_tables(results(site), from_files(tmp_path / "files", clicks, orders))

    said = site.rows("from decision_log")
    assert moved_days(load_project(site.root), Store(site.root).manifest) == []
    lost = orders.iloc[20]
    postgresql.execute(f"delete from orders where conversion_id = '{lost['conversion_id']}'")
    [moved] = moved_days(load_project(site.root), Store(site.root).manifest)
    assert str(lost["timestamp"].date()) in moved

    # The fourth day's rows stop coming after many have been sent.
    before = results(site)
    postgresql.execute(
        "alter table clicks rename to stored",
        f"create view clicks as select stored.* from stored, generate_series(1, 20) copies "
        f"where timestamp < '{day(4)} 12:00+09' or pg_sleep(60 + 0 * copies) is null",
    )
    with ThreadPoolExecutor() as pool:
        pool.submit(once_a_session_waits, postgresql, "PgSleep", postgresql.stop)
        problems = site.run(day(6)).problems
    postgresql.start()
    assert [problem.kind for problem in problems] == ["clicks", "conversions", "publish"]
    assert "cannot be read" in problems[0].message
    assert "The last results that need it stay" in problems[0].message
    assert site.rows("from decision_log") == said
    for name in ("clicks", "comparisons", "decisions"):
        pd.testing.assert_frame_equal(results(site)[name], before[name])

    postgresql.execute("drop view clicks", "alter table stored rename to clicks")
    assert site.run(day(6)).problems == ()
    assert_same_tables(results(site), from_files(tmp_path / "files", clicks, orders.drop(20)))
    lifts = "select as_of, variant, metric, lift from {}comparisons order by 1, 2, 3, 4"
    assert postgresql.rows(lifts.format("liftline.")) == site.rows(lifts.format(""))
    assert site.holders("SECRET") == []

    user = clicks["user_id"][0]
    erase(load_project(site.root), [user])
    postgresql.execute("update clicks set joined = joined + 1")
    site.run(day(6))
    assert site.holders(user) == []


def test_postgresqls_own_types_read_as_they_are_written(tmp_path, postgresql):
    values = {
        "12345678901234567890.0::numeric as user_id": "12345678901234567890",
        "12.5::money as revenue": 12.5,
        "1.234::numeric as share": "1.234",
        "'NaN'::numeric as unknown": None,
        "'infinity'::timestamptz as valid_to": None,
        "'10.1.2.3'::inet as ip": "10.1.2.3",
        "interval '2 days' as wait": "2 days",
        "'JP'::char(5) as country": "JP",
        "row(1, 'a') as pair": "(1,a)",
        "array[interval '1 hour'] as waits": "{01:00:00}",
        "true as paid": "true",
    }
    text = f"select date '{day(1)}' as timestamp, {', '.join(values)}, 1 as id, 2 as id, array[1.5]"
    block = query(text, where="share > 1.2")
    found = Reading(table_site(tmp_path, {"conversions": block}), 1, "conversions")
    assert found.problems == []
    row = found.rows.astype(object).where(found.rows.notna(), None).iloc[0]
    assert [row[value.split()[-1]] for value in values] == list(values.values())


def test_a_table_that_dbt_is_swapping_is_waited_for(tmp_path, postgresql):
    postgresql.load("clicks", log("clicks", days=1))
    site = table_site(tmp_path, {"clicks": query("select * from clicks")})
    with postgresql.connect() as dbt, dbt.cursor() as cursor, ThreadPoolExecutor() as pool:
        for statement in (
            "begin",
            "create table clicks_tmp as table clicks",
            "alter table clicks rename to clicks_backup",
            "alter table clicks_tmp rename to clicks",
        ):
            cursor.execute(statement)
        pool.submit(once_a_session_waits, postgresql, "relation", lambda: cursor.execute("commit"))
        found = Reading(site, 1)
    assert (found.problems, len(found.rows)) == ([], 60)


def test_a_function_cannot_write_either(tmp_path, postgresql):
    postgresql.execute("create sequence ids")
    site = table_site(tmp_path, {"clicks": query("select nextval('ids') as user_id")})
    assert "read-only transaction" in Reading(site, 1).problems[0]


def test_a_long_statement_does_not_hide_why_it_failed(tmp_path, postgresql):
    columns = ", ".join(f"column_{n} text" for n in range(40))
    with (
        open_database(tmp_path, WAREHOUSE, writable=True) as database,
        pytest.raises(InputError, match=r'cannot be written: schema "typo" does not exist$'),
    ):
        database.execute(f"create table typo.t ({columns})")


def test_a_wrong_password_reaches_no_output_and_no_history(tmp_path, postgresql):
    wrong = postgresql.url.replace(PASSWORD, "wrong/SECRET@2")
    sources = {"clicks": query("select 1"), "conversions": query("select 1", connection=wrong)}
    site = table_site(tmp_path, sources, publish={"connection": WAREHOUSE})
    done = site.command("run", "--day", day(1), WAREHOUSE_URL=wrong)
    assert (done.returncode, done.stderr.count("password authentication failed")) == (1, 3)
    assert "SECRET" not in done.stdout + done.stderr
    assert (site.holders("SECRET"), site.holders("etl_reader")) == (["liftline.yaml"],) * 2
