"""Delay-corrected results straight from tables of clicks and conversions."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import Literal, get_args

import numpy as np
from pydantic import TypeAdapter, ValidationError

from liftline.api import arguments
from liftline.api.data import Data, opened
from liftline.api.log_tables import (
    EXPERIMENT,
    clicks_sql,
    conversion_columns,
    conversions_sql,
    ids_never_match,
    last_logged_day,
)
from liftline.api.result import Result
from liftline.api.summary import Sides, summarise
from liftline.api.units import refuse_mixed_units
from liftline.common.errors import UsageError
from liftline.common.settings import nearest
from liftline.common.sql import literal
from liftline.engine.models.in_memory import Rules, observe
from liftline.experiments.logs_end import silences
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.roles import ReportedMetric, reported_metrics
from liftline.experiments.tails import TailBound
from liftline.metrics.arm_group import ArmGroup
from liftline.metrics.kinds import AnyMetric
from liftline.metrics.metric import Metric
from liftline.metrics.observations import NEVER
from liftline.metrics.profile import profile_values
from liftline.metrics.sample import Sample
from liftline.metrics.unmeasured import NO_REVENUE, Cause, Unmeasured
from liftline.stats.arrays import pick
from liftline.stats.seen_splits import seen_shares

Split = Literal["even", "fixed", "changing"]

_EPOCH = date(1900, 1, 1)
"""Days count from here, so that none is negative."""
_UNMATCHED = Unmeasured(Cause.NO_MATCH, "No conversion has the user_id of a click.")


def analyze_logs(
    clicks: Data,
    conversions: Data,
    *,
    as_of: date | str,
    metrics: Mapping[str, Mapping[str, object]] | None = None,
    window_days: int = 30,
    cuped_days: int = 0,
    unit: str | None = None,
    control: object = None,
    split: Split = "changing",
    timezone: str = "UTC",
    prior: tuple[float, float] | None = None,
    expect: tuple[float, float] | None = None,
    alpha: float = 0.05,
) -> dict[str, Result]:
    """One experiment's `conversion`, any `revenue`, and its `metrics`, corrected for delay.

    Args:
        clicks: With `timestamp`, `user_id` and `variant`. A user's first click enrols them.
        conversions: With `timestamp` and `user_id`; optionally `event`, `revenue` and whatever
            columns the metrics use.
        as_of: The last day for which both logs are complete. Later events are left out. If both
            end before it while conversions were still due, their last day takes its place.
        metrics: By name, definitions as they stand under `metrics` in liftline.yaml.
        window_days: How long after the first click a conversion counts, unless a metric says.
        cuped_days: Days of activity before the first click that reduce variance.
        unit: The column of the clicks that was randomised, such as an account, if not the user.
        control: By default the variant named `control`, or else the first in sorted order.
        split: `changing` compares day by day, and is safe for any split. `fixed` pools the days
            of one split. `even` also leaves out users seen in two variants.
        timezone: Defines a day, and is the zone of timestamps that carry none.
        prior: The shapes of a Beta prior on the conversion rate; flat by default.
        expect: In place of `prior`: a range that you are 95% sure holds the rate.
        alpha: One minus the level of the intervals.
    """
    arguments.one_of("split", split, get_args(Split))
    shapes, alpha, day = arguments.beta_prior(prior, expect), arguments.level(alpha), _day(as_of)
    declared = _declared(metrics or {})
    rules = Rules(
        _EPOCH,
        arguments.whole("window_days", window_days, 0, 365),
        keeps_crossers=split != "even",
        cuped_days=arguments.whole("cuped_days", cuped_days, 0, 365),
        unit=None if unit == "user_id" else unit,
    )
    test = rules.as_experiment(EXPERIMENT).model_copy(update={"secondary": tuple(declared)})
    conversion, *others = reported_metrics(test, declared)
    with opened(clicks=clicks, conversions=conversions) as db:
        db.execute(f"set TimeZone = {literal(timezone)}")
        if "revenue" not in [*conversion_columns(db), *declared]:
            others = [metric for metric in others if metric.name != "revenue"]
        reported = [replace(conversion, prior=shapes), *others]
        rules = rules._replace(metrics=[metric.definition for metric in reported])
        logs = (
            clicks_sql(db, day, rules.unit, timezone),
            conversions_sql(db, day, rules.metrics, timezone),
        )
        [observations] = observe(db, [EXPERIMENT], rules, *logs)
        is_unmatched = observations.events.empty and ids_never_match(db, *logs)
        last_logged = ((last_logged_day(db) or day) - _EPOCH).days
    today, cohorts = (day - _EPOCH).days, observations.cohorts
    names = cohorts["variant"][cohorts["left_on"] > today].unique().tolist()
    if not names:
        raise UsageError(f"the clicks hold no user with a variant by as_of, {day}")
    names = arguments.control_first(names, control)
    sample = Sample.of(observations, names, test.measuring(rules.metrics).longest_window)
    today = _last_known_day(sample, last_logged, today)
    group = ArmGroup(
        sample.merged(len(names), np.append(np.arange(len(names)), -1)),
        np.array(names, dtype=object),
        np.array([today]),
        stratified_from=0 if split == "changing" and len(names) > 1 else NEVER,
        cuped=cuped_days > 0,
    )
    if units := group.sample.units:
        refuse_mixed_units(str(unit), units.mixing(group.sample.cohorts, today))
        first = units.as_cohorts(group.sample.cohorts)
        group = replace(group, shares=seen_shares(first.arm, first.day, len(names), today + 1))
    return {metric.name: _result(group, metric, alpha, is_unmatched) for metric in reported}


def _day(value: date | str) -> date:
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError as error:
        raise UsageError(f"as_of: '{value}' is not a day such as 2026-03-01") from error


def _last_known_day(sample: Sample, last_logged: int, today: int) -> int:
    """As in the pipeline, the days after the logs end are not days without a conversion."""
    silent = np.arange(last_logged + 1, today + 1)
    found = silences(sample, silent, today, int(sample.cohorts.day.max()))
    return last_logged if any(silence.cuts_short for silence in found) else today


def _declared(metrics: Mapping[str, Mapping[str, object]]) -> dict[str, Metric]:
    try:
        return TypeAdapter(dict[str, AnyMetric]).validate_python(metrics)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, ("metrics", *fault["loc"])))
        raise UsageError(f"{place}: {fault['msg'].removeprefix('Value error, ')}") from None


def _reason(lack: Unmeasured, logged: list[str]) -> str:
    """As a clause, and without advice that only a project can follow."""
    if lack.reason == NO_REVENUE:
        return "the conversions carry no revenue"
    reason = lack.reason[0].lower() + lack.reason[1:].removesuffix(".")
    named = lack.measure.event if lack.measure else ()
    if named and logged and set(logged).isdisjoint(named):
        reason += f"; the nearest event that users have had is '{nearest(named[0], logged)}'"
    return reason


def _result(everyone: ArmGroup, metric: ReportedMetric, alpha: float, is_unmatched: bool) -> Result:
    group, names = replace(everyone, sample=metric.narrowed(everyone.sample)), [*everyone.variants]
    definition = metric.definition
    profile = profile_values(group.sample, definition, group.days, None, metric.needs_one_event)
    if is_unmatched:
        profile = replace(profile, unmeasured=np.full(1, _UNMATCHED))
    estimates = group.estimate(definition, profile, np.zeros(len(names)))
    result = summarise(
        metric.name,
        names,
        pick(estimates.own.estimate, 0),
        alpha,
        metric.prior,
        observed=estimates.observed[0],
        sides=Sides.of(pick(estimates.control.estimate, 0), pick(estimates.variant.estimate, 0)),
        sign=metric.sign,
    )
    result = replace(result, is_rate=metric.is_share)
    if lack := profile.unmeasured[0]:
        reason = _reason(lack, [*group.sample.event_names])
        comparisons = {name: replace(c, reason=reason) for name, c in result.comparisons.items()}
        return replace(result, comparisons=comparisons)
    firm_on = int(np.nan_to_num(estimates.variant.first_day).max()) + metric.window
    if firm_on <= group.days[0]:
        return result
    one_look, rivals = np.ones((1, 1)), max(len(names) - 1, 1)
    bound = TailBound(
        MetricResult(group, metric, profile, estimates, one_look, alpha, rivals, NEVER)
    )
    early = tuple(name for name, low in zip(names, bound.low[0], strict=True) if low > 0)
    return replace(result, provisional_until=_EPOCH + timedelta(firm_on), early_calls=early)
