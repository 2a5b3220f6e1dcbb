"""Where each experiment stands: planned, running, decided, and then shipped or closed."""

from datetime import date, timedelta
from typing import Any

import pyarrow as pa

from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments.rollouts.rollout import Rollout, read_rollouts
from liftline.experiments.settings import Experiment
from liftline.experiments.tables import DECISIONS, ROLLOUTS
from liftline.programme.tables import PROGRAMME

Row = dict[str, Any]


def describe(experiment: Experiment, inputs: Inputs) -> Results:
    today = inputs.days[-1]
    latest = pa.Table.from_pandas(inputs.result(DECISIONS).tail(1)).to_pylist()
    call, rollout = latest[0] if latest else {}, read_rollouts(inputs).get(today)
    done = rollout if rollout and rollout.complete_on else None
    status = _status(experiment, today, call, done)
    eve = done.began_on - timedelta(1) if done else None
    decided_on = call.get("decided_on")
    row = {
        "status": status,
        **experiment.notes,
        "tags": ", ".join(experiment.tags) or None,
        "start": experiment.start,
        "end": min(filter(None, (experiment.enrols_until, eve)), default=None),
        **{name: call.get(name) for name in ("decision", "provisional", "decided_on", "metric")},
        "days_to_decision": decided_on and experiment.day_number(decided_on) + 1,
        **_outcome(experiment, done),
        **(_worth(call) if call and status != "closed" else {}),
    }
    return {PROGRAMME: pa.Table.from_pylist([row])}


def _status(experiment: Experiment, today: date, call: Row, done: Rollout | None) -> str:
    if today < experiment.start:
        return "planned"
    if done:
        return "closed" if done.variant == experiment.control_variant else "shipped"
    return "decided" if call["decided_on"] else "running"


def _outcome(experiment: Experiment, done: Rollout | None) -> Row:
    """A recorded one is given before its day, too."""
    columns = ("outcome_variant", "outcome_day", "outcome_recorded")
    if done:
        return dict(zip(columns, (done.variant, done.complete_on, done.recorded), strict=True))
    if outcome := experiment.outcome:
        return dict(zip(columns, (outcome.variant, outcome.day, True), strict=True))
    return {}


def _worth(call: Row) -> Row:
    row = {name: call[name] for name in ("expected_lift", "gain_per_30_days")}
    if call["gain_per_user"] and None not in (call["gain_per_30_days"], call["measured_gain_se"]):
        users = call["gain_per_30_days"] / call["gain_per_user"]
        row["measured_gain_per_30_days"] = call["measured_gain"] * users
        for name in ("measured_gain_se", "gain_low", "gain_high"):
            row[name] = call[name] and call[name] * users
    return row


STATUS: Analysis[Experiment] = Analysis(
    name="programme",
    description="Each experiment's status, owner and tags, and the gain of what it shipped.",
    folder="experiments",
    tables=(PROGRAMME,),
    run=describe,
    reads=(DECISIONS.name, ROLLOUTS.name),
    also_depends_on=lambda experiment, project: experiment.notes,
)
