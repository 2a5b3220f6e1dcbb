import json
import shutil
from collections import Counter

import pytest

from liftline.common.sql import connect
from liftline.project.loading import load_project
from liftline.publish.allocations import write_allocations
from liftline.serving import choose
from tests.simulators.factorial_site import counted_users, on, run_site

USERS = [f"user-{number}" for number in range(4000)]
SPLITS = {on(2): {"A": 1, "B": 3}}


def write(site):
    with connect(site.root / "warehouse.duckdb", read_only=True) as db:
        write_allocations(db, load_project(site.root))


def published(site):
    write(site)
    return json.loads((site.root / "allocations/lp.json").read_text())


@pytest.fixture
def site(tmp_path):
    return run_site(tmp_path, counted_users({"A": (1, 5)}), variants=["A", "B"], splits=SPLITS)


def test_returning_users_keep_their_variant_while_new_ones_follow_the_new_shares(site):
    before = published(site)
    first_visits = {user: choose(before, user) for user in USERS}
    site.run(on(1))
    after = published(site)
    assert all(choose(after, user, seen[1]) == seen for user, seen in first_visits.items())
    moves = Counter(first_visits[user][0] + choose(after, user)[0] for user in USERS)
    assert {move: n / len(USERS) for move, n in moves.items()} == pytest.approx(
        {"AA": 0.25, "AB": 0.25, "BB": 0.5}, abs=0.025
    )
    site.run(on(5))
    assert published(site) == after


@pytest.fixture
def two_versions(site):
    published(site)
    site.run(on(1))
    document = published(site)
    assert document["version"] == 2
    return document


def test_a_cookie_gives_its_version_as_text(two_versions):
    for user in USERS[:50]:
        for cookie in ("1", " 1", b"1"):
            assert choose(two_versions, user, cookie) == choose(two_versions, user, 1)
        for junk in ("", "undefined", "99"):
            assert choose(two_versions, user, junk) == choose(two_versions, user)
    assert choose(two_versions, 7) == choose(two_versions, "7")


def test_no_version_is_lost_while_the_settings_are_broken_or_absent(site, two_versions):
    settings = site.root / "experiments/lp.yaml"
    text = settings.read_text()
    for change in (lambda: settings.write_text("start: never"), settings.unlink):
        change()
        site.run(on(1))
        assert published(site) == two_versions
    settings.write_text(text)
    site.run(on(1))
    assert published(site) == two_versions


def test_a_file_that_is_damaged_rolled_back_or_deleted_is_restored(site, two_versions):
    older = two_versions | {"version": 1, "splits": two_versions["splits"][:1]}
    for content in ('{"format": ', json.dumps(older)):
        site.write("allocations/lp.json", content)
        assert published(site) == two_versions
    for folder in ("allocations", ".liftline/allocations"):
        shutil.rmtree(site.root / folder)
        assert published(site) == two_versions


def test_an_even_split_over_too_many_patterns_to_list_is_drawn_level_by_level(tmp_path):
    factors = {name: list("0123456") for name in "abcde"}
    traffic = {"forbidden": [{"a": "1", "b": "1"}], "added": {on(9): "c/6"}}
    users = counted_users({"0/0/0/0/0": (0, 1)})
    site = run_site(tmp_path, users, factors=factors, traffic=traffic)
    assert site.rows("select variant, share from allocations") == [("*/*/*/*/*", 1)]
    document = published(site)
    served = [choose(document, user)[0].split("/") for user in USERS[:1000]]
    assert len({(a, b) for a, b, *_ in served} - {("1", "1")}) == 48
    assert not any(pattern[:2] == ["1", "1"] or pattern[2] == "6" for pattern in served)
