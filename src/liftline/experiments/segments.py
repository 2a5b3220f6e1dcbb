"""Estimates and comparisons within the segments of each attribute."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from liftline.engine.analysis import Results
from liftline.experiments import tables
from liftline.experiments.columns import (
    add_adjusted_p,
    challengers,
    difference_columns,
    level_columns,
)
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.timeline import block
from liftline.metrics.arm_group import ArmGroup
from liftline.metrics.sample import places
from liftline.metrics.summed import by_segment
from liftline.stats.arrays import Bools, Floats, Ints, divide

_MOST_SEGMENTS = 20
_MOST_ARMS = 2000


@dataclass(frozen=True)
class _Breakdown:
    attribute: str
    segments: NDArray[Any]
    shown: Bools
    """Days × segments: the largest on each day."""
    group: ArmGroup


def segment_tables(data: ExperimentData) -> Results:
    levels, differences = [], []
    for whole in data.groups if data.experiment.segments else ():
        found = (_break_down(data, whole, name) for name in data.experiment.segments)
        breakdowns = [breakdown for breakdown in found if breakdown]
        per_segment = (data.experiment.arm_count - 1) * len(data.metrics)
        segments = sum(breakdown.shown.sum(axis=1, keepdims=True) for breakdown in breakdowns)
        for breakdown in breakdowns:
            group, variants = breakdown.group, len(whole.variants)
            shown = np.repeat(breakdown.shown, variants, axis=1) & data.shown(group)
            names = np.repeat(breakdown.segments, variants)
            labels = {"attribute": breakdown.attribute, "segment": names}
            for result in data.read(group, np.maximum(segments, 1.0) * per_segment):
                columns = {**labels, **level_columns(result)}
                levels.append(block(group.days, shown, columns))
                columns = {**labels, **difference_columns(data, result)}
                columns["heterogeneity_p"] = _heterogeneity(result, shown)
                differences.append(block(group.days, shown & challengers(result), columns))
    add_adjusted_p(differences)
    return {
        tables.SEGMENT_ESTIMATES: data.timeline.table(levels),
        tables.SEGMENT_COMPARISONS: data.timeline.table(differences),
    }


def _break_down(data: ExperimentData, whole: ArmGroup, attribute: str) -> _Breakdown | None:
    column = data.observations.cohorts[f"segment:{attribute}"]
    names, variants = column.array.categories.sort_values(), len(whole.variants)
    most = min(_MOST_SEGMENTS, max(_MOST_ARMS // variants, 2))
    largest = _largest(data, places(column, names), whole.days, most)
    chosen = np.unique(np.concatenate(largest))
    if not len(chosen):
        return None
    sample = by_segment(data.sample, data.observations, whole.variants, attribute, names[chosen])
    group = replace(whole, sample=sample)
    shown = np.array([np.isin(chosen, on_day) for on_day in largest])
    return _Breakdown(attribute, names[chosen].to_numpy(object), shown, group)


def _largest(data: ExperimentData, segment: Ints, days: Ints, most: int) -> list[Ints]:
    cohorts, largest = data.sample.cohorts, []
    for day in days:
        users = np.bincount(segment, cohorts.users_on(day))
        top = np.argsort(-users, kind="stable")[:most]
        largest.append(top[users[top] > 0])
    return largest


def _heterogeneity(result: MetricResult, shown: Bools) -> Floats:
    shape = (len(shown), -1, len(result.group.variants))
    se = result.cautious.se * result.estimates.allowance
    usable = (shown & (se > 0)).reshape(shape)
    diff = np.where(usable, result.cautious.centre.reshape(shape), 0)
    weight = np.where(usable, divide(1, se**2).reshape(shape), 0)
    common = divide((weight * diff).sum(axis=1), weight.sum(axis=1))
    misfit = (weight * (diff - common[:, None]) ** 2).sum(axis=1)
    freedom = usable.sum(axis=1) - 1
    p_value = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), misfit), np.nan)
    return np.tile(p_value, usable.shape[1])
