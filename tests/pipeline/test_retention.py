"""Files that vanish: by a retention policy, by an outage, or on purpose."""

import shutil

import pytest

from liftline.common.days import Period
from liftline.common.errors import LiftlineError, UsageError
from liftline.engine.forget import forget, keep
from liftline.engine.run import open_engine
from liftline.engine.stages.logs import LOG_FILES
from liftline.project.loading import load_project
from tests.pipeline.sites import CONVERSIONS, START, busy_site, day
from tests.support import Site, assert_same_tables


def orders(number, hours=range(24), amount=1, buyer="u"):
    """One an hour, without ids, so that nothing but retention can tell them apart."""
    return "".join(f"{day(number)} {h:02}:30,{buyer}{number}-{h},,{amount}\n" for h in hours)


class Feed(Site):
    """A conversions log, which is read but not analysed."""

    def __init__(self, root, files):
        super().__init__(root)
        self.settle("{path: 'log/*.csv'}")
        self.put(files)
        self.read()

    def settle(self, blocks, more=f"start: {START}"):
        self.write("liftline.yaml", f"{more}\nsources: {{conversions: {blocks}}}")

    def put(self, files):
        for name, rows in files.items():
            self.write(f"log/{name}.csv", CONVERSIONS + rows)

    def delete(self, *names):
        for name in names:
            (self.root / f"log/{name}.csv").unlink()

    def read(self, reprocess=None):
        """The revenue of each day, by its number."""
        with open_engine(load_project(self.root), day(9), reprocess) as engine:
            engine.run(LOG_FILES)
            self.problems, self.absent = engine.problems, engine.logs["conversions"].gaps.absent
            query = f"select day(day), sum(revenue) from ({engine.logs['conversions'].select()})"
            return dict(engine.workspace.db.execute(f"{query} group by all").fetchall())


WHOLE = {1: 24, 2: 24, 3: 24}


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path, {f"day{number}": orders(number) for number in WHOLE})


def test_expired_rows_outlast_a_backfill_an_upgrade_and_harmless_settings(feed, monkeypatch):
    feed.delete("day1")
    assert feed.read() == feed.read(Period(day(1), day(3))) == WHOLE
    monkeypatch.setattr("liftline.sources.logs.ingest.code_fingerprint", lambda *_: "next")
    assert feed.read() == WHOLE
    feed.write("more/day4.csv", CONVERSIONS + orders(4))
    (feed.root / "log").rename(feed.root / "moved")
    moved = "{path: 'moved/*.csv', max_bad_rows: 0.5, computed: {shop: '1'}}"
    feed.settle(moved)
    assert feed.read() == WHOLE
    feed.settle(f"[{{path: 'more/*.csv'}}, {moved}]", f"start: {day(2)}")
    assert feed.read() == {2: 24, 3: 24, 4: 24}


@pytest.mark.parametrize(
    ("blocks", "more", "if_kept"),
    [
        ("{path: 'log/*.csv', computed: {revenue: 'revenue::int * 2'}}", "", {1: 24, 2: 48, 3: 48}),
        ("{path: 'log/*.csv'}", "timezone: Asia/Tokyo", WHOLE),
        ("[]", "", {1: 24}),
    ],
)
def test_settings_that_kept_rows_cannot_follow_are_refused(feed, blocks, more, if_kept):
    feed.delete("day1")
    feed.read()
    feed.settle(blocks, f"start: {START}\n{more}")
    with pytest.raises(LiftlineError, match=r"refused.*1 vanished file, from log/day1\.csv"):
        feed.read()
    keep(load_project(feed.root), ["log/day1.csv"])
    assert feed.read() == if_kept


def test_only_files_that_are_gone_can_be_forgotten(feed):
    feed.delete("day1", "day2")
    for name, cause in {"log/day3.csv": "still there", "log/day7.csv": "no log file"}.items():
        with pytest.raises(UsageError, match=cause):
            forget(load_project(feed.root), ["log/day1.csv", name])
    assert feed.read() == WHOLE
    assert forget(load_project(feed.root), [str(feed.root / "log/*1.csv")]) == 1
    assert feed.read() == {2: 24, 3: 24}
    forget(load_project(feed.root), ["log/"])
    assert feed.read() == {3: 24}


def test_strays_renames_and_narrower_paths_restate(feed):
    feed.put({"a_test": orders(1, range(9), buyer="staff") + orders(2, range(20), buyer="staff")})
    assert feed.read() == {1: 33, 2: 44, 3: 24}
    feed.delete("a_test", "day1")
    feed.put({"first": orders(1)})
    assert feed.read() == WHOLE
    feed.settle("{path: 'log/day*.csv'}")
    assert feed.read() == {2: 24, 3: 24}


@pytest.mark.parametrize("order", ["at once", "old goes first", "new comes first"])
@pytest.mark.parametrize(
    ("rows", "revenue"),
    [(orders(1, amount=2), 48), (orders(1, range(1, 24), buyer="U"), 23)],
    ids=["amounts", "ids"],
)
def test_reprocessing_under_a_new_name_restates(feed, order, rows, revenue):
    steps = [lambda: feed.delete("day1"), lambda: feed.put({"day1_v2": rows})]
    for step in steps[:: -1 if order == "new comes first" else 1]:
        step()
        if order != "at once":
            feed.read()
    assert feed.read() == WHOLE | {1: revenue}


def test_reprocessing_may_drop_most_rows_and_a_late_file_drops_none(feed):
    feed.delete("day1", "day2")
    feed.put({"no_bots": orders(1, [*range(0, 24, 3), 23]), "late": orders(2, [5], buyer="late")})
    assert feed.read() == {1: 9, 2: 25, 3: 24}


def test_another_regions_history_replaces_no_kept_row(tmp_path):
    days = range(1, 5)
    feed = Feed(tmp_path, {f"jp_{day(n)}": orders(n, buyer="jp") for n in days})
    feed.delete(f"jp_{day(1)}")
    feed.read()
    feed.delete(f"jp_{day(2)}")
    feed.put({f"us_{day(n)}": orders(n, buyer="us") for n in days})
    feed.put({f"app_{day(n)}": orders(n, buyer="jp").replace(":30", ":20") for n in days})
    assert feed.read() == dict.fromkeys(days, 72)


@pytest.mark.parametrize("change", [(",u", ",hashed"), (":30:07", ":15:07")], ids=["ids", "times"])
def test_the_same_users_or_exact_times_show_reprocessing_under_any_name(tmp_path, change):
    rows = orders(1).replace(":30", ":30:07")
    feed = Feed(tmp_path, {"day1": rows, "day2": orders(2)})
    feed.delete("day1")
    feed.put({"other": rows.replace(*change)})
    assert feed.read() == {1: 24, 2: 24}


def test_hourly_files_that_expire_one_by_one_are_all_kept(tmp_path):
    hours = {f"{n}-{h:02}": orders(n, range(h, h + 6)) for n in (1, 2) for h in (0, 6, 12, 18)}
    feed = Feed(tmp_path, hours)
    for name in list(hours)[:4]:
        feed.delete(name)
        assert feed.read() == {1: 24, 2: 24}


def test_a_rolling_export_keeps_the_days_that_it_has_moved_past(tmp_path):
    def export(first, amount):
        rest = orders(first + 1, amount=amount) + orders(first + 2, range(6), amount)
        return {f"export{first}": orders(first, range(6, 24), amount) + rest}

    feed = Feed(tmp_path, export(1, amount=1))
    feed.delete("export1")
    feed.put(export(2, amount=10))
    assert feed.read() == {1: 18, 2: 6 + 180, 3: 240, 4: 60}


def window(first, last, amount=1):
    """The orders from one hour to another, counted from the first day's start."""
    return "".join(orders(1 + hour // 24, [hour % 24], amount) for hour in range(first, last))


def test_an_export_that_overwrites_itself_keeps_what_it_has_moved_past(tmp_path):
    feed = Feed(tmp_path, {"export": window(0, 48)})
    for rows, revenue in [
        (window(3, 51), {1: 24, 2: 24, 3: 3}),
        (window(24, 72, amount=2), {1: 24, 2: 48, 3: 48}),
        ("", {1: 24, 2: 48, 3: 48}),
        (window(48, 96, amount=3), {1: 24, 2: 48, 3: 72, 4: 72}),
        (orders(4, [5], buyer="late") + orders(5), {1: 24, 2: 48, 3: 72, 4: 73, 5: 24}),
    ]:
        feed.put({"export": rows})
        assert feed.read() == revenue
    forget(load_project(feed.root), ["log/export.csv"])
    assert feed.read() == {4: 1, 5: 24}


@pytest.mark.parametrize("name", ["export1", "export2"])
def test_an_export_that_moves_on_with_new_ids_keeps_what_it_has_passed(tmp_path, name):
    feed = Feed(tmp_path, {"export1": window(0, 72)})
    feed.delete("export1")
    feed.put({name: window(30, 96, amount=2).replace(",u", ",new")})
    assert feed.read() == {1: 24, 2: 6 + 36, 3: 48, 4: 48}


@pytest.mark.parametrize("name", ["export1", "export2"])
def test_an_export_that_numbers_its_rows_anew_repeats_no_kept_row(tmp_path, name):
    def export(first):
        hours = enumerate(range(first, first + 72))
        return "".join(f"{day(1 + h // 24)} {h % 24:02}:30,u{h % 24},{n},1\n" for n, h in hours)

    feed = Feed(tmp_path, {"export1": export(0)})
    feed.delete("export1")
    feed.put({name: export(24)})
    assert feed.read() == WHOLE | {4: 24}


def test_a_file_that_is_corrected_in_place_keeps_nothing(tmp_path):
    dated = str(day(6))
    feed = Feed(tmp_path, {"tested": window(0, 24), "shifted": window(48, 72), dated: orders(5)})
    shifted = "".join(orders(3 + (h + 9) // 24, [(h + 9) % 24], buyer="U") for h in range(24))
    feed.put({"tested": window(1, 48), "shifted": shifted, dated: orders(6)})
    assert feed.read() == {1: 23, 2: 24, 3: 15, 4: 9, 6: 24}
    feed.put({"tested": window(0, 120).replace(",u", ",new")})
    assert feed.read() == {1: 24, 2: 24, 3: 39, 4: 33, 5: 24, 6: 24}


def test_a_region_may_expire_sooner_and_its_unmounted_folder_is_an_error(tmp_path):
    regions = {f"{r}/{day(n)}": orders(n, buyer=r) for r in ("eu", "us") for n in range(1, 6)}
    feed = Feed(tmp_path, regions | {"trial/test": window(0, 72)})
    feed.settle("{path: log}")
    feed.read()
    shutil.rmtree(tmp_path / "log/trial")
    feed.read()
    feed.delete(f"us/{day(1)}")
    whole = dict.fromkeys(range(1, 6), 48)
    assert (feed.read(), feed.problems) == (whole, [])
    feed.put({f"eu/{day(1)}": orders(1, amount=2, buyer="eu")})
    shutil.rmtree(tmp_path / "log/us")
    for _ in range(2):
        assert feed.read() == whole | {1: 72}
        assert [problem.name for problem in feed.problems] == ["log/us"]
    keep(load_project(feed.root), ["log/us"])
    assert (feed.read(), feed.problems) == (whole | {1: 72}, [])


def test_the_first_days_second_file_is_a_stray_where_other_days_have_one(tmp_path):
    files = {str(day(number)): orders(number) for number in WHOLE}
    feed = Feed(tmp_path, files | {f"{day(1)}-2": orders(1, range(5), buyer="staff")})
    feed.delete(f"{day(1)}-2")
    assert feed.read() == WHOLE


def test_log_rotation_keeps_the_oldest_file(tmp_path):
    feed = Feed(tmp_path, {"now": orders(2), "now.1": orders(1)})
    feed.put({"now": orders(3), "now.1": orders(2)})
    assert feed.read() == feed.read() == WHOLE


def test_an_expired_file_with_no_rows_leaves_no_gap(tmp_path):
    feed = Feed(tmp_path, {day(1): "", day(2): orders(2), day(3): ""})
    feed.settle("{path: 'log/{date}.csv'}")
    feed.read()
    feed.delete(day(1))
    feed.read()
    assert feed.absent[0] == day(4)


def test_a_folder_that_was_emptied_is_an_error_until_it_is_accepted(feed):
    feed.delete("day1", "day2", "day3")
    assert feed.read() == WHOLE
    assert "all its files have vanished" in feed.problems[0].message
    keep(load_project(feed.root), ["log"])
    assert (feed.read(), feed.problems) == (WHOLE, [])


def test_retention_and_an_outage_change_no_result_until_files_are_forgotten(tmp_path):
    site = busy_site(tmp_path)
    site.run(day(5))
    before, said = site.tables(), site.rows("from decision_log")
    for number in (1, 2, 3):
        for kind in ("clicks", "conversions"):
            (site.root / f"{kind}/{day(number)}.csv").unlink()
    assert site.run(day(5)).problems == ()
    assert site.rows("select count(*) from ingest_log where gone") == [(6,)]
    assert_same_tables(site.tables() | {"ingest_log": before["ingest_log"]}, before)

    shutil.move(site.root / "conversions", site.root / "elsewhere")
    [problem] = site.run(day(6)).problems
    assert "conversions/{date}.csv: cannot be listed: there is no such folder" in problem.message
    assert site.rows("from decision_log") == said
    assert site.tables()["decisions"].equals(before["decisions"])

    shutil.move(site.root / "elsewhere", site.root / "conversions")
    assert forget(load_project(site.root), [f"conversions/{day(2)}.csv"]) == 1
    assert site.run(day(6)).problems == ()
    causes = site.rows("select distinct what_changed from decision_log where revision > 1")
    assert causes == [(f"conversions/{day(2)}.csv was forgotten",)]


def test_a_vanished_split_or_study_file_fails_its_subject_and_keeps_its_results(tmp_path):
    site = busy_site(tmp_path, days=2, experiment="traffic: {served: served.csv}")
    site.write("served.csv", f"date,variant,share\n{START},A,1\n{START},B,1\n")
    site.write("sales.csv", "y\n" + "".join(f"{100 + n * 7 % 11}\n" for n in range(40)))
    site.write("studies/sale.yaml", "{kind: series, path: sales.csv, outcome: y, start: 35}")
    assert site.run(day(2)).problems == ()
    before = site.tables()
    for name in ("served.csv", "sales.csv"):
        (site.root / name).unlink()
    assert sorted(problem.name for problem in site.run(day(2)).problems) == ["lp", "sale"]
    assert_same_tables(site.tables() | {"problems": before["problems"]}, before)
