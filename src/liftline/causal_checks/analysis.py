"""The analysis that runs an experiment's causal checks."""

from datetime import timedelta

import pandas as pd

from liftline.causal_checks.harmed_segments import check_segments
from liftline.causal_checks.outcomes import Trial, matured_cohorts
from liftline.causal_checks.result import Check
from liftline.causal_checks.rollout import Shipment, check_rollout, last_day_needed, shipment_of
from liftline.causal_checks.tables import CAUSAL_CHECKS, CHECK_SEGMENTS, ROLLOUT_SERIES
from liftline.common.days import Period
from liftline.common.errors import InputError
from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.engine.screened_clicks import SCREENED_CLICKS
from liftline.experiments.experiment_data import EXPERIMENT_DATA, experiment_data
from liftline.experiments.reconciliation import USER_RECONCILIATION
from liftline.experiments.roles import ReportedMetric, costs_per_user
from liftline.experiments.settings import Experiment
from liftline.experiments.tables import DECISIONS
from liftline.sources.feeds.findings import SOURCE_DAYS
from liftline.sources.schema import SourceKind
from liftline.studies.rows import interval
from liftline.studies.stats.counterfactual import MIN_HISTORY

_FEW_LEFT_OUT = 0.05


def run_checks(experiment: Experiment, inputs: Inputs) -> Results:
    _refuse_bad_rollout(experiment)
    decisions = inputs.result(DECISIONS)
    trial = _trial(experiment, inputs, decisions)
    is_invalid = decisions["decision"].iloc[-1:].eq("invalid").any()
    rollout = shipment_of(experiment)

    results, rows = {}, []
    if experiment.checks.harmed_segments:
        check = _blocked() if is_invalid else check_segments(trial, inputs)
        results[CHECK_SEGMENTS] = check.evidence
        rows.append(_row("harmed_segments", check, trial))
    if rollout:
        check = _blocked() if is_invalid else _gain_held(trial, rollout, inputs)
        results[ROLLOUT_SERIES] = check.evidence
        rows.append(_row("gain_held", check, trial))
    return results | {CAUSAL_CHECKS: pd.DataFrame(rows)}


def _gain_held(trial: Trial, rollout: Shipment, inputs: Inputs) -> Check:
    """The roll-out check, unless the logs cannot bear it."""
    if _few_activate(inputs):
        return Check("warn", "Not checked: the test measured only the users who activated.")
    experiment, today = trial.experiment, inputs.days[-1]
    since = Period(experiment.start, min(today, last_day_needed(experiment, rollout)))
    needed: dict[SourceKind, Period] = {"clicks": since, "conversions": since}
    if absent := [day for log in needed for day in inputs.gaps(log).absent if since.holds(day)]:
        return Check("warn", f"Not checked: a log file is missing for {min(absent)}.")
    feeds = inputs.feeds().verdict(needed, today, experiment=experiment.name, columns=["revenue"])
    if feeds.status == "fail":
        return Check("warn", f"Not checked. {feeds.detail}")
    return check_rollout(trial, rollout, inputs)


def _few_activate(inputs: Inputs) -> bool:
    """The roll-out check knows no activation, so it would take a diluted gain for a lost one."""
    users = inputs.result(USER_RECONCILIATION).tail(1).sum(numeric_only=True)
    left_out = users["not_activated"]
    return bool(left_out > _FEW_LEFT_OUT * (left_out + users["users_analysed"]))


def _blocked() -> Check:
    return Check("warn", "Not checked: the experiment fails a health check.")


def _refuse_bad_rollout(experiment: Experiment) -> None:
    rollout, place = shipment_of(experiment), f"experiments/{experiment.name}.yaml: checks.rollout"
    if rollout and rollout.day <= experiment.start:
        raise InputError(f"{place}: {rollout.day} is not after the start, {experiment.start}")
    named = rollout.variant if rollout else None
    if named and (named == experiment.control_variant or not experiment.declares(named)):
        raise InputError(f"{place}: '{named}' is not a declared variant other than the control")


def _trial(experiment: Experiment, inputs: Inputs, decisions: pd.DataFrame) -> Trial:
    data = experiment_data(experiment, inputs)
    metric = next(metric for metric in data.metrics if metric.adds_up)
    last, is_diluted = _last_day(experiment, inputs, metric.window)
    # These are the sums that the estimates use, so a large experiment has them stored.
    triangle = metric.narrowed(data.sample).triangle(
        metric.definition, metric.definition.fixed_cap, cuped=experiment.cuped_days > 0
    )
    matured = matured_cohorts(triangle, data.variants, last)
    if rollout := shipment_of(experiment):
        matured = matured[matured["day"] < experiment.day_number(rollout.day)]
    variant = _winner(experiment, decisions) or _leader(experiment, metric, matured)
    return Trial(experiment, metric, variant, matured, last, is_diluted)


def _last_day(experiment: Experiment, inputs: Inputs, window: int) -> tuple[int, bool]:
    """The last day that counts, and whether the control's users meet the winner before it.

    A test that is little longer than its window has too few matured users when its results stop.
    So they are followed to the end, which dilutes the gain and raises the control's forecast alike.
    That needs an outcome with no ramp: a switch before the outcome makes them crossovers.
    """
    data, today = experiment_data(experiment, inputs), inputs.days[-1]
    rollout, last = data.rollouts.get(today), int(data.timeline.analysed[-1])
    is_sudden = rollout and rollout.recorded and rollout.began_on == rollout.complete_on
    is_due = experiment.outcome_by(today - timedelta(window))
    is_too_short = data.counted_through(today) < today and last - window + 1 < MIN_HISTORY
    if is_sudden and is_due and is_too_short:
        return experiment.day_number(inputs.feeds().last_day(today)), True
    return last, False


def _winner(experiment: Experiment, decisions: pd.DataFrame) -> str | None:
    shipped = decisions[decisions["decision"] == "ship"]
    if rollout := shipment_of(experiment):
        if rollout.variant:
            return rollout.variant
        shipped = shipped[shipped["as_of"] <= rollout.day]
    return str(shipped["variant"].iloc[-1]) if len(shipped) else None


def _leader(experiment: Experiment, metric: ReportedMetric, matured: pd.DataFrame) -> str:
    rivals = matured[matured["variant"] != experiment.control_variant]
    if rivals.empty:
        return next(
            (name for name in experiment.variants if name != experiment.control_variant), ""
        )
    sums = rivals.groupby("variant").sum()
    means = sums["total"] / sums["users"] - costs_per_user(experiment, metric, sums.index)
    return str((metric.sign * means).idxmax())


def _row(name: str, check: Check, trial: Trial) -> dict[str, object]:
    return {
        "check_name": name,
        "status": check.status,
        "detail": check.detail,
        "variant": trial.variant or None,
        "metric": trial.metric.name,
        **interval(trial.restored(check.gain) if check.gain else None),
        "tested": trial.restored(trial.gain).value if trial.gain else None,
    }


CHECKS = Analysis[Experiment](
    name="causal_checks",
    description="Segments that a winner harms, and whether its gain held after the roll-out.",
    folder="experiments",
    tables=(CAUSAL_CHECKS, CHECK_SEGMENTS, ROLLOUT_SERIES),
    run=run_checks,
    reads=(
        *EXPERIMENT_DATA,
        "decisions",
        USER_RECONCILIATION.name,
        *SCREENED_CLICKS,
        "conversions",
        "enrolments",
        SOURCE_DAYS,
    ),
    checks={
        "harmed_segments": "A winning variant harms no segment.",
        "gain_held": "The gain held after the roll-out.",
    },
    applies=lambda e, project: not e.unit and (e.checks.harmed_segments or bool(shipment_of(e))),
)
