"""Did the gain that the test measured hold once everyone got the winner?"""

from datetime import timedelta

import numpy as np
import pandas as pd

from liftline.analysis.checks.outcomes import Trial, cost_of, matured_users
from liftline.analysis.checks.result import Check
from liftline.analysis.contract import NEVER, Inputs, Observations
from liftline.analysis.studies.rows import series_rows
from liftline.settings.checks import Rollout
from liftline.stats.causal.counterfactual import MIN_HISTORY
from liftline.stats.causal.diagnostics import Status
from liftline.stats.causal.persistence import Fate, fate_of, forecast_rate
from liftline.stats.causal.regressors import Series

_FINDINGS: dict[Fate, tuple[Status, str]] = {
    "held": ("pass", "The gain held."),
    "shrank": ("warn", "A gain remains, but it is smaller than in the test."),
    "lost": ("fail", "The gain did not hold."),
    "open": ("warn", "It cannot be told yet whether the gain held."),
    "unforecastable": ("warn", "The forecast failed a placebo test, so the gain is in doubt."),
}
_MAX_DAYS_BEFORE = 365
_MAX_DAYS_AFTER = 56
_THIN_DAY = 0.1
"""A day with under this share of the usual users is too noisy to count as one."""


def check_rollout(trial: Trial, rollout: Rollout, inputs: Inputs) -> Check:
    experiment = trial.experiment
    first_result = rollout.day + timedelta(experiment.window_days)
    if inputs.days[-1] < first_result:
        detail = f"The first users since the roll-out on {rollout.day} mature on {first_result}."
        return Check("warn", detail)
    start = (rollout.day - experiment.start).days
    daily = _daily_means(trial, rollout, inputs, start)
    page = daily.pop(experiment.name)
    old, new = (
        cost_of(experiment, trial.metric, v) for v in (experiment.control_variant, trial.variant)
    )
    page -= np.where(page.index < start, old, new)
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
        f"{trial.phrase(trial.gain)}."
    )
    if unused := [name for name in rollout.controls if name not in controls]:
        detail += f" Too few days have new users to use {', '.join(unused)} as a control."
    days = [experiment.start + timedelta(day) for day in page.index]
    return Check(status, detail, gain, series_rows(fit).assign(day=days))


def _daily_means(trial: Trial, rollout: Rollout, inputs: Inputs, start: int) -> pd.DataFrame:
    """The metric by day of first click, a column a page; NaN where there are too few users."""
    experiment = trial.experiment
    pages = list(dict.fromkeys([experiment.name, *rollout.controls]))
    rows = inputs.query(
        "rollout_cohorts",
        experiment=experiment.name,
        control=experiment.control_variant,
        start=experiment.start,
        window_days=experiment.window_days,
        pages=pages,
        rollout_day=rollout.day,
    )
    # Pages stand in for variants, so that a metric means just what it means in the test.
    rows = rows.assign(variant=rows["page"], user=rows["buyer"], lag=0, valid_from=rows["day"])
    rows = rows.assign(left_on=NEVER).astype({"variant": "category", "event": "category"})
    is_cohort = rows["users"].notna()
    free = experiment.model_copy(update={"variants": {}})
    today = (inputs.days[-1] - experiment.start).days
    users = matured_users(
        Observations(rows[is_cohort], rows[~is_cohort]), free, trial.metric, today
    )
    users = users[users["day"].between(start - _MAX_DAYS_BEFORE, start + _MAX_DAYS_AFTER - 1)]
    by_day = users.groupby(["day", "variant"], observed=True)["outcome"]
    means, sizes = by_day.mean().unstack(), by_day.size().unstack()
    days = range(means.index.min(), means.index.max() + 1) if len(means) else range(0)
    usable = means.where(sizes >= _THIN_DAY * sizes.median())
    return usable.set_axis(list(usable.columns), axis="columns").reindex(index=days, columns=pages)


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
    return f"The test has too few users of {trial.variant} to say what gain to expect."
