"""One project with a test at every stage, and the ways in which a split can change."""

import json

import pandas as pd
import pytest

from liftline.project.loading import load_project
from liftline.publish.alerts import standing_alerts
from liftline.serving import choose
from liftline.store.warehouse import open_warehouse
from tests.experiments.scenes import Scenes, day
from tests.simulators.lifecycles import ServedTest
from tests.support import assert_same_tables

LAST = day(27)
AB = "window_days: 3\nvariants: [A, B]\n"
EVEN, TIE = [0.5] * 14, (0.1, 0.1)
ROLLED_OUT = ServedTest(EVEN + [1] * 14)
RAMP = EVEN + [0.7] * 3 + [0.8] * 3 + [1] * 8


def outcome(variant, number):
    return f"outcome: {{variant: {variant}, day: {day(number)}}}\n"


SCENES = {
    "untouched": ("", ServedTest(EVEN * 2)),
    "recorded": (outcome("B", 14) + "owner: growth\ntags: checkout, q1", ROLLED_OUT),
    "recorded_late": (outcome("B", 17), ROLLED_OUT),
    "recorded_ahead": (outcome("B", 28), ServedTest(EVEN * 2)),
    "recorded_ramp": (outcome("B", 20), ServedTest(RAMP, TIE)),
    "closed": (outcome("A", 14), ServedTest(EVEN + [0] * 14)),
    "unrecorded": ("", ROLLED_OUT),
    "midday": ("", ServedTest([*EVEN, 0.65] + [0.99] * 13)),
    "ramp": ("", ServedTest(RAMP)),
    "ramp_back": ("", ServedTest([1 - share for share in RAMP], TIE)),
    "held_back": ("", ServedTest(EVEN + [0.9] * 14)),
    "taken_back": ("", ServedTest(EVEN + [1] * 7 + [0] * 7)),
    "ended": (f"end: {day(13)}", ROLLED_OUT),
    "ended_no_returns": (f"end: {day(13)}", ServedTest(EVEN + [1] * 14, returns=0)),
    "ended_on_control": (f"end: {day(13)}", ServedTest(EVEN + [0] * 14)),
    "declared": (f"splits: {{{day(14)}: {{A: 3, B: 7}}}}", ServedTest(EVEN + [0.7] * 14)),
    "broken": ("", ServedTest([0.6] * 28)),
    "broken_then_rolled_out": ("", ServedTest([0.6] * 14 + [1] * 14)),
    "stuck": ("", ServedTest(EVEN + [0.7] * 14)),
    "a_unlogged": ("", ServedTest(EVEN * 2, lost={"A": (14, 1)})),
    "b_unlogged": ("", ServedTest(EVEN * 2, lost={"B": (14, 1)})),
    "a_leaks": ("", ServedTest(EVEN * 2, lost={"A": (14, 0.4)})),
    "resumed": ("", ServedTest(EVEN + [0] * 3 + [0.5] * 11)),
}


def write(root, *names):
    site = Scenes(root)
    for name in names or SCENES:
        settings, test = SCENES[name]
        site.add_simulated(name, AB + settings, test)
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = write(tmp_path_factory.mktemp("lifecycle"))
    site.write("experiments/planned.yaml", f"start: {day(40)}\n{AB}hypothesis: Fewer fields")
    assert not site.run(LAST).problems
    return site


def test_statuses(site):
    found = dict(site.rows("select status, list(experiment) from programme group by 1"))
    assert {status: set(names) for status, names in found.items()} == {
        "planned": {"planned"},
        "running": {
            *("broken", "broken_then_rolled_out", "stuck", "resumed"),
            *("a_unlogged", "b_unlogged", "a_leaks"),
        },
        "decided": {"untouched", "recorded_ahead", "ended_on_control", "declared"},
        "shipped": {
            *("recorded", "recorded_late", "recorded_ramp", "unrecorded", "midday", "ramp"),
            *("held_back", "ended", "ended_no_returns"),
        },
        "closed": {"closed", "ramp_back", "taken_back"},
    }
    assert site.rows("select distinct decision from programme where status = 'running'") == [
        ("invalid",)
    ]


def test_the_programme_row(site):
    [row] = site.sql("from programme where experiment = 'recorded'").to_dict("records")
    [call] = site.last("decisions", "recorded").to_dict("records")
    assert (row["owner"], row["tags"], row["end"].date()) == ("growth", "checkout, q1", day(13))
    assert (
        row["days_to_decision"] == site.daily("decisions", "decision", "recorded").index("ship") + 1
    )
    assert row["gain_per_30_days"] == call["gain_per_30_days"] > 0
    assert site.rows("select gain_per_30_days from programme where experiment = 'closed'") == [
        (None,)
    ]


@pytest.mark.parametrize(
    "name",
    [
        "recorded",
        "recorded_late",
        "unrecorded",
        "midday",
        "ramp",
        "held_back",
        "taken_back",
        "closed",
    ],
)
def test_a_roll_out_keeps_the_call_and_the_figures_of_its_eve(site, name):
    assert set(site.daily("decisions", "decision", name)[13:]) == {"ship"}
    for table in ("comparisons", "variant_estimates"):
        rows = site.sql(f"from {table} where experiment = '{name}' order by all")
        eve, last = (
            rows[rows["as_of"].dt.date == d].drop(columns="as_of") for d in (day(13), LAST)
        )
        pd.testing.assert_frame_equal(eve.reset_index(drop=True), last.reset_index(drop=True))
    [users] = site.last("user_reconciliation", name).to_dict("records")
    assert (users["users_analysed"], users["outside_period"]) == (14 * 400, 14 * 400)


def test_a_ramp_that_nothing_called_for_is_invalid_only_until_it_is_complete(site):
    for name in ("ramp_back", "recorded_ramp"):
        calls = site.daily("decisions", "decision", name)
        assert calls[19] == "invalid"
        assert set(calls[20:]) == {calls[13]}


def test_a_test_that_had_ended_waits_for_its_windows_unless_its_users_return(site):
    assert site.daily("rollouts", "counted_through", "ended")[-1] == day(13)
    assert site.daily("rollouts", "counted_through", "ended_no_returns")[-1] is None


def test_only_an_unrecorded_roll_out_asks_for_anything(site):
    with open_warehouse(site.root) as db:
        alerts = standing_alerts(db)
    assert "`outcome: {variant: B, day: 2026-03-21}`" in alerts["check/ramp/rollout"].text
    assert "record the outcome" in alerts["decision/unrecorded"].text
    assert not [key for key in alerts if key.split("/")[1] in ("recorded", "closed")]


def test_an_outcome_starts_the_roll_out_check_of_a_winner(site):
    checks = dict(site.rows("select experiment, estimate from causal_checks"))
    assert checks["recorded"] == pytest.approx(0.075, abs=0.03)
    assert "closed" not in checks


def test_an_outcome_is_served_to_new_and_returning_users_from_its_day(tmp_path):
    site = write(tmp_path, "unrecorded")
    settings = (tmp_path / "experiments/unrecorded.yaml").read_text()

    def served(more, version):
        site.write("experiments/unrecorded.yaml", settings + more)
        site.run(day(13))
        document = json.loads((tmp_path / "allocations/unrecorded.json").read_text())
        return {choose(document, user, version)[0] for user in range(50)}

    assert served(outcome("B", 15), None) == {"A", "B"}
    assert served(outcome("B", 14), 1) == {"B"}
    assert served("", 2) == {"A", "B"}


def test_an_outcome_leaves_the_past_and_notes_leave_everything(tmp_path):
    site = write(tmp_path, "untouched")
    settings = (tmp_path / "experiments/untouched.yaml").read_text()
    site.run(LAST)
    before, files = site.tables(), set(tmp_path.glob(".liftline/**/*.parquet"))

    site.write("experiments/untouched.yaml", f"{settings}owner: 山田\nhypothesis: Why\ntags: [a]")
    site.run(LAST)
    assert site.rows("select owner, hypothesis, tags from programme") == [("山田", "Why", "a")]
    [written] = set(tmp_path.glob(".liftline/**/*.parquet")) - files
    assert "programme" in str(written.relative_to(tmp_path))

    site.write("experiments/untouched.yaml", settings + outcome("B", 14))
    site.run(LAST)
    for name, after in site.tables().items():
        if "as_of" in after:
            was, now = (
                rows[rows["as_of"] < pd.Timestamp(day(14))] for rows in (before[name], after)
            )
            assert now.to_csv(index=False) == was.to_csv(index=False), name
    assert site.rows("select min(as_of) from decision_log where revision > 1") == [(day(14),)]
    assert site.daily("allocations", "share", "untouched", "variant = 'B'") == EVEN + [1] * 14


def test_daily_runs_through_a_ramp_give_the_tables_of_one_run(tmp_path):
    names = ("ramp_back", "recorded_ramp")
    daily, once = write(tmp_path / "daily", *names), write(tmp_path / "once", *names)
    for number in (15, 19, 20, 22):
        daily.run(day(number))
    once.run(day(22))
    assert_same_tables(daily.tables(), once.tables())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (outcome("C", 3), "outcome: 'C' is not a declared variant"),
        (outcome("B", 0), "is not after the start"),
        ("outcome: {variant: B}", "day"),
        ("checks: {rollout: {controls: home}}", "give its day, or the experiment's outcome"),
    ],
)
def test_a_bad_outcome_is_refused(tmp_path, settings, message):
    Scenes(tmp_path).add("lp", AB + settings)
    [problem] = load_project(tmp_path).problems
    assert message in problem.message
