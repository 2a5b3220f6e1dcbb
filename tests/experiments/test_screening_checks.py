"""What is said when activation or attributes cannot be trusted."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from liftline.cli import app
from liftline.experiments.stats.balance import Counts, imbalance
from tests.experiments.scenes import Scenes, day

USERS = 4000
AB = "window_days: 1\nvariants: [A, B]\n"
BANNER = f"{AB}activation: {{event: saw_banner}}"


def logs(name, activates=(0.8, 0.8), share_of_b=0.5):
    random = np.random.default_rng(0)
    is_b = random.random(USERS) < share_of_b
    clicks = pd.DataFrame(
        {
            "timestamp": pd.Timestamp(day(0)) + pd.to_timedelta(np.arange(USERS), "min"),
            "user_id": [f"{name}-{number}" for number in range(USERS)],
            "experiment": name,
            "variant": np.where(is_b, "B", "A"),
        }
    )
    events = clicks[["timestamp", "user_id"]]
    banners = events[random.random(USERS) < np.take(activates, is_b)].assign(event="saw_banner")
    return clicks, pd.concat([banners, events[random.random(USERS) < 0.1].assign(event="order")])


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    scenes = Scenes(tmp_path_factory.mktemp("screening"))
    settings = (scenes.root / "liftline.yaml").read_text()
    scenes.write(
        "liftline.yaml", settings.replace("sources: {", "sources: {users: {path: u.csv}, ")
    )
    scenes.add("alike", BANNER, *logs("alike"))
    scenes.add("unlike", BANNER, *logs("unlike", activates=(0.8, 0.55)))
    scenes.add("missplit", BANNER, *logs("missplit", share_of_b=0.42))
    clicks, events = logs("unlogged")
    is_lost = (events.event == "saw_banner") & (events.timestamp.dt.date == day(1))
    scenes.add("unlogged", BANNER, clicks, events[~is_lost])
    scenes.add("never", BANNER.replace("saw_banner", "saw_baner"), *logs("never"))
    for name, end in (("not_yet", ""), ("too_late", f"\nend: {day(2)}")):
        scenes.add(name, BANNER.replace("saw_banner", "signed_up") + end, logs(name)[0][:50])
    clicks, conversions = logs("upsold")
    by_company = clicks.assign(variant=np.where(clicks.index % 2, "A", "B"))
    scenes.add("by_company", AB, by_company.assign(experiment="by_company"))
    scenes.add("upsold", f"{AB}segments: [plan]", clicks, conversions)
    scenes.add("mistyped", f"{AB}where: plna = 'pro'", *logs("mistyped"))
    scenes.add("misread", f"{AB}where: plan > 5", clicks.assign(experiment="misread"))
    shouted = clicks.assign(experiment="shouted", user_id=clicks.user_id.str.upper())
    scenes.add("shouted", f"{AB}segments: [tier]", shouted)
    scenes.add("strangers", f"{AB}segments: [tier]", logs("strangers")[0][:50])
    newer = clicks.user_id.where(clicks.index < 1440, "new-" + clicks.user_id)
    scenes.add("stale", f"{AB}where: tier > 1", clicks.assign(experiment="stale", user_id=newer))
    scenes.add("fair", f"{AB}segments: [tier]", clicks.assign(experiment="fair"))
    upgrades = np.random.default_rng(1).random(USERS) < np.where(clicks.variant == "B", 0.3, 0.2)
    users = {"plan": np.where(upgrades, "pro", "free"), "tier": clicks.index % 5}
    users["company"] = clicks.index % 40
    scenes.write("u.csv", clicks[["user_id"]].assign(**users))
    scenes.problems = scenes.run(day(4)).problems
    return scenes


@pytest.mark.parametrize(
    ("name", "check", "status", "words"),
    [
        ("alike", "activation", "pass", "of 4,000 users activated"),
        ("alike", "sample_ratio", "pass", "4,000 users"),
        ("unlike", "activation", "fail", "had 'saw_banner' in B"),
        ("unlike", "sample_ratio", "pass", "4,000 users"),
        ("missplit", "activation", "pass", "alike"),
        ("missplit", "sample_ratio", "fail", "not split as declared"),
        ("unlogged", "activation", "warn", f"Nobody had 'saw_banner' on {day(1)}"),
        ("never", "activation", "fail", "The nearest event in the log is 'saw_banner'"),
        ("not_yet", "activation", "warn", "No user has had a conversion 'signed_up'"),
        ("too_late", "activation", "fail", "No user has had a conversion 'signed_up'"),
        ("by_company", "unit", "fail", "`unit: company` to the experiment's file, and that column"),
        ("upsold", "attributes", "warn", "give sources.users a `timestamp`"),
        ("fair", "attributes", "pass", "4,000 of 4,000 users had a row"),
        ("shouted", "attributes", "warn", "ids differ from the clicks' in case"),
        ("strangers", "attributes", "pass", "0 of 50 users had a row"),
        ("stale", "attributes", "warn", "0 of 2,560 users had a row in the users table, against"),
        ("misread", "attributes", "fail", "For 4,000 users, `plan` is not a number"),
    ],
)
def test_each_fault_is_told_by_its_own_check(scenes, name, check, status, words):
    [found] = scenes.last("health_checks", name, f"check_name = '{check}'").itertuples()
    assert (found.status, words in found.detail) == (status, True), found.detail
    if status == "fail":
        assert scenes.last("decisions", name).decision.tolist() == ["invalid"]


@pytest.mark.parametrize("name", ["alike", "fair"])
def test_the_event_that_activates_is_no_conversion_in_any_test(scenes, name):
    rates = scenes.last("variant_estimates", name, "metric = 'conversion'").estimate
    assert rates.tolist() == pytest.approx([0.1, 0.1], abs=0.025)


def test_an_unknown_attribute_fails_its_experiment_alone_and_check_says_so_first(scenes):
    mistake = "where: 'plna' is no column of this experiment's clicks or of the users table"
    [problem] = scenes.problems
    assert f"experiments/mistyped.yaml: {mistake}; the nearest is 'plan'" in problem.message

    checked = CliRunner().invoke(app, ["check", "--project", str(scenes.root)])
    assert checked.exit_code == 1
    assert mistake in checked.output
    assert "misread: where: `plan` is not a number in 4,000 rows of users" in checked.output


def test_an_activation_may_end_with_its_test_and_a_column_of_exclude_may_not(tmp_path):
    scenes = Scenes(tmp_path, "exclude: agent = 'bot'")
    clicks, events = logs("banner", activates=(1, 1))
    for rows in (clicks, events):
        rows["timestamp"] += (rows["timestamp"] - pd.Timestamp(day(0))) * 4
    events = events[(events.event == "order") | (events.timestamp.dt.date <= day(8))]
    clicks["agent"] = np.where(clicks.timestamp.dt.date == day(10), "", "firefox")
    scenes.add("banner", f"{BANNER}\nend: {day(8)}", clicks, events)
    scenes.run(day(10))
    failed = scenes.rows("select source, day from source_days where status = 'fail'")
    assert failed == [("clicks", day(10))]


@pytest.mark.parametrize("by_unit", [False, True])
def test_imbalance_is_standard_normal_under_random_assignment(by_unit):
    random = np.random.default_rng(2)
    stratum, unit = np.arange(400) % 2, np.arange(400)
    users = random.integers(1, 200, 400).astype(float)
    scores = []
    for _ in range(1500):
        arm = (random.random(400) < np.take([0.2, 0.5], stratum)).astype(int)
        rate = np.take([0.2, 0.6], stratum) + by_unit * random.uniform(-0.2, 0.2, 400)
        hits = random.binomial(users.astype(int), rate).astype(float)
        scores.append(imbalance(Counts(stratum, arm, unit if by_unit else None, users, hits), 2)[1])
    assert np.mean(scores) == pytest.approx(0, abs=0.1)
    assert np.std(scores) == pytest.approx(1, abs=0.07)
