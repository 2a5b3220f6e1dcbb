"""Columns that the overall tables and the segments' tables have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.timeline import Block, Columns, first_that_applies
from liftline.stats.arrays import Bools, Floats
from liftline.stats.intervals import holm, mean_interval

_NOTHING_TO_MEASURE = "There is nothing to measure yet: no denominator, or no matured buyer."
_NO_SPREAD = "The values do not vary, or are too few, to give an interval."

Cause = tuple[Bools, str]
"""Where a figure is NULL, and why."""


def labels(result: MetricResult) -> Columns:
    names = np.resize(result.group.variants, result.group.sample.arms)
    return {"metric": result.metric.name, "variant": names}


def challengers(result: MetricResult) -> Bools:
    """The arms that are not controls."""
    return ~result.group.is_control


def firmness(data: ExperimentData, result: MetricResult, firm_on: Floats) -> Columns:
    return {
        "provisional": ~(firm_on <= result.group.days[:, None]),
        "firm_on": data.timeline.dates(firm_on),
    }


def level_columns(result: MetricResult) -> Columns:
    own, users = result.estimates.own.estimate, result.group.users
    low, high = mean_interval(own, result.alpha)
    return {
        **labels(result),
        "users": users,
        "units": own.units,
        "observed": result.estimates.observed,
        "estimate": own.mean,
        "ci_low": low,
        "ci_high": high,
        "reason": first_that_applies(
            (users == 0, "The variant has no users yet."),
            *unvalued(result),
            (np.isnan(own.mean), _NOTHING_TO_MEASURE),
            (own.users <= 1, "One user is too few for an interval."),
            (own.units == 1, "One unit is too few for an interval."),
            (np.isnan(low), _NO_SPREAD),
        ),
    }


def difference_columns(data: ExperimentData, result: MetricResult, *causes: Cause) -> Columns:
    return {
        **labels(result),
        **vars(result.comparison),
        "seq_low": result.sequential.low,
        "seq_high": result.sequential.high,
        **firmness(data, result, result.firm_on),
        "reason": comparison_reasons(result, *causes),
    }


def comparison_reasons(result: MetricResult, *causes: Cause) -> NDArray[Any]:
    """`causes` are the caller's own, and are tried last."""
    users, comparison = result.group.users, result.comparison
    fewest = np.minimum(users, users[:, result.group.controls])
    return first_that_applies(
        (fewest == 0, "The variant or the control has no users yet."),
        *unvalued(result),
        (np.isnan(result.firm_on), "The variant and the control were never served on one day."),
        (np.isnan(comparison.diff), _NOTHING_TO_MEASURE),
        (fewest == 1, "An arm of one user is too small for an interval."),
        (result.estimates.fewest_units == 1, "An arm of one unit is too small for an interval."),
        (np.isnan(comparison.diff_se), _NO_SPREAD),
        (np.isnan(comparison.lift), "The control's value is zero, so there is no lift."),
        *causes,
    )


def add_adjusted_p(blocks: Sequence[Block]) -> None:
    """Corrects each day's p-values over all of the blocks."""
    if not blocks:
        return
    days, p_values = (np.concatenate([b[name] for b in blocks]) for name in ("as_of", "p_value"))
    order = np.argsort(days, kind="stable")
    _, first, row = np.unique(days[order], return_index=True, return_inverse=True)
    place = np.arange(len(days)) - first[row]
    by_day = np.full((len(first), place.max(initial=0) + 1), np.nan)
    by_day[row, place] = p_values[order]
    p_values[order] = holm(by_day)[row, place]
    ends = np.cumsum([len(part["as_of"]) for part in blocks])
    for part, adjusted in zip(blocks, np.split(p_values, ends[:-1]), strict=True):
        part["p_adjusted"] = adjusted


def unvalued(result: MetricResult) -> list[Cause]:
    found = result.profile.unmeasured
    return [((found == each)[:, None], each.reason) for each in dict.fromkeys(found) if each]
