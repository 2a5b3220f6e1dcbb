import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from liftline.common.days import Period
from liftline.engine.forget import forget
from liftline.engine.models import building
from liftline.engine.run import open_engine
from liftline.project.loading import load_project
from liftline.store.store import Store
from tests.pipeline.sites import CLICKS, CONVERSIONS, busy_site, daily_logs, day, empty_site
from tests.support import Site, assert_same_tables


def from_scratch(site, last_day):
    with tempfile.TemporaryDirectory() as folder:
        written = shutil.ignore_patterns(".liftline", "warehouse.duckdb", "reports")
        copy = Site(shutil.copytree(site.root, Path(folder, "site"), ignore=written))
        copy.run(last_day)
        return copy.tables()


def computed(site, last_day, reprocess=None):
    with open_engine(load_project(site.root), last_day, reprocess) as engine:
        engine.run()
        return engine.models.computed


def stored_files(site):
    return sorted((site.root / ".liftline/data").rglob("*.parquet"))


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


_TIMES = st.builds("2026-03-0{} {:02}:00".format, st.integers(1, 5), st.sampled_from([3, 15]))
_USERS = st.sampled_from("uvwxyz")
_IDS = st.sampled_from(["", "", "1", "2", "3", "4"])
_LOGINS = st.just("") | _USERS
_ROWS = {
    "clicks": st.tuples(_TIMES, _USERS, st.just("lp"), st.sampled_from("AABBC"), _IDS, _LOGINS),
    "conversions": st.tuples(_TIMES, _USERS, _IDS, st.sampled_from(["5", "-2", "40"]), _LOGINS),
}
_HEADERS = {
    "clicks": CLICKS.replace("\n", ",click_id,anonymous_id\n"),
    "conversions": CONVERSIONS.replace("\n", ",anonymous_id\n"),
}
_KINDS, _NAMES = st.sampled_from(list(_ROWS)), st.sampled_from("abc")


class AnyRoute(RuleBasedStateMachine):
    """Files come, change, move, expire and go between runs, and folders are unmounted.

    Their rows are late by any number of days, and link any id to any other.
    The end is as if built from scratch from the files, the expired ones included.
    """

    def __init__(self):
        super().__init__()
        self.site = empty_site(tempfile.mkdtemp())
        self.write_the_daily_files()
        self.has_run = False

    def write_the_daily_files(self):
        """Each holds most of its day, whatever else is written."""
        for number in range(1, 6):
            visits = [f"{day(number)} 09:{n // 2:02},day{number}-{n}" for n in range(70)]
            clicks = (f"{visit},lp,{'AB'[n % 2]},,\n" for n, visit in enumerate(visits))
            rows = {"clicks": clicks, "conversions": (f"{visit},,7,\n" for visit in visits)}
            for kind, lines in rows.items():
                self.site.write(f"{kind}/day{number}.csv", _HEADERS[kind] + "".join(lines))

    def run_at_least_once(self):
        if not self.has_run:
            self.run(2, is_backfill=False)

    def forget_the_deleted(self):
        """One that shared its days with expired files may have been kept with them."""
        deleted = self.site.rows(
            "select file from ingest_log where gone and file not like '%day_.csv'"
        )
        forget(load_project(self.site.root), [name for (name,) in deleted])

    @rule(kind=_KINDS, last=st.integers(1, 4))
    def expire(self, kind, last):
        self.run_at_least_once()
        for number in range(1, last + 1):
            (self.site.root / kind / f"day{number}.csv").unlink(missing_ok=True)

    @rule(kind=_KINDS, leaves_a_mount_point=st.booleans(), number=st.integers(1, 5))
    def run_while_unmounted(self, kind, leaves_a_mount_point, number):
        self.run_at_least_once()
        folder, said = self.site.root / kind, self.site.rows("from decision_log")
        away = folder.rename(self.site.root / "away")
        if leaves_a_mount_point:
            folder.mkdir()
        assert [problem.kind for problem in self.site.run(day(number)).problems] == [kind]
        assert self.site.rows("from decision_log") == said
        away.replace(folder)

    @rule(data=st.data(), name=_NAMES)
    def write(self, data, name):
        for kind, row in _ROWS.items():
            rows = data.draw(st.lists(row, min_size=3, max_size=10))
            lines = "".join(",".join(row) + "\n" for row in rows)
            self.site.write(f"{kind}/{name}.csv", _HEADERS[kind] + lines)

    @rule(kind=_KINDS, name=_NAMES)
    def delete(self, kind, name):
        (self.site.root / kind / f"{name}.csv").unlink(missing_ok=True)

    @rule(kind=_KINDS, old=_NAMES, new=_NAMES, move=st.sampled_from([shutil.move, shutil.copy]))
    def rename_or_copy(self, kind, old, new, move):
        folder = self.site.root / kind
        if old != new and (folder / f"{old}.csv").exists():
            move(folder / f"{old}.csv", folder / f"{new}.csv")

    @rule(setting=st.sampled_from(["", f"end: {day(3)}", f"splits: {{{day(3)}: {{A: 1, B: 4}}}}"]))
    def change_a_setting(self, setting):
        empty_site(self.site.root, experiment=setting)

    @rule(number=st.integers(1, 5), is_backfill=st.booleans())
    def run(self, number, is_backfill):
        computed(self.site, day(number), Period(day(number), day(number)) if is_backfill else None)
        self.has_run = True

    def teardown(self):
        self.site.run(day(5))
        self.forget_the_deleted()
        assert self.site.run(day(5)).problems == ()
        tables = self.site.tables()
        tables["ingest_log"]["gone"] = False
        self.write_the_daily_files()
        assert_same_tables(tables, from_scratch(self.site, day(5)))
        shutil.rmtree(self.site.root)


@pytest.fixture(scope="class")
def _always_patched():
    """Logs this small change so much at once that most models would be built afresh."""
    with patch.object(building, "_MOST_CHANGED", 100):
        yield


TestAnyRoute = pytest.mark.usefixtures("_always_patched")(AnyRoute.TestCase)
TestAnyRoute.settings = settings(
    max_examples=10, stateful_step_count=20, deadline=None, derandomize=True, database=None
)


_PEOPLE = [f"user-{number}" for number in range(6)]
_PLANS = st.dictionaries(
    st.tuples(
        st.sampled_from(_PEOPLE), st.sampled_from(["", "2026-03-02 08:00", "2026-03-04 08:00"])
    ),
    st.sampled_from(["free", "pro", "staff", ""]),
    min_size=2,
    max_size=8,
)


class AnyRouteOfUsers(RuleBasedStateMachine):
    """A users table is overwritten and exported by day, and visitors log in, between runs."""

    def __init__(self):
        super().__init__()
        self.site = Site(tempfile.mkdtemp())
        self.change_a_setting("")
        self.site.write("logins.csv", "timestamp,user_id,anonymous_id\n")
        self.site.write("users/all.csv", "user_id,timestamp,plan\nuser-0,,staff\n")
        ids = [*_PEOPLE, "device-1", "device-2", *(f"other-{number}" for number in range(200))]
        visits = [(f"{day(1 + n % 5)} 09:{n % 60:02}", id_) for n, id_ in enumerate(ids)]
        clicks = (f"{time},{id_},lp,{'AB'[n % 2]}\n" for n, (time, id_) in enumerate(visits))
        events = (f"{time},{id_},{name}\n" for time, id_ in visits for name in ("seen", "order"))
        self.site.write("clicks/all.csv", CLICKS + "".join(clicks))
        self.site.write("conversions/all.csv", "timestamp,user_id,event\n" + "".join(events))
        self.site.run(day(3))

    @rule(plans=_PLANS, number=st.integers(3, 5))
    def overwrite_the_table(self, plans, number):
        lines = "".join(f"{user},{time},{plan}\n" for (user, time), plan in plans.items())
        self.site.write("users/all.csv", f"user_id,timestamp,plan\n{lines}")
        self.site.run(day(number))

    @rule(plans=_PLANS, number=st.integers(1, 5))
    def export_the_table(self, plans, number):
        rows = {user: f"{user},{plan}\n" for (user, _), plan in plans.items()}
        self.site.write(f"users/{day(number)}.csv", "user_id,plan\n" + "".join(rows.values()))
        self.site.run(day(number))

    @rule(time=_TIMES, user=st.sampled_from(_PEOPLE), device=st.integers(1, 2))
    def log_in(self, time, user, device):
        with (self.site.root / "logins.csv").open("a") as logins:
            logins.write(f"{time},{user},device-{device}\n")

    @rule(setting=st.sampled_from(["", "where: plan = 'pro'", "activation: {event: seen}"]))
    def change_a_setting(self, setting):
        project = "exclude: plan = 'staff'\nmetrics: {conversion: {event: order}}"
        empty_site(self.site.root, settings=project, experiment=f"segments: [plan]\n{setting}")
        with (self.site.root / "liftline.yaml").open("a") as file:
            file.write("  users: {path: 'users/*.csv'}\n  identities: {path: logins.csv}\n")

    def teardown(self):
        assert self.site.run(day(5)).problems == ()
        assert_same_tables(self.site.tables(), from_scratch(self.site, day(5)))
        shutil.rmtree(self.site.root)


TestAnyRouteOfUsers = pytest.mark.usefixtures("_always_patched")(AnyRouteOfUsers.TestCase)
TestAnyRouteOfUsers.settings = settings(
    TestAnyRoute.settings, max_examples=3, stateful_step_count=6
)
