"""Checks that say whether an experiment's results can be trusted."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from liftline.analysis.contract import Analysis, Inputs, Results
from liftline.analysis.experiments import tables
from liftline.analysis.experiments.columns import NO_CONVERSIONS
from liftline.analysis.experiments.evidence import TOP_PATTERNS, Evidence, gather
from liftline.analysis.experiments.findings import Finding, listed
from liftline.analysis.experiments.rate_checks import rate_rows
from liftline.analysis.experiments.sample import integers
from liftline.analysis.experiments.split_check import check_sample_ratio
from liftline.analysis.experiments.timeline import Block
from liftline.analysis.splits import split_files
from liftline.settings.experiments import MAX_VARIANTS, Experiment
from liftline.settings.sources import SourceKind
from liftline.stats.arrays import divide

_CROSSED_WARNS, _CROSSED_FAILS = 0.01, 0.1
_LADDER_ERRORS = 1.5
"""Standard errors between lag weights and the chain ladder that count as disagreement."""


def check_health(experiment: Experiment, inputs: Inputs) -> Results:
    evidence = gather(experiment, inputs)
    timeline = evidence.timeline
    rates = [rate_rows(r) for metrics in evidence.readouts for r in metrics if r.metric.is_rate]
    by_computed_day = {
        "sample_ratio": check_sample_ratio(evidence),
        "multiple_exposure": list(_multiple_exposure(evidence)),
        "data_found": list(_data_found(evidence)),
        "delay_model": list(_delay_model(evidence)),
        "rate_drop": list(_rate_drop(evidence, rates)),
    }
    findings = {name: [f[i] for i in timeline.sources] for name, f in by_computed_day.items()}
    findings["missing_day"] = list(_missing_day(experiment, inputs))
    rows = [(name, *finding) for name, daily in findings.items() for finding in daily]
    columns = np.array(rows, dtype=object).T
    health = dict(zip(("check_name", *Finding._fields), columns, strict=True))
    health["as_of"] = np.tile(timeline.asked, len(findings))
    return {
        tables.HEALTH_CHECKS: timeline.table([health], fill=False),
        tables.RATE_CHECKS: timeline.table(rates, fill=False),
    }


def _multiple_exposure(evidence: Evidence) -> Iterator[Finding]:
    cohorts, days = evidence.sample.cohorts, evidence.timeline.computed
    crossed_on = integers(evidence.observations.cohorts["crossed_on"])
    are_left_out = evidence.experiment.has_one_even_split
    # Those left out for crossing stay in this count; ids merged into another user do not.
    gone_on = np.where(are_left_out & (cohorts.left_on == crossed_on), np.inf, cohorts.left_on)
    everyone = replace(cohorts, left_on=gone_on)
    crossers = replace(everyone, day=np.maximum(cohorts.day, crossed_on))
    one = np.zeros_like(cohorts.arm)
    users, crossed = (rows.counted(days, days, one, 1)[:, 0] for rows in (everyone, crossers))
    fate = "are left out" if are_left_out else "stay in the first one they saw"
    for count, share in zip(crossed, divide(crossed, users, 0), strict=True):
        detail = f"{count:,.0f} users ({share:.1%}) saw more than one variant, and {fate}."
        if share > _CROSSED_FAILS:
            yield Finding("fail", f"{detail} Make each user keep one variant.", share)
        else:
            detail = detail if count else "No user saw more than one variant."
            yield Finding("warn" if share > _CROSSED_WARNS else "pass", detail, share)


def _data_found(evidence: Evidence) -> Iterator[Finding]:
    sample, days = evidence.sample, evidence.timeline.computed
    first_conversion = sample.cells.known_on[sample.events.elapsed_days >= 0].min(initial=2**62)
    is_large = evidence.experiment.arm_count > MAX_VARIANTS
    for day in days:
        if day < evidence.first_enrolment_day:
            yield Finding("warn", no_clicks(evidence.experiment))
        elif not evidence.has_conversions:
            yield Finding("warn", NO_CONVERSIONS)
        elif day < first_conversion:
            detail = "No conversion matches an enrolled user yet. Do both logs use the same ids?"
            yield Finding("warn", detail)
        elif is_large and (seen := np.count_nonzero(sample.users_on(day)[1:])) >= MAX_VARIANTS:
            detail = (
                f"{seen:,} patterns beside the control have users. Only the control and the "
                f"{TOP_PATTERNS} with the most users are estimated and compared one by one."
            )
            yield Finding("warn", detail)
        else:
            yield Finding("pass", "Users are enrolled, and conversions match them.")


def no_clicks(experiment: Experiment) -> str:
    return (
        f"No click since {experiment.start} has the experiment '{experiment.name}' "
        "and a declared variant."
    )


def _delay_model(evidence: Evidence) -> Iterator[Finding]:
    """A trend in the rate biases lag weights, and leaves the chain ladder alone."""
    for metrics in evidence.readouts:
        findings = [Finding("pass", "Two ways of forecasting late conversions agree.")]
        findings *= len(metrics[0].panel.days)
        for readout in (readout for readout in reversed(metrics) if readout.metric.is_rate):
            curves, gaps = readout.curves, readout.curves.disagreement
            for place in np.flatnonzero(gaps.max(axis=1) > _LADDER_ERRORS):
                arm = gaps[place].argmax()
                detail = (
                    f"For {readout.metric.name} in {readout.panel.variants[arm]}, the estimate is "
                    f"{curves.means[place, arm].sum():.2%}, but a second way of forecasting late "
                    f"conversions gives {curves.chain_ladder[place, arm]:.2%}. The rate seems to "
                    "be drifting: trust the gaps between variants more than each one's own rate."
                )
                findings[place] = Finding("warn", detail, gaps[place, arm])
        yield from findings


def _rate_drop(evidence: Evidence, rates: Sequence[Block]) -> Iterator[Finding]:
    drops = defaultdict(list)
    for rows in rates:
        for row in np.flatnonzero(rows["verdict"] == "dropped"):
            drops[rows["as_of"][row]].append(
                f"{rows['metric'][row]} in {rows['variant'][row]} "
                f"({rows['conversions'][row]:,.0f} against {rows['expected'][row]:,.0f} expected)"
            )
    for day in evidence.timeline.computed:
        if day in drops:
            yield Finding("warn", f"A drop beyond chance: {listed(drops[day])}.")
        else:
            yield Finding("pass", "No rate fell below its recent history by more than chance.")


def _missing_day(experiment: Experiment, inputs: Inputs) -> Iterator[Finding]:
    start, end = experiment.start, experiment.end or inputs.days[-1]
    closed = end + timedelta(experiment.window_days)
    needed: dict[SourceKind, tuple[date, date]] = {
        "clicks": (start, end),
        "conversions": (start - timedelta(experiment.cuped_days), closed),
        "identities": (start, closed),
    }
    absent: dict[SourceKind, Sequence[date]] = {}
    empty: dict[SourceKind, Sequence[date]] = {}
    for source, (first, last) in needed.items():
        for found, days in zip((absent, empty), inputs.gaps(source), strict=True):
            found[source] = days[bisect_left(days, first) : bisect_right(days, last)]
    del empty["identities"]  # A day without a login is nothing unusual.
    logs_start = inputs.project.settings.start
    for day in inputs.days:
        if detail := _gaps_by(day, absent, "no {} file for {}"):
            yield Finding("fail", f"There is {detail}. Results wait for the missing data.")
        elif detail := _gaps_by(day, empty, "no {} on {}"):
            yield Finding("warn", f"The logs have {detail}.")
        elif start < logs_start:
            detail = (
                f"The experiment began on {start}, but liftline.yaml starts the logs on "
                f"{logs_start}. Earlier users are missed, or counted from a later click."
            )
            yield Finding("warn", detail)
        else:
            yield Finding("pass", "No day that the results need is missing.")


def _gaps_by(day: date, gaps: dict[SourceKind, Sequence[date]], wording: str) -> str:
    so_far = {source: days[: bisect_right(days, day)] for source, days in gaps.items()}
    return "; ".join(wording.format(name, listed(days)) for name, days in so_far.items() if days)


HEALTH_CHECKS: Analysis[Experiment] = Analysis(
    name="health_checks",
    description="Sample ratio, multiple exposure, missing days and sudden drops.",
    folder="experiments",
    tables=(tables.HEALTH_CHECKS, tables.RATE_CHECKS),
    run=check_health,
    after=("lag_weights",),
    every_day=True,
    files=split_files,
)
