"""Columns that the overall tables and the segments' tables have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftline.analysis.experiments.evidence import Evidence
from liftline.analysis.experiments.readout import Readout
from liftline.analysis.experiments.timeline import Block, Columns, first_that_applies
from liftline.stats.arrays import Bools, Floats
from liftline.stats.intervals import holm, mean_interval

NO_CONVERSIONS = "No conversions source is declared in liftline.yaml."
NO_REVENUE = "The conversions carry no revenue; set value_per_conversion."
_NOTHING_TO_MEASURE = "There is nothing to measure yet: no denominator, or no matured buyer."
_NO_SPREAD = "The values do not vary, or are too few, to give an interval."

Cause = tuple[Bools, str]
"""Where a figure is NULL, and why."""


def labels(readout: Readout) -> Columns:
    names = np.resize(readout.panel.variants, readout.panel.sample.arms)
    return {"metric": readout.metric.name, "variant": names}


def challengers(readout: Readout) -> Bools:
    """The arms that are not controls."""
    is_challenger: Bools = readout.panel.controls != np.arange(readout.panel.sample.arms)
    return is_challenger


def firmness(evidence: Evidence, readout: Readout, firm_on: Floats) -> Columns:
    return {
        "provisional": ~(firm_on <= readout.panel.days[:, None]),
        "firm_on": evidence.timeline.dates(firm_on),
    }


def level_columns(evidence: Evidence, readout: Readout) -> Columns:
    own, users = readout.measured.own.estimate, readout.panel.users
    low, high = mean_interval(own, readout.alpha)
    return {
        **labels(readout),
        "users": users,
        "observed": readout.measured.observed,
        "estimate": own.mean,
        "ci_low": low,
        "ci_high": high,
        "reason": first_that_applies(
            (users == 0, "The variant has no users yet."),
            _unvalued(evidence, readout),
            (np.isnan(own.mean), _NOTHING_TO_MEASURE),
            (own.users <= 1, "One user is too few for an interval."),
            (np.isnan(low), _NO_SPREAD),
        ),
    }


def difference_columns(evidence: Evidence, readout: Readout, *causes: Cause) -> Columns:
    return {
        **labels(readout),
        **vars(readout.comparison),
        "seq_low": readout.sequential.low,
        "seq_high": readout.sequential.high,
        **firmness(evidence, readout, readout.firm_on),
        "reason": comparison_reasons(evidence, readout, *causes),
    }


def comparison_reasons(evidence: Evidence, readout: Readout, *causes: Cause) -> NDArray[Any]:
    """`causes` are the caller's own, and are tried last."""
    users, comparison = readout.panel.users, readout.comparison
    fewest = np.minimum(users, users[:, readout.panel.controls])
    return first_that_applies(
        (fewest == 0, "The variant or the control has no users yet."),
        _unvalued(evidence, readout),
        (np.isnan(readout.firm_on), "The variant and the control were never served on one day."),
        (np.isnan(comparison.diff), _NOTHING_TO_MEASURE),
        (fewest == 1, "An arm of one user is too small for an interval."),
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


def _unvalued(evidence: Evidence, readout: Readout) -> Cause:
    text = NO_REVENUE if evidence.has_conversions else NO_CONVERSIONS
    return ~readout.valuation.known[:, None], text
