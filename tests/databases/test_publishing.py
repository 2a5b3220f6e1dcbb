"""`publish` replaces all its tables, or none."""

import duckdb
import pytest

from liftline.common.errors import InputError
from liftline.engine.erase import erase
from liftline.project.loading import load_project
from liftline.publish.copies.database import copy_to_database
from liftline.publish.copies.folder import copy_to_folder
from liftline.sources.reading.databases.drivers import open_database
from tests.databases.servers import SQLite
from tests.pipeline.sites import busy_site, day
from tests.support import Site

FIRST = {
    "a": "select 1 as n, 'x; --' || chr(0) as \"Odd name\", date '2026-03-01' as day, true as flag",
    "b": "select 0.5::decimal(4, 2) as share, [1, 2] as list, now() as moment, "
    "'infinity'::date as never",
}
SECOND = {"a": f"select 3 as added, * replace (2 as n) from ({FIRST['a']})", "c": "select 3 as n"}
BROKEN = SECOND | {"c": "select if(n > 0, error('lost'), n) as n from range(2) t(n)"}


def warehouse_of(queries):
    db = duckdb.connect()
    for name, text in queries.items():
        db.execute(f"create view {name} as {text}")
    return db


def test_a_database_gets_all_tables_or_none(tmp_path, database):
    prefix = "" if isinstance(database, SQLite) else "liftline."

    def copy(queries):
        with open_database(tmp_path, database.url, writable=True) as target:
            copy_to_database(warehouse_of(queries), [*queries], str(queries), target, "liftline")

    copy(FIRST)
    database.execute(f'create view board as select n, "Odd name" from {prefix}a')
    assert database.rows(f"select share, list, never from {prefix}b") == [(0.5, "[1, 2]", None)]
    with pytest.raises((InputError, duckdb.Error)):
        copy(BROKEN)
    assert database.rows(f"select * from board, (select share from {prefix}b) b") == [
        (1, "x; --", 0.5)
    ]
    copy(SECOND)
    assert database.rows(f"select board.n, added, c.n from board, {prefix}a, {prefix}c") == [
        (2, 3, 3)
    ]

    database.execute(f"create table {prefix}b as select 'mine' as owner")
    with pytest.raises(InputError, match="has a table `b` that Liftline did not make"):
        copy(FIRST)
    database.execute(f"drop table {prefix}c")
    copy(SECOND)
    assert database.rows(f"select * from {prefix}b, {prefix}c") == [("mine", 3)]


def test_a_folder_gets_all_files_or_none_and_keeps_other_peoples(tmp_path):
    folder = tmp_path / "exports"

    def copy(queries, path="exports"):
        copy_to_folder(warehouse_of(queries), [*queries], str(queries), tmp_path, path)
        return sorted(file.name for file in tmp_path.glob("*/[!.]*"))

    copy(FIRST)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(duckdb.Error, match="lost"):
        copy(BROKEN)
    assert duckdb.sql(f"select n from '{folder}/a.parquet'").fetchall() == [(1,)]
    folder.rename(tmp_path / ".exports.old")  # As a crash between the two renames leaves it.
    assert copy(SECOND) == ["a.parquet", "c.parquet", "notes.txt"]
    assert duckdb.sql(f"select n from '{folder}/a.parquet'").fetchall() == [(2,)]
    (folder / "b.parquet").write_text("mine")
    with pytest.raises(InputError, match=r"b\.parquet that Liftline did not write"):
        copy(FIRST)
    with pytest.raises(InputError, match="cannot be replaced"):
        copy(FIRST, ".")


def test_a_destination_that_fails_holds_up_no_other(tmp_path):
    destinations = """publish:
      - {connection: 'sqlite:///nowhere/bi.db'}
      - {connection: 'duckdb:///liftline.duckdb', tables: [decisions, clicks]}
      - {connection: 'duckdb:///warehouse.duckdb'}
      - {path: exports/}"""
    site = busy_site(tmp_path, days=2, settings=destinations)
    problem, own = site.run(day(2)).problems
    assert ("publish", problem.message) in site.rows("select kind, message from problems")
    assert "each run replaces this file" in own.message
    assert problem.message.startswith("sqlite:///nowhere/bi.db: cannot be reached")
    exported = f"from '{tmp_path}/exports/decisions.parquet'"
    assert duckdb.sql(exported).fetchall() == site.rows("from decisions")
    with duckdb.connect(tmp_path / "liftline.duckdb") as db:
        assert db.sql("select count(*) from liftline.liftline.clicks").fetchall() == [(400,)]

    (tmp_path / "nowhere").mkdir()
    written = (tmp_path / "exports/decisions.parquet").stat().st_mtime_ns
    assert site.run(day(2)).problems == (own,)
    assert (tmp_path / "exports/decisions.parquet").stat().st_mtime_ns == written


def test_an_erased_id_leaves_the_bytes_of_the_copies(tmp_path):
    destinations = """publish:
      - {connection: 'sqlite:///bi.db', tables: [clicks]}
      - {connection: 'duckdb:///bi.duckdb', tables: [clicks]}"""
    site, user = Site(tmp_path), "erased-person"
    site.write(
        "liftline.yaml", f"start: {day(1)}\nsources: {{clicks: {{path: c.csv}}}}\n{destinations}"
    )
    site.write("c.csv", f"timestamp,user_id\n{day(1)} 10:00,{user}\n{day(1)} 11:00,other\n")
    site.run(day(1))
    with duckdb.connect(tmp_path / "bi.duckdb") as db:
        db.execute("create view board as select user_id from liftline.clicks")
    assert {"bi.db", "bi.duckdb"} < set(site.holders(user))
    (tmp_path / "bi.db").rename(tmp_path / "away.db")
    (tmp_path / "bi.db").mkdir()
    with pytest.raises(InputError, match=r"stay in a published copy .* sqlite:///bi\.db"):
        erase(load_project(site.root), [user])
    (tmp_path / "bi.db").rmdir()
    (tmp_path / "away.db").rename(tmp_path / "bi.db")
    assert site.run(day(1)).problems == ()
    assert site.holders(user) == ["c.csv"]
    with duckdb.connect(tmp_path / "bi.duckdb") as db:
        assert db.sql("from board").fetchall() == [("other",)]
