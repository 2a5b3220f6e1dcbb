"""How much a short window leaves out."""

from collections.abc import Iterator

import numpy as np

from liftline.engine.analysis import Inputs
from liftline.experiments.after_window import AfterWindow, followed_sample
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.roles import followed_metric
from liftline.experiments.settings import FOLLOWED_DAYS
from liftline.metrics.sample import Sample

_LARGE_SHARE = 0.1
_LEAST_SHARE = 0.005
_ADVICE = f"A merely faster variant can win such a test; a {FOLLOWED_DAYS}-day window is safer."
_NEXT_TO_NONE = Finding("pass", "Next to nothing has come after the window.", 0)


def _check(data: ExperimentData, inputs: Inputs) -> list[Finding]:
    days = len(data.timeline.sources)
    if followed_metric(data.metrics).window >= FOLLOWED_DAYS:
        return [Finding("pass", f"The window is at least {FOLLOWED_DAYS} days.")] * days
    if (followed := followed_sample(data, inputs)) is None:
        return [_NEXT_TO_NONE] * days
    findings = list(_findings(data, followed))
    return [findings[place] for place in data.timeline.sources]


def _findings(data: ExperimentData, followed: Sample) -> Iterator[Finding]:
    for results in data.results:
        result = next(each for each in results if each.metric is followed_metric(data.metrics))
        after = AfterWindow.of(data, result, data.among(followed, result.group.variants))
        lead = np.nan_to_num(result.metric.sign * result.comparison.diff, nan=-np.inf)
        lead[:, 0] = -np.inf
        for place, arm in enumerate(lead.argmax(axis=1)):
            share = after.share[place, arm]
            is_undone = after.caught_up[place, arm] and result.gain_interval.low[place, arm] > 0
            if share >= _LARGE_SHARE or is_undone:
                yield Finding("warn", f"{after.words(place, arm)} {_ADVICE}", share)
            elif share >= _LEAST_SHARE:
                yield Finding("pass", after.words(place, arm), share)
            else:
                yield _NEXT_TO_NONE


LATE_CONVERSIONS = HealthCheck("late_conversions", "Few conversions come after the window.", _check)
