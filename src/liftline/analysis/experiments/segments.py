"""Estimates and comparisons within the segments of each attribute."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from liftline.analysis.contract import Results
from liftline.analysis.experiments import tables
from liftline.analysis.experiments.columns import (
    add_adjusted_p,
    challengers,
    difference_columns,
    level_columns,
)
from liftline.analysis.experiments.evidence import Evidence
from liftline.analysis.experiments.panel import Panel
from liftline.analysis.experiments.readout import Readout
from liftline.analysis.experiments.sample import places
from liftline.analysis.experiments.timeline import block
from liftline.stats.arrays import Bools, Floats, Ints, divide

_MOST_SEGMENTS = 20
_MOST_ARMS = 2000


@dataclass(frozen=True)
class _Breakdown:
    attribute: str
    segments: NDArray[Any]
    shown: Bools
    """Days × segments: the largest on each day."""
    panel: Panel


def segment_tables(evidence: Evidence) -> Results:
    levels, differences = [], []
    for whole in evidence.panels if evidence.experiment.segments else ():
        found = (_break_down(evidence, whole, name) for name in evidence.experiment.segments)
        breakdowns = [breakdown for breakdown in found if breakdown]
        per_segment = (evidence.experiment.arm_count - 1) * len(evidence.metrics)
        segments = sum(breakdown.shown.sum(axis=1, keepdims=True) for breakdown in breakdowns)
        for breakdown in breakdowns:
            panel, variants = breakdown.panel, len(whole.variants)
            shown = np.repeat(breakdown.shown, variants, axis=1) & evidence.shown(panel)
            names = np.repeat(breakdown.segments, variants)
            labels = {"attribute": breakdown.attribute, "segment": names}
            for readout in evidence.read(panel, np.maximum(segments, 1.0) * per_segment):
                columns = {**labels, **level_columns(evidence, readout)}
                levels.append(block(panel.days, shown, columns))
                columns = {**labels, **difference_columns(evidence, readout)}
                columns["heterogeneity_p"] = _heterogeneity(readout, shown)
                differences.append(block(panel.days, shown & challengers(readout), columns))
    add_adjusted_p(differences)
    return {
        tables.SEGMENT_ESTIMATES: evidence.timeline.table(levels),
        tables.SEGMENT_COMPARISONS: evidence.timeline.table(differences),
    }


def _break_down(evidence: Evidence, whole: Panel, attribute: str) -> _Breakdown | None:
    frames = evidence.observations.cohorts, evidence.observations.events
    columns = [frame[f"segment:{attribute}"] for frame in frames]
    names, variants = columns[0].array.categories.sort_values(), len(whole.variants)
    most = min(_MOST_SEGMENTS, max(_MOST_ARMS // variants, 2))
    largest = _largest(evidence, places(columns[0], names), whole.days, most)
    chosen = np.unique(np.concatenate(largest))
    if not len(chosen):
        return None
    arms = []
    for frame, column in zip(frames, columns, strict=True):
        segment, variant = places(column, names[chosen]), places(frame["variant"], whole.variants)
        arms.append(np.where(np.minimum(segment, variant) >= 0, segment * variants + variant, -1))
    panel = replace(whole, sample=evidence.sample.regrouped(len(chosen) * variants, *arms))
    shown = np.array([np.isin(chosen, on_day) for on_day in largest])
    return _Breakdown(attribute, names[chosen].to_numpy(object), shown, panel)


def _largest(evidence: Evidence, segment: Ints, days: Ints, most: int) -> list[Ints]:
    cohorts, largest = evidence.sample.cohorts, []
    for day in days:
        users = np.bincount(segment, cohorts.users_on(day))
        top = np.argsort(-users, kind="stable")[:most]
        largest.append(top[users[top] > 0])
    return largest


def _heterogeneity(readout: Readout, shown: Bools) -> Floats:
    shape = (len(shown), -1, len(readout.panel.variants))
    usable = (shown & (readout.cautious.se > 0)).reshape(shape)
    diff = np.where(usable, readout.cautious.centre.reshape(shape), 0)
    weight = np.where(usable, divide(1, readout.cautious.se**2).reshape(shape), 0)
    common = divide((weight * diff).sum(axis=1), weight.sum(axis=1))
    misfit = (weight * (diff - common[:, None]) ** 2).sum(axis=1)
    freedom = usable.sum(axis=1) - 1
    p_value = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), misfit), np.nan)
    return np.tile(p_value, usable.shape[1])
