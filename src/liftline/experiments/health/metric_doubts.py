"""Metrics that have a figure, but perhaps not the one that was meant."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from liftline.common.tables import Status
from liftline.experiments.columns import challengers
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.roles import ReportedMetric
from liftline.metrics.names import names_a_delay, names_a_harm
from liftline.metrics.profile import ValueProfile
from liftline.metrics.unmeasured import Matches

_MANY_BLANKS = 0.1
_LEAST_GAP = 0.01
"""Between two arms' shares of blanks. It is a fifth of what lies beyond a 95th percentile."""


class Doubt(NamedTuple):
    place: int
    """Among the computed days."""
    status: Status
    detail: str


def metric_doubts(data: ExperimentData) -> list[list[Finding]]:
    """For each computed day."""
    doubts = [*_uneven_blanks(data)]
    for metric in data.metrics:
        sample, days = metric.narrowed(data.sample), data.timeline.computed
        doubts += _unsaid_direction(metric, len(days))
        for part in (part for measure in metric.definition.measures for part in measure.parts):
            matches = Matches(sample, metric.definition, part, days)
            doubts += [*_blanks(metric, matches), *_mixed_events(metric, matches)]
    found: list[list[Finding]] = [[] for _ in data.timeline.computed]
    for place, status, detail in doubts:
        found[place].append(Finding(status, detail))
    return found


def _unsaid_direction(metric: ReportedMetric, days: int) -> list[Doubt]:
    """A guardrail that is the wrong way up passes the variants that it should stop."""
    measure = metric.definition.measures[0]
    if metric.role == "secondary" or metric.definition.better or measure.adds_money:
        return []
    if measure.reads_values and names_a_delay(measure.column or ""):
        what = f"measures '{measure.column}'"
    elif len(measure.event) and all(map(names_a_harm, measure.event)):
        what = f"counts '{measure.event[0]}'"
    else:
        return []
    detail = (
        f"{metric.name} {what}, and more would be taken for better. "
        "Give it `better: lower`, or `better: higher` if that is meant."
    )
    return [Doubt(place, "fail", detail) for place in range(days)]


def _blanks(metric: ReportedMetric, matches: Matches) -> Iterator[Doubt]:
    column = matches.measure.column
    if not (column and matches.measure.reads_values):
        return
    for shares, what, outcome in (
        (matches.share_without_value(), "conversions", "are left out of it"),
        (matches.refunds_without_value(), "refunds", "take nothing off it"),
    ):
        # With no value at all, the metric is not measured, and that is said instead.
        for place in np.flatnonzero((shares > _MANY_BLANKS) & (matches.share_without_value() < 1)):
            detail = f"{shares[place]:.0%} of the {what} of {metric.name} have no '{column}'"
            yield Doubt(int(place), "warn", f"{detail}, and {outcome}.")


def _mixed_events(metric: ReportedMetric, matches: Matches) -> Iterator[Doubt]:
    """Orders per user count page views too, once those are logged. A return may be any event."""
    measure = matches.measure
    is_narrowed = measure.is_chosen or measure.value or metric.definition.after_days
    if not (is_narrowed or metric.needs_one_event):
        for place, events in matches.several_events():
            detail = f"{metric.name} counts {events} alike. Say which are meant, under `event`."
            yield Doubt(place, "warn", detail)


def _uneven_blanks(data: ExperimentData) -> Iterator[Doubt]:
    """Pages that are too slow to report their time make a slower variant look no slower."""
    if not any(metric.blank_share for metric in data.metrics):
        return
    for results in data.results:
        places = np.searchsorted(data.timeline.computed, results[0].group.days)
        for result in results:
            if metric := result.metric.blank_share:
                group, profile = replace(result.group, cuped=False), ValueProfile.plain(len(places))
                blanks = data.result(group, metric, profile, result.tests)
                is_uneven = challengers(blanks) & (blanks.sequential.low > _LEAST_GAP)
                for row in np.flatnonzero(is_uneven.any(axis=1)):
                    detail = _gap_words(result.metric, blanks, (row, is_uneven[row].argmax()))
                    yield Doubt(int(places[row]), "fail", detail)


def _gap_words(metric: ReportedMetric, blanks: MetricResult, at: tuple[np.intp, np.intp]) -> str:
    column, names = metric.definition.measures[-1].column, blanks.group.variants
    own, control = blanks.estimates.variant, blanks.estimates.control
    return (
        f"{metric.name} is not measured alike: '{column}' is blank in "
        f"{own.estimate.mean[at]:.1%} of its events in {names[at[1]]}, against "
        f"{control.estimate.mean[at]:.1%} in {names[0]}. If the blanks hide nothing, "
        f'leave them out with `where: "{column} is not null"`.'
    )
