from dataclasses import astuple, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from liftline.causal_checks import rollout, segment_sums
from liftline.causal_checks.outcomes import Trial
from liftline.causal_checks.stats.groups import Groups
from liftline.demo.simulators.rollouts import RolloutWorld
from liftline.engine.results import running_sums
from liftline.engine.results.observations import ObservationLoader
from liftline.experiments.roles import reported_metrics
from liftline.experiments.settings import Experiment
from liftline.studies.stats.units import Units, contrast
from tests.support import Site

START = date(2026, 3, 1)
WORLD = RolloutWorld(
    test_days=21, rollout_days=15, users_a_day=600, rate=0.2, gain=0.1, tablet_gain=0.1
)
BOTH = "segments: [device, source]\nchecks: {harmed_segments: true, rollout: 2026-03-22}"


def checks(root, logs, settings=BOTH, days=35, project=""):
    site = Site(root)
    site.write("clicks.parquet", logs[0])
    site.write("sales.parquet", logs[1])
    sources = "{clicks: {path: clicks.parquet}, conversions: {path: sales.parquet}}"
    site.write("liftline.yaml", f"start: {START}\nsources: {sources}\n{project}")
    variants = "" if "variants" in settings else "variants: [A, B]"
    site.write(
        "experiments/lp.yaml",
        f"start: {START}\nend: 2026-03-21\nwindow_days: 1\n{variants}\n{settings}",
    )
    assert site.run(START + timedelta(days)).problems == ()
    return site.sql("from causal_checks").set_index("check_name")


def logs_of(**changes):
    return replace(WORLD, **changes).logs(0, START, "lp")


def test_a_winner_that_helps_everyone_and_lasts_passes(tmp_path):
    found = checks(tmp_path, logs_of())

    assert found.status.to_dict() == {"gain_held": "pass", "harmed_segments": "pass"}
    assert found.ci_low["gain_held"] < 0.1 < found.ci_high["gain_held"]
    [(control,), (winner,)] = Site(tmp_path).rows(
        "select avg(value) from user_metrics where metric = 'conversion' and is_matured "
        "group by variant order by variant"
    )
    assert found.tested["gain_held"] == pytest.approx(winner - control)


def test_those_whom_the_test_left_out_do_not_dilute_the_gain_that_held(tmp_path):
    clicks, sales = logs_of()
    idle = [clicks.assign(user_id=kind + clicks.user_id.astype(str), kind=kind) for kind in "xy"]
    clicks = pd.concat([clicks.assign(kind="buyer"), *idle]).astype({"user_id": str})
    settings = "where: kind <> 'y'\nchecks: {rollout: 2026-03-22}"

    found = checks(tmp_path, (clicks, sales), settings, project="exclude: kind = 'x'")

    assert found.status["gain_held"] == "pass"
    assert found.ci_low["gain_held"] < 0.1 < found.ci_high["gain_held"]


def test_a_variant_added_later_is_held_against_the_control_of_its_own_days():
    added = {"added": {START + timedelta(1): "B"}}
    experiment = Experiment(start=START, variants=["A", "B"], traffic=added)
    # Everyone converts on a sale's day, before B is served, and every other user on the next.
    cohorts = pd.DataFrame(
        {"variant": list("AAB"), "day": [0, 1, 1], "users": [4, 2, 2], "total": [4, 1, 1]}
    )
    cohorts["squares"] = cohorts["total"]

    trial = Trial(experiment, reported_metrics(experiment, {})[0], "B", cohorts, last_day=40)

    assert trial.gain.value == 0


@pytest.mark.parametrize("wider", ["treated", "controls"])
def test_the_moments_of_groups_give_the_contrast_of_their_users(wider):
    rng = np.random.default_rng(0)
    users = pd.DataFrame(rng.integers(0, [2, 12, 3], (100, 3)), columns=["side", "day", "device"])
    users["treated"] = users.side == 1
    users["y"] = rng.exponential(1 + 5 * (users.treated == (wider == "treated"))) + users.day
    by_group = users.groupby(["treated", "day", "device"]).y
    sums = by_group.agg(["size", "mean"]).assign(scatter=by_group.var(ddof=0) * by_group.size())
    treated, day, device, *moments = (c.to_numpy() for _, c in sums.reset_index().items())

    found = Groups(treated, day, *moments).contrast(device > 0)

    y, side, days = (users[name].to_numpy() for name in ("y", "treated", "day"))
    units = Units(y, side, np.empty((100, 0)), days, np.arange(100)).take(users.device.values > 0)
    assert astuple(found) == pytest.approx(astuple(contrast(units, units.outcome)))


def test_a_large_experiment_is_checked_from_sums_batches_and_samples(tmp_path, monkeypatch):
    for module, name, bound in (
        (running_sums, "_LARGE", 1),
        (segment_sums, "_EVENTS_AT_ONCE", 500),
        (segment_sums, "_MAX_DRAWN", 2000),
        (rollout, "_MAX_PEOPLE", 8000),
    ):
        monkeypatch.setattr(module, name, bound)
    load, loaded = ObservationLoader.load, []

    def counting(*arguments, **options):
        found = load(*arguments, **options)
        loaded.append(found.events.user.nunique())
        return found

    monkeypatch.setattr(ObservationLoader, "load", counting)
    clicks, sales = logs_of()

    found = checks(tmp_path, (clicks, sales))

    share = 8000 / clicks.user_id.nunique()
    assert max(loaded) < share * sales.user_id.nunique() < 0.5 * sales.user_id.nunique()
    assert found.ci_low["gain_held"] < 0.1 < found.ci_high["gain_held"]
    users = Site(tmp_path).sql("from user_metrics where metric = 'conversion' and is_matured")
    users = users.merge(clicks[["user_id", "device"]].astype(str).drop_duplicates())
    means = users.pivot_table("value", "device", "variant")
    devices = Site(tmp_path).sql("from check_segments where segment = 'device'").set_index("level")
    assert devices.estimate.to_dict() == pytest.approx((means.B - means.A).to_dict())
    assert devices.users.to_dict() == users.device.value_counts().to_dict()
    assert devices.predicted.to_numpy() == pytest.approx(0.1, abs=0.04)


def test_a_harmed_segment_and_a_gain_that_vanished_fail(tmp_path):
    found = checks(tmp_path, logs_of(tablet_gain=-0.1, kept=0))

    assert found.status.to_dict() == {"gain_held": "fail", "harmed_segments": "fail"}
    assert "B harms conversion where device is tablet" in found.detail["harmed_segments"]
    assert Site(tmp_path).rows("select level, predicted from check_segments where harmed") == [
        ("tablet", pytest.approx(-0.1, abs=0.04))
    ]


def test_harm_that_only_a_pair_of_attributes_shows_is_found(tmp_path):
    clicks, sales = logs_of()
    broken = clicks.query("variant == 'B' and device == 'desktop' and source == 'social'")

    found = checks(tmp_path, (clicks, sales[~sales.user_id.isin(broken.user_id)]))

    assert "where device is desktop and source is social" in found.detail["harmed_segments"]


def test_a_control_page_tells_a_site_wide_slump_from_a_lost_gain(tmp_path):
    pages = logs_of(), replace(WORLD, gain=0, tablet_gain=0).logs(1, START, "other")
    clicks, sales = (pd.concat(logs, ignore_index=True) for logs in zip(*pages, strict=True))
    day = (sales.timestamp - pd.Timestamp(START)).dt.days
    is_slump = (day >= 21) | day.isin([2, 3, 8, 12, 13, 17])
    logs = clicks, sales[~is_slump | (sales.index % 2 == 0)]

    alone = checks(tmp_path, logs, "checks: {rollout: 2026-03-22}")
    helped = checks(tmp_path, logs, "checks: {rollout: {day: 2026-03-22, controls: other}}")

    assert alone.status["gain_held"] == "fail"
    assert helped.ci_low["gain_held"] < 0.05 < helped.ci_high["gain_held"]


def test_profit_counts_each_variants_cost(tmp_path):
    costs = (
        "variants: {A: {cost_per_user: 1}, B: {cost_per_user: 5}}\nchecks: {rollout: 2026-03-22}"
    )

    found = checks(tmp_path, logs_of(), costs).loc["gain_held"]

    assert (found.metric, found.status) == ("profit", "pass")
    assert found.ci_low < 0.1 * 100 - 4 < found.ci_high
    assert found.tested == pytest.approx(0.1 * 100 - 4, abs=2)


@pytest.mark.parametrize(
    ("settings", "days", "check", "cause"),
    [
        ("checks: {harmed_segments: true}", 5, "harmed_segments", "Name the attributes"),
        (BOTH, 0, "harmed_segments", "No segment has 30 matured users"),
        (BOTH, 10, "gain_held", "mature on 2026-03-23"),
        ("checks: {rollout: 2026-04-10}", 45, "gain_held", "No new user has clicked"),
    ],
)
def test_a_check_that_cannot_be_made_warns(tmp_path, settings, days, check, cause):
    found = checks(tmp_path, logs_of(users_a_day=100), settings, days)

    assert found.status[check] == "warn"
    assert cause in found.detail[check]
