"""Did the gain that the test measured hold once everyone got the winner?"""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from liftline.causal_checks.outcomes import Trial, matured_cohorts
from liftline.causal_checks.result import Check
from liftline.causal_checks.settings import Rollout
from liftline.causal_checks.stats.persistence import Fate, fate_of, forecast_rate
from liftline.common.sql_templates import analysis_sql
from liftline.common.tables import Status
from liftline.engine.analysis import Inputs
from liftline.engine.models.in_memory import Rules, observe
from liftline.engine.screened_clicks import screened_clicks
from liftline.experiments.roles import costs_per_user
from liftline.experiments.rollouts.rollout import read_rollouts
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import NEVER, Observations
from liftline.metrics.sample import Sample
from liftline.studies.rows import series_rows
from liftline.studies.stats.counterfactual import MIN_HISTORY
from liftline.studies.stats.regressors import Series

_FINDINGS: dict[Fate, tuple[Status, str]] = {
    "held": ("pass", "The gain held."),
    "shrank": ("warn", "A gain remains, but it is smaller than in the test."),
    "lost": ("fail", "The gain did not hold."),
    "harms": ("warn", "What shipped does worse than the control would have."),
    "open": ("warn", "It cannot be told yet whether the gain held."),
    "unforecastable": ("warn", "The forecast failed a placebo test, so the gain is in doubt."),
}
_MAX_DAYS_BEFORE = 365
_MAX_DAYS_AFTER = 56
_MAX_PEOPLE = 1_000_000
"""Who are followed on the page, and again on its controls together. Past it, they are a sample."""
_THIN_DAY = 0.1
"""A day with under this share of the usual users is too noisy to count as one."""


class Shipment(NamedTuple):
    day: date
    variant: str | None
    controls: Sequence[str]


def shipment_of(experiment: Experiment) -> Shipment | None:
    """The roll-out to check: as `checks.rollout` has it, and otherwise the outcome."""
    given, outcome = experiment.checks.rollout or Rollout(), experiment.outcome
    if outcome and outcome.variant != experiment.control_variant:
        return Shipment(given.day or outcome.day, given.variant or outcome.variant, given.controls)
    return Shipment(given.day, given.variant, given.controls) if given.day else None


def last_day_needed(experiment: Experiment, rollout: Shipment) -> date:
    return rollout.day + timedelta(_MAX_DAYS_AFTER + experiment.longest_window)


def check_rollout(trial: Trial, rollout: Shipment, inputs: Inputs) -> Check:
    experiment = trial.experiment
    first_result = rollout.day + timedelta(trial.metric.window)
    if inputs.days[-1] < first_result:
        detail = f"The first users since the roll-out on {rollout.day} mature on {first_result}."
        return Check("warn", detail)
    start = experiment.day_number(rollout.day)
    daily = _daily_means(trial, rollout, inputs, start)
    page = daily.pop(experiment.name)
    old, new = costs_per_user(experiment, trial.metric, [experiment.control_variant, trial.variant])
    page -= np.where(page.index < start, old, new)
    page = page.mask(page.index.isin(_disturbed_days(trial, inputs, start)))
    controls = daily.dropna(axis="columns", thresh=max(len(daily) * 4 // 5, 1))
    controls = controls if controls.empty else controls.interpolate(limit_direction="both")
    before = int(np.sum(page.index < start))
    series = Series(page.to_numpy(float), controls.to_numpy(float), before, seasons=(7,))
    fit = forecast_rate(series)
    if fit is None or trial.gain is None:
        return Check("warn", _what_is_missing(trial, series))
    gain = fit.average.scaled(trial.metric.sign)
    status, finding = _FINDINGS[fate_of(trial.gain, fit, trial.metric.sign)]
    detail = (
        f"{finding} Over {series.known_after} days since {rollout.day}, {trial.metric.name} is "
        f"{trial.phrase(gain)} against the control's forecast; the test measured "
        f"{trial.figure(trial.gain)}."
    )
    if trial.is_diluted:
        detail += " Both understate it, since the control's users came back and met the winner."
    if unused := [name for name in rollout.controls if name not in controls]:
        detail += f" Too few days have new users to use {', '.join(unused)} as a control."
    days = [experiment.date_of(day) for day in page.index]
    return Check(status, detail, gain, series_rows(fit).assign(day=days))


def _disturbed_days(trial: Trial, inputs: Inputs, start: int) -> range:
    """The control's last days, whose users met the winner and would raise its forecast."""
    rollout = read_rollouts(inputs).get(inputs.days[-1])
    if trial.is_diluted or not rollout or not rollout.counted_through:
        return range(0)
    last = trial.experiment.day_number(rollout.counted_through)
    return range(last - trial.metric.window + 1, start)


def _daily_means(trial: Trial, rollout: Shipment, inputs: Inputs, start: int) -> pd.DataFrame:
    """The metric by day of first click, a column a page; NaN where there are too few users."""
    experiment, metric, logs_start = trial.experiment, trial.metric, inputs.project.settings.start
    pages = list(dict.fromkeys([experiment.name, *rollout.controls]))
    today = (inputs.feeds().last_day(inputs.days[-1]) - logs_start).days
    by_page = []
    for page, found in zip(pages, _follow(trial, rollout, inputs, pages), strict=True):
        sample = Sample.of(
            found, ["followed"], experiment.longest_window, experiment.value_per_conversion
        )
        triangle = metric.narrowed(sample).triangle(metric.definition, metric.definition.fixed_cap)
        by_page.append(matured_cohorts(triangle, pd.Index([page]), today))
    sums = pd.concat(by_page)
    sums["day"] -= (experiment.start - logs_start).days
    sums = sums[sums["day"].between(start - _MAX_DAYS_BEFORE, start + _MAX_DAYS_AFTER - 1)]
    totals, sizes = (sums.pivot_table(name, "day", "variant") for name in ("total", "users"))
    days = range(sizes.index.min(), sizes.index.max() + 1) if len(sizes) else range(0)
    usable = (totals / sizes).where(sizes >= _THIN_DAY * sizes.median())
    return usable.reindex(index=days, columns=pages)


def _follow(
    trial: Trial, rollout: Shipment, inputs: Inputs, pages: Sequence[str]
) -> list[Observations]:
    """Each page is enrolled as a test of its own, so that a metric keeps its meaning."""
    experiment, db = trial.experiment, inputs.db
    last_day = rollout.day + timedelta(_MAX_DAYS_AFTER - 1)
    ids = inputs.query("rollout_ids", pages=pages, last_day=last_day).set_index("page")["ids"]
    ids = ids.reindex(pages, fill_value=1)
    room = [_MAX_PEOPLE, *(_MAX_PEOPLE / len(pages[1:]) for _ in pages[1:])]
    clicks = analysis_sql(
        "rollout_clicks",
        screened=screened_clicks(inputs, experiment),
        experiment=experiment.name,
        control=experiment.control_variant,
        start=experiment.start,
        pages=pages,
        shares=(room / ids).tolist(),
        rollout_day=rollout.day,
        last_day=last_day,
    )
    rules = Rules(inputs.project.settings.start, trial.metric.window, [trial.metric.definition])
    steps = {"rollout_clicks": clicks, "rollout_conversions": analysis_sql("rollout_conversions")}
    try:
        for name, query in steps.items():
            db.execute(f"create or replace temp table {name} as {query}")
        # Most people never convert, and need only be counted.
        converters = "from rollout_clicks semi join rollout_conversions using (user_id)"
        observed = observe(db, pages, rules, converters, "from rollout_conversions")
        cohorts = inputs.query("rollout_cohorts", start=rules.start, never=NEVER)
    finally:
        for name in steps:
            db.execute(f"drop table if exists temp.{name}")
    by_page = (cohorts[cohorts["page"] == page].astype({"variant": "category"}) for page in pages)
    return [found.instead(found.events, own) for found, own in zip(observed, by_page, strict=True)]


def _what_is_missing(trial: Trial, series: Series) -> str:
    if not series.known_after:
        return (
            f"No new user has clicked '{trial.experiment.name}' since the roll-out. "
            f"Keep logging its clicks, with the variant {trial.variant} or with none."
        )
    if series.known_before < MIN_HISTORY:
        return (
            f"A forecast needs {MIN_HISTORY} days of control users before the roll-out, "
            f"and there are {series.known_before}."
        )
    return f"Too few users of {trial.variant} had the whole window in the test to compare with."
