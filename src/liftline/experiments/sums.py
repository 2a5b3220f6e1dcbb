"""Which sums an experiment's analyses ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from liftline.experiments.heavy_users import watched_totals
from liftline.experiments.roles import ReportedMetric, followed_metric
from liftline.experiments.settings import FOLLOWED_DAYS, Experiment
from liftline.metrics.amounts import Amounts
from liftline.metrics.kinds.rate import Rate
from liftline.metrics.metric import Metric
from liftline.metrics.requests import Request, View
from liftline.metrics.series import TriangleOf
from liftline.metrics.tally import Activity, Tally
from liftline.metrics.unmeasured import Matching


def can_be_summed(experiment: Experiment) -> bool:
    """Errors by unit need each converter's rows."""
    return not experiment.unit


def requests_of(experiment: Experiment, metrics: Sequence[ReportedMetric]) -> Iterator[Request]:
    """Some come more than once."""
    cuped = experiment.cuped_days > 0
    yield Request(View(experiment.longest_window), Activity())
    for metric in metrics:
        view = view_of(experiment, metric)
        yield from (Request(view, tally) for tally in _tallies(metric.definition))
        for segment in (None, *experiment.segments):
            yield from _triangles(replace(view, segment=segment), metric, cuped)
        for part in metric.parts if metric.role == "guardrail" else ():
            yield from _triangles(view, part, cuped)
        if blanks := metric.blank_share:
            yield Request(view, TriangleOf(blanks.definition, 0, False))
    yield from (Request(view_of(experiment, m), tally) for m, tally in watched_totals(metrics))
    if (metric := followed_metric(metrics)).window < FOLLOWED_DAYS:
        yield Request(View(FOLLOWED_DAYS), Activity(metric.window))
        yield from _triangles(View(FOLLOWED_DAYS), metric, cuped)


def view_of(experiment: Experiment, metric: ReportedMetric) -> View:
    """That of `metric.narrowed(data.sample)`."""
    return View(experiment.longest_window).within(metric.window, metric.definition.is_same_day)


def _tallies(metric: Metric) -> Iterator[Tally]:
    yield from (Matching(metric, part) for measure in metric.measures for part in measure.parts)
    yield from (Amounts(metric, measure) for measure in metric.measures)


def _triangles(view: View, reported: ReportedMetric, cuped: bool) -> Iterator[Request]:
    metric = reported.definition
    for each in (metric, Rate(event=metric.outcome.event)):
        if not (each.needs_whole_window and view.segment):
            yield Request(view, TriangleOf(each, each.fixed_cap, cuped))
