import pytest

from liftline.common.days import Period
from liftline.store.store import Store
from tests.pipeline.routes import computed, from_scratch, stored_files
from tests.pipeline.sites import CLICKS, CONVERSIONS, busy_site, daily_logs, day, empty_site
from tests.support import Site, assert_same_tables


def test_day_by_day_equals_a_backfill_and_one_run(tmp_path):
    site = busy_site(tmp_path)
    for number in range(1, 7):
        site.run(day(number))
    expected = from_scratch(site, day(6))
    assert_same_tables(site.tables(), expected)
    assert computed(site, day(3), Period(day(2), day(3)))["exposures"][0] == day(2)
    assert_same_tables(site.tables(), expected)


def test_shards_and_batches_change_nothing(tmp_path, monkeypatch):
    site = busy_site(tmp_path)
    expected = from_scratch(site, day(6))
    for module in ("engine.models.building", "engine.workspace"):
        monkeypatch.setattr(f"liftline.{module}.rows_in_memory", lambda db: 70)
    site.run(day(6))
    assert len(list((site.root / f".liftline/data/exposures/day={day(1)}").iterdir())) > 2
    assert_same_tables(site.tables(), expected)


def test_a_past_day_uses_no_later_event(tmp_path):
    whole = busy_site(tmp_path / "whole")
    whole.run(day(6))
    early = empty_site(tmp_path / "early", promised=True)
    for path, rows in daily_logs(6).items():
        if path.split("/")[1] < str(day(5)):
            early.write(path, rows)
    early.run(day(4))
    expected = {name: rows for name, rows in early.tables().items() if "as_of" in rows}
    del expected["programme"]  # It has only the run's day.
    later = whole.tables()
    past = {
        name: later[name][later[name]["as_of"] <= str(day(4))].reset_index(drop=True)
        for name in expected
    }
    assert len(expected["decisions"]) == 4
    assert_same_tables(past, expected)


def test_the_same_or_an_earlier_day_changes_nothing(tmp_path):
    site = busy_site(tmp_path)
    site.run(day(6))
    before = (site.root / "warehouse.duckdb").stat(), stored_files(site)
    for number in (6, 2):
        assert site.run(day(number)).through == day(6)
    assert (site.root / "warehouse.duckdb").stat().st_mtime_ns == before[0].st_mtime_ns
    assert stored_files(site) == before[1]


def test_only_what_depends_on_a_change_is_computed(tmp_path):
    site = busy_site(tmp_path, days=12)
    site.run(day(11))
    assert computed(site, day(12))["exposures"] == [day(12)]

    site.write(f"conversions/{day(8)}.csv", CONVERSIONS + f"{day(8)} 10:00,user-1,new,5\n")
    work = computed(site, day(12))
    assert work["exposures"] == []
    assert work["user_records"]

    site.write("experiments/next.yaml", f"start: {day(12)}\nvariants: [A, B]\nwindow_days: 3")
    empty_site(site.root, promised=True, experiment="prior: {alpha: 2, beta: 9}")
    files = stored_files(site)
    assert not computed(site, day(12))["exposures"]
    assert {path for path in files if path.parent.name == "user_records"} <= {*stored_files(site)}
    assert_same_tables(site.tables(), from_scratch(site, day(12)))


def test_a_users_table_that_is_overwritten_touches_only_those_who_changed(tmp_path):
    site = busy_site(tmp_path, settings="exclude: plan = 'staff'")
    with (site.root / "liftline.yaml").open("a") as file:
        file.write("  users: {path: users.csv}\n")
    rows = [f"user-{number},free\n" for number in range(3000)]
    site.write("users.csv", "user_id,plan\n" + "".join(rows))
    site.run(day(6))
    [(staff,)] = site.rows("select min(user_id) from user_metrics")
    rows = [row.replace(f"{staff},free", f"{staff},staff") for row in reversed(rows)]
    site.write("users.csv", "user_id,plan\nnewcomer,pro\n" + "".join(rows))
    site.run(day(6))

    assert list(Store(site.root).manifest.sources["users"].history.changed_ids.values()) == [2]
    assert site.rows("select max(excluded) from user_reconciliation") == [(1,)]
    assert_same_tables(site.tables(), from_scratch(site, day(6)))


def test_reruns_do_not_grow_the_store(tmp_path):
    site = busy_site(tmp_path, settings="grace_hours: 0")
    site.run(day(6))
    count = len(stored_files(site))
    computed(site, day(6), Period(day(1), day(6)))
    assert len(stored_files(site)) == count


@pytest.mark.parametrize(("grace_hours", "kept"), [(24, True), (0, False)])
def test_an_old_warehouse_keeps_its_logs_for_the_grace_period(tmp_path, grace_hours, kept):
    site = busy_site(tmp_path, settings=f"grace_hours: {grace_hours}")
    site.run(day(6))
    viewed = [path for path in stored_files(site) if path.parent.name == "clicks"]
    site.write(f"clicks/{day(1)}.csv", CLICKS)
    site.run(day(6))
    assert all(path.exists() for path in viewed) == kept


def test_the_next_run_mends_the_views_after_a_move(tmp_path):
    site = busy_site(tmp_path / "old")
    site.run(day(6))
    moved = Site(site.root.rename(tmp_path / "new"))
    assert not any(computed(moved, day(6)).values())
    assert moved.rows("select count(*) from clicks") == [(1200,)]


def test_the_decision_log_keeps_what_was_said_and_names_the_cause(tmp_path):
    site = busy_site(tmp_path)
    late = site.root / f"conversions/{day(3)}.csv"
    content = late.read_bytes()
    late.unlink()
    site.run(day(4))
    said = site.rows("from decision_log")
    late.write_bytes(content)
    site.run(day(4))

    assert site.rows("from decision_log where revision = 1") == said
    restated = "select as_of, previous_decision, what_changed from decision_log where revision = 2"
    cause = f"conversions/{day(3)}.csv arrived"
    assert site.rows(restated) == [(day(3), "invalid", cause), (day(4), "invalid", cause)]
