"""Which sums an experiment's analyses ask for. Any other would have to load its rows."""

from collections.abc import Iterator, Mapping, Sequence

from liftline.experiments.heavy_users import watched_totals
from liftline.experiments.roles import ReportedMetric, followed_metric, reported_metrics
from liftline.experiments.settings import FOLLOWED_DAYS, Experiment
from liftline.metrics.amounts import Amounts
from liftline.metrics.kinds.rate import Rate
from liftline.metrics.metric import Metric
from liftline.metrics.summed import Request, TriangleOf, View
from liftline.metrics.tally import Activity, Tally
from liftline.metrics.unmeasured import Matching


def can_be_summed(experiment: Experiment) -> bool:
    """Factorial models and errors by unit need each converter's rows."""
    return not (experiment.factors or experiment.unit)


def requests_of(
    experiment: Experiment, declared: Mapping[str, Metric]
) -> list[tuple[Experiment, Sequence[Request]]]:
    """Those for the experiment's own rows and, if it has a short window, for its `followed`."""
    metrics, cuped = reported_metrics(experiment, declared), experiment.cuped_days > 0
    whole = View(experiment.longest_window)
    own = [Request(whole, Activity())]
    for metric in metrics:
        view = _narrowed(whole, metric)
        own += [Request(view, tally) for tally in _tallies(metric.definition)]
        for segment in (None, *experiment.segments):
            own += _triangles(View(view.window, view.same_day, segment), metric, cuped)
        for part in metric.parts if metric.role == "guardrail" else ():
            own += _triangles(view, part, cuped)
        if blanks := metric.blank_share:
            own.append(Request(view, TriangleOf(blanks.definition, 0, False)))
    own += [Request(_narrowed(whole, m), tally) for m, tally in watched_totals(metrics)]
    metric, view, later = followed_metric(metrics), View(FOLLOWED_DAYS), []
    if metric.window < FOLLOWED_DAYS:
        later = [Request(view, Activity(metric.window)), *_triangles(view, metric, cuped)]
    if experiment.longest_window >= FOLLOWED_DAYS:
        return [(experiment, _distinct([*own, *later]))]
    return [(experiment, _distinct(own)), (experiment.followed, _distinct(later))]


def _distinct(requests: Sequence[Request]) -> list[Request]:
    return list({request.key: request for request in requests}.values())


def _narrowed(view: View, metric: ReportedMetric) -> View:
    return view.within(metric.window, metric.definition.is_same_day)


def _tallies(metric: Metric) -> Iterator[Tally]:
    yield from (Matching(metric, part) for measure in metric.measures for part in measure.parts)
    yield from (Amounts(metric, measure) for measure in metric.measures)


def _triangles(view: View, reported: ReportedMetric, cuped: bool) -> Iterator[Request]:
    metric = reported.definition
    for each in (metric, Rate(event=metric.outcome.event)):
        if not (each.needs_whole_window and view.segment):
            yield Request(view, TriangleOf(each, each.fixed_cap, cuped))
