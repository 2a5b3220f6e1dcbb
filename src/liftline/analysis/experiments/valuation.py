"""What a metric's values look like on each day, judged from the events known by then."""

from dataclasses import dataclass

import numpy as np

from liftline.analysis.contract import NEVER
from liftline.analysis.experiments.sample import Sample
from liftline.settings.metrics import Measure, Metric
from liftline.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Valuation:
    """One entry a day."""

    known: Bools
    """False where revenue is needed and the conversions carry none."""
    step: Floats
    """The one value that every converter has, if there is one; else NaN."""
    cap: Floats
    """Zero for none."""
    signed: Bools
    """Whether a negative amount, such as a refund, has been counted."""


def value_metric(sample: Sample, metric: Metric, days: Ints, usual: float | None) -> Valuation:
    """`usual` is the experiment's value per conversion."""
    known, signed = np.full(len(days), True), np.full(len(days), False)
    step = np.full(len(days), 1.0 if metric.kind in ("rate", "retention") else np.nan)
    for measure in metric.measures:
        if measure.kind != "sum":
            continue
        rows = _counted(sample, metric, measure)
        known_on, value = sample.cells.known_on[rows], sample.events.value[rows]
        known &= (days < _first(known_on)) | (days >= _first(known_on[~np.isnan(value)]))
        signed |= days >= _first(known_on[value < 0])
        if metric.kind == "sum" and not (metric.cap or metric.cap_quantile):
            step = _single_value(sample.events.user[rows], known_on, value, days, usual)
    cap = np.full(len(days), metric.cap or 0.0)
    if metric.cap_quantile:
        cap = _buyers_quantile(sample, metric, days, metric.cap_quantile)
    return Valuation(known, step, cap, signed)


def _counted(sample: Sample, metric: Metric, measure: Measure) -> Bools:
    ever_counts = sample.cells.known_on < sample.cells.left_on
    return sample.matching(measure, sample.in_window(metric) & ever_counts)


def _first(days: Ints) -> int:
    return int(days.min(initial=NEVER))


def _single_value(
    user: Ints, known_on: Ints, value: Floats, days: Ints, usual: float | None
) -> Floats:
    """While all conversions are worth the same and nobody has two, money is a scaled rate."""
    since = 0 if usual else _first(known_on)
    step = usual or (value[known_on.argmin()] if len(value) else np.nan)
    repeats = np.maximum(known_on[1:], known_on[:-1])[user[1:] == user[:-1]]
    until = min(_first(known_on[value != step]), _first(repeats))
    return np.where((since <= days) & (days < until) & (step > 0), step, np.nan)


def _buyers_quantile(sample: Sample, metric: Metric, days: Ints, share: float) -> Floats:
    """Rounded, so that it seldom moves and many days share a triangle."""
    (measure,) = metric.measures
    rows = _counted(sample, metric, measure)
    user, amounts = sample.events.user[rows], sample.amounts(measure, rows)[rows]
    known_on, left_on = sample.cells.known_on[rows], sample.cells.left_on[rows]
    caps = np.zeros(len(days))
    for place, day in enumerate(days):
        totals = np.bincount(user, amounts * ((known_on <= day) & (day < left_on)))
        if (totals > 0).any():
            caps[place] = float(f"{np.quantile(totals[totals > 0], share):.2g}")
    return caps
