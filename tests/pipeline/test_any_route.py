"""Random walks of files, settings and runs, which must end as a build from scratch does."""

import shutil
import tempfile
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from liftline.common.days import Period
from liftline.engine.forget import forget
from liftline.engine.models import building
from liftline.project.loading import load_project
from tests.pipeline.routes import computed, from_scratch
from tests.pipeline.sites import CLICKS, CONVERSIONS, day, empty_site
from tests.support import Site, assert_same_tables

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
