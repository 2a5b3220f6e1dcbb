"""How long users took to convert before the experiment began, whatever they clicked on."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from math import ceil

import numpy as np
import pandas as pd

from liftline.common.days import Period
from liftline.common.sql_templates import analysis_sql
from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.engine.models.in_memory import Rules, observe
from liftline.experiments import tables
from liftline.experiments.roles import ReportedMetric, reported_metrics
from liftline.experiments.settings import Experiment
from liftline.experiments.stats.delay_curves import lag_curves
from liftline.experiments.stats.tail_bound import LagCurve
from liftline.metrics.sample import Sample
from liftline.stats.arrays import pick
from liftline.stats.calendar import WEEK

_MATURED_DAYS = 28
"""History reaches back far enough for this many days of users to have had the whole window."""
_MOST_CLICKS = 2_000_000
"""A sample of this size gives the curve as well as a call needs it."""
_MOST_READINGS = 12
_EARLIER = "earlier"

History = Sequence[tuple[int, LagCurve]]
"""Each curve, after the day from which it holds, counted from the start. They are in order."""


def read_history(experiment: Experiment, inputs: Inputs) -> dict[str, History]:
    """By metric."""
    found: dict[str, list[tuple[int, LagCurve]]] = {}
    stored = inputs.result(tables.DELAY_HISTORY)
    for (metric, as_of), rows in stored.groupby(["metric", "as_of"]) if len(stored) else ():
        curve = LagCurve(*rows[["users", "mean", "variance"]].to_numpy(np.float64).T)
        found.setdefault(metric, []).append((experiment.day_number(as_of), curve))
    return dict(found)


def measure_history(experiment: Experiment, inputs: Inputs) -> Results:
    """It is read on the first day and, if the logs are too young to give it all, week by week."""
    metrics = with_history(reported_metrics(experiment, inputs.project.settings.metrics))
    if not metrics:
        return {}
    start, window = experiment.start, max(metric.window for metric in metrics)
    wanted = start - timedelta(window + _MATURED_DAYS)
    period = Period(max(wanted, inputs.project.settings.start), start - timedelta(1))
    step = window if period.first == wanted else max(WEEK, ceil(window / _MOST_READINGS))
    days = [day for n in range(0, window, step) if (day := start + timedelta(n)) in inputs.days]
    if not days or period.first > period.last:
        return {}
    query = "select count(*) from clicks where day between ? and ?"
    [(clicks,)] = inputs.db.execute(query, [period.first, period.last]).fetchall()
    if not clicks:
        return {}
    stride, frames = ceil(clicks / _MOST_CLICKS), []
    for day in days:
        sample = _earlier_users(experiment, metrics, inputs, period, day, stride)
        for name, curve in curves_by_metric(sample, metrics, (day - period.first).days):
            columns = {"users": curve.users, "mean": curve.means, "variance": curve.variances}
            labels = {"as_of": day, "metric": name, "lag": np.arange(len(curve.users))}
            frames.append(pd.DataFrame(labels | columns))
    return {tables.DELAY_HISTORY: pd.concat(frames)} if frames else {}


def with_history(metrics: Sequence[ReportedMetric]) -> list[ReportedMetric]:
    """The means on which an early call or its gain can rest."""
    return [
        part
        for metric in metrics
        if metric.role != "secondary" or metric.name in ("revenue", "profit")
        for part in (metric, *metric.parts)
        if part.adds_up and part.window > WEEK
    ]


def curves_by_metric(
    sample: Sample, metrics: Sequence[ReportedMetric], day: int
) -> Iterator[tuple[str, LagCurve]]:
    """Of a sample with one arm."""
    for metric in metrics:
        curves = lag_curves(metric.narrowed(sample).triangle(metric.definition), np.array([day]))
        yield metric.name, pick(curves, (0, 0))


def _earlier_users(
    experiment: Experiment,
    metrics: Sequence[ReportedMetric],
    inputs: Inputs,
    period: Period,
    day: date,
    stride: int,
) -> Sample:
    """As known on `day`, had everyone who clicked in the period been enrolled in one variant."""

    def events(log: str, last_day: date) -> str:
        bounds = {"first_day": period.first, "last_day": last_day, "as_of": day}
        return analysis_sql("earlier_events", log=log, stride=stride, **bounds)

    window = max(metric.window for metric in metrics)
    labels = f"'{_EARLIER}' as experiment, '{_EARLIER}' as variant"
    clicks = events("clicks", period.last)
    clicks = f"select day, timestamp, _date_only, user_id, {labels} from ({clicks})"
    measured, skipped = [m.definition for m in metrics], experiment.unmeasured_activations
    rules = Rules(period.first, window, measured, mere_activations=skipped)
    [seen] = observe(inputs.db, [_EARLIER], rules, clicks, events("conversions", day))
    return Sample.of(seen, [_EARLIER], window, experiment.value_per_conversion)


DELAY_HISTORY: Analysis[Experiment] = Analysis(
    name="delay_history",
    description="Earlier users' delays, which say how much a control still has coming.",
    folder="experiments",
    tables=(tables.DELAY_HISTORY,),
    run=measure_history,
    reads=("clicks", "conversions", "user_links"),
    every_day=True,
    also_depends_on=lambda experiment, project: experiment.unmeasured_activations,
    applies=lambda experiment, project: (
        experiment.longest_window > WEEK and not experiment.activation
    ),
)
