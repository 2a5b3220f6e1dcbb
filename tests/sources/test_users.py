"""The users table, from its exports to each user's attributes over time."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from liftline.cli import app
from liftline.engine.erase import erase
from liftline.project.loading import load_project
from tests.support import Site, assert_same_tables


def project(root, users="{path: 'users/*'}"):
    site = Site(root)
    site.write(
        "liftline.yaml", f"start: 2026-03-01\ntimezone: Asia/Tokyo\nsources:\n  users: {users}"
    )
    return site


def history(site, columns="plan"):
    since = "strftime(timezone('Asia/Tokyo', timestamp), '%m-%d %H')"
    return site.rows(
        f"select user_id, {since}, {columns} from user_attributes order by 1, 2 nulls first"
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", "user_id,timestamp,plan\n1,,free\n1,2026-03-02 09:00,pro\n2,2025-01-05,\n"),
        (
            "resaved.csv",
            "Users\r\n\r\nUser ID;Timestamp;Plan\r\n1;1970/1/1;free\r\n1;2026/3/2 9:00; pro \r\n"
            "2;2025/1/5;\r\n;;lead\r\n".encode("utf-16"),
        ),
        (
            "lines.jsonl",
            '{"user_id": 1, "plan": "free"}\n{"user_id": 2, "timestamp": "2025-01-05"}\n'
            '{"user_id": 1, "timestamp": "2026-03-02T00:00:00Z", "plan": "pro"}\n',
        ),
    ],
)
def test_a_table_is_read_as_it_was_saved(tmp_path, name, content):
    site = project(tmp_path)
    site.write(f"users/{name}", content)
    assert site.run("2026-03-03").problems == ()
    assert history(site) == [("1", None, "free"), ("1", "03-02 09", "pro"), ("2", "01-06 00", None)]


def test_daily_exports_leave_only_their_changes_by_any_route(tmp_path):
    exports = {
        "2026-03-02": {"ann": "free", "bob": "pro"},
        "2026-03-03": {"bob": "pro", "ann": "pro", "cy": "free"},
        "2026-03-04": {"ann": "pro", "bob": None, "cy": "free"},
        "2026-03-05": {"ann": "free", "bob": "pro"},
    }
    daily, at_once = project(tmp_path / "daily"), project(tmp_path / "at_once")
    for day, plans in exports.items():
        for site in (daily, at_once):
            site.write(f"users/{day}.csv", pd.DataFrame(plans.items(), columns=["user_id", "plan"]))
        daily.run(day)
    at_once.run(day)
    assert_same_tables(daily.tables(), at_once.tables())

    (daily.root / "users/2026-03-02.csv").unlink()
    daily.run("2026-03-06")
    assert history(daily) == [
        ("ann", None, "free"),
        ("ann", "03-04 00", "pro"),
        ("ann", "03-06 00", "free"),
        ("bob", None, "pro"),
        ("bob", "03-05 00", None),
        ("bob", "03-06 00", "pro"),
        ("cy", "03-04 00", "free"),
    ]


def test_a_row_with_only_a_date_holds_from_the_next_day(tmp_path, caplog):
    """It may be the purchase that followed the day's click."""
    site = project(tmp_path)
    rows = "1,2026-03-02,pro\n1,2026-03-01,free\n2,,free\n2,2026-03-01,pro\n2,2026-03-02 09:00,\n"
    site.write("users/plans.csv", f"user_id,timestamp,plan\n{rows}")
    site.run("2026-03-03")
    assert history(site) == [
        ("1", "03-02 00", "free"),
        ("1", "03-03 00", "pro"),
        ("2", None, "free"),
        ("2", "03-02 00", "pro"),
        ("2", "03-02 09", None),
    ]
    checked = CliRunner().invoke(app, ["check", "--project", str(site.root)])
    assert "2026-03-03 00:00:00" in checked.stdout
    assert "first_rows: same_day" in caplog.text

    caplog.clear()
    project(tmp_path, "{path: 'users/*', first_rows: same_day}").run("2026-03-03")
    assert history(site)[:2] == [("1", "03-01 00", "free"), ("1", "03-03 00", "pro")]
    assert "first_rows" not in caplog.text


def test_several_tables_each_give_their_own_columns_and_erasure_reaches_them(tmp_path):
    site = project(tmp_path, "[{path: plans.csv}, {path: staff.csv, columns: {user_id: id}}]")
    site.write(
        "plans.csv",
        """
        user_id,timestamp,plan
        ann,2026-03-01 08:00,pro
        ann,2026-03-02 08:00,
        forget-me-4711,2026-03-01 08:00,secret-plan
        """,
    )
    site.write("staff.csv", "id,is_staff,boss\nann,yes,forget-me-4711\n")
    site.run("2026-03-03")
    erase(load_project(site.root), ["forget-me-4711"])
    assert history(site, "plan, is_staff") == [
        ("ann", None, None, "yes"),
        ("ann", "03-01 08", "pro", "yes"),
        ("ann", "03-02 08", None, "yes"),
    ]
    assert site.holders("forget-me-4711") == ["plans.csv", "staff.csv"]
    assert site.holders("secret-plan") == ["plans.csv"]


def test_a_table_that_was_emptied_is_told(tmp_path, caplog):
    site = project(tmp_path)
    site.write("users/staff.csv", "user_id,is_staff\n")
    site.run("2026-03-03")
    assert "users/staff.csv has no rows" in caplog.text


def test_a_history_whose_time_is_not_mapped_is_an_error(tmp_path):
    site = project(tmp_path)
    site.write("users/plans.csv", "user_id,since,plan\n1,2026-01-01,free\n1,2026-03-02,pro\n")
    [problem] = site.run("2026-03-03").problems
    assert "users/plans.csv: different rows for the same user" in problem.message
    assert "columns: {timestamp: THEIRS}" in problem.message
