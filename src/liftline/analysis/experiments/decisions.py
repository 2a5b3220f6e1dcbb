"""What to do about each experiment, day by day."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from liftline.analysis.contract import Analysis, Inputs, Results
from liftline.analysis.experiments import tables
from liftline.analysis.experiments.evidence import Evidence, gather
from liftline.analysis.experiments.reasons import Account
from liftline.analysis.experiments.rule import Call, Decision, decide
from liftline.analysis.experiments.standings import standings
from liftline.analysis.multivariate.calls import model_calls
from liftline.analysis.splits import split_files
from liftline.settings.experiments import Experiment
from liftline.stats.arrays import pick

Row = dict[str, Any]


class Held(NamedTuple):
    """The call of the last healthy day."""

    decision: Decision = "continue"
    variant: str | None = None
    decided_on: date | None = None


class DailyCall(NamedTuple):
    day: date
    held: Held
    account: Account
    """The same object for as long as nothing changes."""


def make_decisions(experiment: Experiment, inputs: Inputs) -> Results:
    evidence = gather(experiment, inputs)
    failures = _failures(inputs.result(tables.HEALTH_CHECKS))
    pooled = model_calls(experiment, inputs)
    shipped = {day: call for day, call in pooled.items() if call["decision"] == "ship"}
    rows, last, row = [], None, {}
    for day, held, account in daily_calls(evidence, _held(inputs, shipped), shipped | failures):
        if account is not last:
            last, row = account, _row(account, held)
        if day in failures:
            reason = f"Do not act on these results. {' '.join(failures[day])}"
            kept = {name: row[name] for name in ("provisional", "firm_on", "metric")}
            rows.append({"as_of": day, "decision": "invalid", "reason": reason, **kept})
        elif day in shipped or (day in pooled and pooled[day]["decision"] == row["decision"]):
            rows.append({"as_of": day, "metric": row["metric"], **pooled[day]})
        else:
            rows.append({"as_of": day, **row})
    names = list(tables.DECISIONS.columns)[1:]
    return {tables.DECISIONS: pa.table({name: [r.get(name) for r in rows] for name in names})}


def daily_calls(
    evidence: Evidence, held: Held, unhealthy: Mapping[date, object]
) -> Iterator[DailyCall]:
    """Applies the rule to each day asked. An unhealthy day's call is not held."""
    computed = []
    for readouts in evidence.readouts:
        standing, vetoes = standings(evidence, readouts)
        computed += [(readouts, vetoes, place, standing) for place in range(len(standing.gain))]
    settled = None
    for day, source in zip(evidence.days, evidence.timeline.sources, strict=True):
        if settled != (source, day in unhealthy):
            settled = (source, day in unhealthy)
            readouts, vetoes, place, all_days = computed[source]
            standing, names = pick(all_days, place), readouts[0].panel.variants
            arm = np.flatnonzero((names == held.variant) & (held.decision == "ship"))
            call = decide(standing, Call(held.decision, arm=int(arm[0]) if len(arm) else None))
            variant = None if call.decision == "continue" else names[call.arm or 0]
            if day not in unhealthy and (call.decision, variant) != held[:2]:
                held = Held(call.decision, variant, day if variant is not None else None)
            account = Account(evidence, readouts, vetoes, place, standing, call)
        yield DailyCall(day, held, account)


def _row(account: Account, held: Held) -> Row:
    primary, place, leader = account.primary, account.place, account.leader
    firm_on = primary.firm_on[place, 1:] if leader is None else primary.firm_on[place, [leader]]
    first_firm = np.fmin.reduce(firm_on, initial=np.nan)
    row = {
        **held._asdict(),
        "reason": account.reason(held.decided_on),
        "provisional": not (held.variant or first_firm <= primary.panel.days[place]),
        "firm_on": account.evidence.timeline.dates(first_firm).item(),
        "metric": primary.metric.name,
    }
    if leader is None:
        return row
    lift = primary.comparison.lift[place, leader]
    return row | {"leader": primary.panel.variants[leader], "lift": lift, **account.money}


def _failures(health: pd.DataFrame) -> dict[date, list[str]]:
    failures = defaultdict(list)
    failed = np.flatnonzero(health["status"].to_numpy(object) == "fail")
    if len(failed):
        for day, detail in health[["as_of", "detail"]].to_numpy()[failed]:
            failures[day].append(detail)
    return dict(failures)


def _held(inputs: Inputs, overridden: Mapping[date, object]) -> Held:
    earlier = inputs.result(tables.DECISIONS)
    if overridden:
        earlier = earlier[~earlier["as_of"].isin(list(overridden))]
    healthy = np.flatnonzero(earlier["decision"].to_numpy(object) != "invalid")
    if not len(healthy):
        return Held()
    values = (earlier[name].iloc[healthy[-1]] for name in Held._fields)
    return Held._make(None if pd.isna(value) else value for value in values)


DECISIONS: Analysis[Experiment] = Analysis(
    name="decisions",
    description="Ship, keep the control, continue, or distrust the data; and why.",
    folder="experiments",
    tables=(tables.DECISIONS,),
    run=make_decisions,
    after=("estimates", "health_checks", "factor_effects"),
    every_day=True,
    files=split_files,
)
