"""What a released Liftline stored must open, whole, in this one."""

import json
import tarfile
from types import SimpleNamespace
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from liftline.common.days import Period
from liftline.engine.models.model import built_in_models
from liftline.engine.run import open_engine
from liftline.project.loading import load_project
from liftline.store.store import Store
from tests.pipeline.sites import day
from tests.store.write_released_store import ARCHIVE, ERASED, ERASED_DEVICE, LAST_DAY, REFUSED
from tests.support import Site

DECISION_LOG = """
    select experiment, as_of, revision, epoch_us(logged_at), decision, variant, reason,
        provisional, previous_decision, what_changed
    from decision_log order by all
"""
COUNTS = "select source, file, rows_read, rows_kept, rows_filtered from ingest_log order by all"
ESTIMATES = """
    select as_of, metric, variant, users, round(observed, 9) from variant_estimates order by all
"""


def snapshot(site):
    return SimpleNamespace(
        decision_log=site.rows(DECISION_LOG),
        counts=site.rows(COUNTS),
        estimates=site.rows(ESTIMATES),
        users=site.rows("from users"),
        splits=json.loads((site.root / "allocations/lp.json").read_text())["splits"],
    )


class Killed(BaseException):
    pass


def kill_again_and_again(site):
    """Each run dies with files written for a commit that it never makes.

    The last has committed its results and its decisions, but not replaced the warehouse.
    """
    commit, manifest = Store.commit, site.root / ".liftline/manifest.json"
    for commits in (0, 1, 5, 5, 5, 5, 5):
        states = {manifest.read_text()}

        def commit_or_die(store, states=states, commits=commits):
            states.add(store.manifest.model_dump_json())
            if len(states) > commits + 1:
                raise Killed
            commit(store)

        with patch.object(Store, "commit", commit_or_die), pytest.raises(Killed):
            site.run(LAST_DAY)
        yield snapshot(site)

    def die_before_the_swap(store):
        commit(store)
        if store.manifest.published.through == LAST_DAY:
            raise Killed

    with patch.object(Store, "commit", die_before_the_swap), pytest.raises(Killed):
        site.run(LAST_DAY)
    yield snapshot(site)


def released_site(root):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(root, filter="data")
    return Site(root)


@pytest.fixture(scope="module", params=["run", "backfill", "killed"])
def upgraded(request, tmp_path_factory):
    site = released_site(tmp_path_factory.mktemp("released"))
    before = snapshot(site)
    if request.param == "killed":
        assert all(shown == before for shown in kill_again_and_again(site))
    reprocess = Period(day(1), LAST_DAY) if request.param == "backfill" else None
    with open_engine(load_project(site.root), LAST_DAY, reprocess) as engine:
        engine.run()
    return SimpleNamespace(site=site, before=before, after=snapshot(site))


def test_the_decision_log_keeps_its_restatements(upgraded):
    assert any(revision > 1 for _, _, revision, *_ in upgraded.before.decision_log)
    assert set(upgraded.before.decision_log) <= set(upgraded.after.decision_log)


def test_a_refused_file_keeps_its_last_good_version(upgraded):
    assert upgraded.site.rows("select name from problems") == [(REFUSED,)]
    [kept] = [kept for _, file, _, kept, _ in upgraded.before.counts if file == REFUSED]
    assert kept > 0
    assert upgraded.site.rows(f"select count(*) from clicks where day = '{day(2)}'") == [(kept,)]


def test_an_erased_user_stays_erased_though_the_files_still_hold_them(upgraded):
    assert ERASED in (upgraded.site.root / "logins.csv").read_text()
    for log in ("clicks", "conversions", "identities"):
        theirs = f"from {log} where user_id in {[ERASED, ERASED_DEVICE]}"
        assert upgraded.site.rows(theirs) == []


def test_no_rows_stay_of_a_model_that_is_no_longer_stored(upgraded):
    views = {name for name, m in built_in_models().items() if m.declared.materialized == "view"}
    assert "attributed_conversions" in views
    assert views.isdisjoint(path.name for path in (upgraded.site.root / ".liftline/data").iterdir())


def test_every_allocation_version_stays(upgraded):
    before, after = upgraded.before.splits, upgraded.after.splits
    assert len(before) >= 3
    assert after[: len(before)] == before


def test_every_row_and_user_is_still_counted(upgraded):
    before, after = upgraded.before, upgraded.after
    assert (after.counts, after.estimates, after.users) == (
        before.counts,
        before.estimates,
        before.users,
    )


def test_the_ids_of_a_vanished_file_are_spelt_as_a_new_reading_would(tmp_path):
    site, name = released_site(tmp_path), f"conversions/{day(3)}.csv"
    state = Store(site.root).manifest.sources["conversions"]
    stored = site.root / ".liftline/data" / state.logs[state.files[name].log].file
    table = pq.read_table(stored)
    rows = table.to_pylist()
    written = [("1008.0", None, "1.0"), ("null", "phone", "2"), ("undefined", None, "3")]
    for row, ids in zip(rows, written, strict=False):
        row.update(zip(("user_id", "anonymous_id", "conversion_id"), ids, strict=True))
    pq.write_table(pa.Table.from_pylist(rows, table.schema), stored)
    (site.root / name).unlink()
    site.run(LAST_DAY)

    found = "select conversion_id, user_id from conversions where conversion_id < '9' order by all"
    assert site.rows(found) == [("1", "1008"), ("2", "phone")]
    counts = site.rows(f"select rows_kept, rows_filtered from ingest_log where file = '{name}'")
    assert counts == [(len(rows) - 1, 1)]
