"""What to do about each experiment, day by day."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments import tables
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.money import MEASURED, expectations
from liftline.experiments.decision.reasons import Explanation
from liftline.experiments.decision.rule import decide
from liftline.experiments.decision.scorecard import score
from liftline.experiments.decision.timing import DELAY_TABLES, NO_DELAYS, Delays
from liftline.experiments.experiment_data import EXPERIMENT_DATA, ExperimentData, experiment_data
from liftline.experiments.health.failures import failures
from liftline.experiments.rollouts.rollout import Rollout
from liftline.experiments.settings import Experiment
from liftline.experiments.splits import split_files
from liftline.experiments.track_record import NO_RECORD, TrackRecord
from liftline.multivariate.calls import model_calls
from liftline.stats.arrays import pick

Row = dict[str, Any]

_GAINS = ("gain_per_user", "gain_low", "gain_high", "gain_per_30_days", *MEASURED)
_OF_THE_LEADER = ("lift", "expected_lift", *_GAINS)


class DailyCall(NamedTuple):
    day: date
    held: Held
    explanation: Explanation
    """The same object for as long as nothing changes."""


def make_decisions(experiment: Experiment, inputs: Inputs) -> Results:
    data = experiment_data(experiment, inputs)
    failed = failures(inputs)
    pooled = model_calls(experiment, inputs)
    shipped = {day: call for day, call in pooled.items() if call["decision"] == "ship"}
    rows, last, row = [], None, {}
    delays, record = Delays.read(data, inputs), TrackRecord.beside(experiment, inputs)
    calls = daily_calls(data, _held(inputs, pooled), shipped | failed, delays, record)
    for day, held, explanation in calls:
        if explanation is not last:
            last, row = explanation, _row(explanation, held)
        if day in failed:
            reason = f"Do not act on these results. {' '.join(failed[day])}"
            kept = {name: row[name] for name in ("provisional", "firm_on", "metric")}
            rows.append({"as_of": day, "decision": "invalid", "reason": reason, **kept})
        elif day in pooled and _prevails(pooled[day], row, experiment):
            rows.append({"as_of": day, "metric": row["metric"], **pooled[day]})
        else:
            rows.append({"as_of": day, **row})
        if rollout := data.rollouts.get(day):
            rows[-1] |= _rolled_out(rows[-1], rollout, explanation)
        if day in data.logs_end:
            rows[-1]["reason"] += f" {data.logs_end[day]}"
    names = list(tables.DECISIONS.columns)[1:]
    return {tables.DECISIONS: pa.table({name: [r.get(name) for r in rows] for name in names})}


def daily_calls(
    data: ExperimentData,
    held: Held,
    unhealthy: Mapping[date, object],
    delays: Delays = NO_DELAYS,
    record: TrackRecord = NO_RECORD,
) -> Iterator[DailyCall]:
    """Applies the rule to each day asked. An unhealthy day's call is not held."""
    computed = []
    for results in data.results:
        timing = delays.timing(data, results)
        scorecard, vetoes = score(data, results, timing)
        computed += [(timing, vetoes, place, scorecard) for place in range(len(scorecard.gain))]
    settled = None
    for day, source in zip(data.days, data.timeline.sources, strict=True):
        if settled != (source, day in unhealthy):
            settled = (source, day in unhealthy)
            timing, vetoes, place, all_days = computed[source]
            results = timing.results
            scorecard, names = pick(all_days, place), results[0].group.variants
            call = decide(scorecard, held.among(names))
            if day not in unhealthy:
                held = held.after(call, names, day)
            # A result that has stopped changing keeps the expectation that it had then.
            prior = record.prior_on(data.experiment.date_of(data.timeline.computed[source]))
            explanation = Explanation(data, results, timing, vetoes, place, scorecard, call, prior)
        yield DailyCall(day, held, explanation)


def _prevails(pooled: Row, own: Row, experiment: Experiment) -> bool:
    """Whether the pooled model's call is the day's. At a planned end, the rule closes the test."""
    closes = own["decision"] == "continue" and not experiment.end
    return closes or pooled["decision"] in ("ship", own["decision"])


def _row(explanation: Explanation, held: Held) -> Row:
    primary, place, leader = explanation.primary, explanation.place, explanation.leader
    firm_on = primary.firm_on[place, 1:] if leader is None else primary.firm_on[place, [leader]]
    first_firm = np.fmin.reduce(firm_on, initial=np.nan)
    row = {
        **held._asdict(),
        "reason": explanation.reason(held.decided_on),
        "provisional": not (held.variant or first_firm <= primary.group.days[place]),
        "firm_on": explanation.data.timeline.dates(first_firm).item(),
        "metric": primary.metric.name,
    }
    if leader is None:
        return row
    return row | _standing(explanation, leader) | explanation.money


def _standing(explanation: Explanation, arm: int) -> Row:
    primary = explanation.primary
    lift = primary.comparison.lift[explanation.place, arm]
    return {"leader": primary.group.variants[arm], "lift": lift}


def _rolled_out(row: Row, rollout: Rollout, explanation: Explanation) -> Row:
    """The figures become those of what was shipped, whether or not it led."""
    names, changes = list(explanation.primary.group.variants), {}
    shown = row.get("leader") if rollout.variant == names[0] else rollout.variant
    is_stopped = row["decision"] == "continue" and "leader" in row and rollout.complete_on
    if row["decision"] != "invalid" and (shown != row.get("leader") or is_stopped):
        changes = dict.fromkeys(_OF_THE_LEADER) | {"leader": shown}
        if shown in names[1:]:
            arm = names.index(shown)
            money = expectations(explanation.timing, (explanation.place, arm), explanation.prior)
            changes |= _standing(explanation, arm) | money
            if is_stopped:
                changes["reason"] = explanation.stopped(arm, bool(rollout.counted_through))
    asks = "" if rollout.recorded else " Please record the outcome."
    return changes | {"reason": f"{(row | changes)['reason']} {rollout.in_words()}{asks}"}


def _held(inputs: Inputs, pooled: Mapping[date, Row]) -> Held:
    """The rule's own last call: a pooled model holds its own."""
    earlier = inputs.result(tables.DECISIONS)
    if not pooled:
        return Held.last_of(earlier)
    theirs = earlier["as_of"].map(lambda day: pooled.get(day, {}).get("decision"))
    own = earlier[theirs != "ship"].copy()
    closed = (theirs == "keep_control") & (earlier["decision"] == "keep_control")
    own.loc[closed, list(Held._fields)] = list(Held())
    return Held.last_of(own)


DECISIONS: Analysis[Experiment] = Analysis(
    name="decisions",
    description="Ship, keep the control, continue, or distrust the data; and why.",
    folder="experiments",
    tables=(tables.DECISIONS,),
    run=make_decisions,
    reads=(*EXPERIMENT_DATA, *DELAY_TABLES, "health_checks", "pattern_calls", "track_record"),
    reads_across=("track_record",),
    every_day=True,
    files=split_files,
    plot="""
        select as_of, label, count(*) filter (decision = label)
        from {decisions}, unnest(['ship', 'keep_control', 'continue', 'invalid']) as labels (label)
        group by all
    """,
)
