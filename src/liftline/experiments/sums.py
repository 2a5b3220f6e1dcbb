"""Which sums an experiment's analyses ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from liftline.experiments.heavy_users import watched_totals
from liftline.experiments.logs_end import Waits
from liftline.experiments.roles import ReportedMetric, followed_metric
from liftline.experiments.settings import FOLLOWED_DAYS, Experiment
from liftline.metrics.amounts import Amounts
from liftline.metrics.kinds.rate import Rate
from liftline.metrics.metric import Metric
from liftline.metrics.requests import Request, View
from liftline.metrics.series import TotalsOf, TriangleOf
from liftline.metrics.tally import Activity, Tally
from liftline.metrics.unmeasured import Matching


def requests_of(experiment: Experiment, metrics: Sequence[ReportedMetric]) -> Iterator[Request]:
    """Some come more than once."""
    yield from (Request(View(experiment.longest_window), each) for each in (Activity(), Waits()))
    for metric in metrics:
        view = view_of(experiment, metric)
        yield from (Request(view, tally) for tally in _tallies(metric.definition))
        for segment in (None, *experiment.segments):
            yield from _triangles(experiment, replace(view, segment=segment), metric)
        for part in metric.parts if metric.role == "guardrail" else ():
            yield from _triangles(experiment, view, part)
        if blanks := metric.blank_share:
            yield from _means(experiment, view, blanks.definition, cuped=False)
    yield from (Request(view_of(experiment, m), tally) for m, tally in watched_totals(metrics))
    if (metric := followed_metric(metrics)).window < FOLLOWED_DAYS:
        yield Request(View(FOLLOWED_DAYS), Activity(metric.window))
        yield from _triangles(experiment, View(FOLLOWED_DAYS), metric)


def view_of(experiment: Experiment, metric: ReportedMetric) -> View:
    """That of `metric.narrowed(data.sample)`."""
    return View(experiment.longest_window).within(metric.window, metric.definition.is_same_day)


def _tallies(metric: Metric) -> Iterator[Tally]:
    yield from (Matching(metric, part) for measure in metric.measures for part in measure.parts)
    yield from (Amounts(metric, measure) for measure in metric.measures)
    yield from metric.tallies


def _triangles(experiment: Experiment, view: View, reported: ReportedMetric) -> Iterator[Request]:
    metric, cuped = reported.definition, experiment.cuped_days > 0
    yield Request(view, TriangleOf(Rate(event=metric.outcome.event), 0, cuped))
    if not metric.needs_whole_window:
        yield from _means(experiment, view, metric, cuped)
    elif not view.segment:
        yield Request(view, TriangleOf(metric, metric.fixed_cap, cuped))


def _means(experiment: Experiment, view: View, metric: Metric, cuped: bool) -> Iterator[Request]:
    yield Request(view, TriangleOf(metric, metric.fixed_cap, cuped))
    if experiment.unit:
        yield Request(replace(view, by_unit=True), TotalsOf(metric, metric.fixed_cap, cuped))
