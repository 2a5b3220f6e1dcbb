"""What an outcome does, recorded or not, and what must not be taken for one."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from liftline.cli import app
from liftline.project.loading import load_project
from liftline.publish.alerts import standing_alerts
from liftline.serving import choose
from liftline.store.warehouse import open_warehouse
from tests.experiments.scenes import Scenes, day
from tests.programme.stages import AB, EVEN, LAST, outcome, write
from tests.report.reading import text_of


def test_statuses(site):
    found = dict(site.rows("select status, list(experiment) from programme group by 1"))
    assert {status: set(names) for status, names in found.items()} == {
        "planned": {"planned"},
        "running": {
            *("broken", "broken_then_rolled_out", "stuck", "resumed"),
            *("a_unlogged", "b_unlogged", "a_leaks"),
        },
        "decided": {"untouched", "recorded_ahead", "ended_on_control", "declared", "holdout"},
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


def test_todays_decisions_lack_the_tests_with_an_outcome(site):
    shown = CliRunner().invoke(app, ["show", "--format", "json", "--project", str(site.root)])
    exported = pd.read_csv(site.root / "reports/decisions.csv")["experiment"]
    for names in ({row["subject"] for row in json.loads(shown.stdout)}, set(exported)):
        assert names & {"recorded", "closed", "unrecorded"} == {"unrecorded"}


def test_an_outcome_starts_the_roll_out_check_of_a_winner(site):
    checks = dict(site.rows("select experiment, estimate from causal_checks"))
    assert checks["recorded"] == pytest.approx(0.075, abs=0.03)
    assert "closed" not in checks
    # The users of the last three days could meet the winner within their window.
    series = site.sql("from rollout_series where experiment = 'recorded' and actual is not null")
    assert set(series["day"].dt.date) & set(map(day, range(10, 15))) == {day(10), day(14)}
    page = text_of(site.root / "reports/experiment-recorded_ahead.html")
    assert "Everyone is to get B from 29 Mar 2026" in page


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


def test_a_planned_test_can_be_served_on_its_first_day(site):
    document = json.loads((site.root / "allocations/planned.json").read_text())
    assert document["splits"] == [
        {"version": 1, "from": str(day(40)), "shares": {"A": 0.5, "B": 0.5}}
    ]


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
