"""Registers the splitting of traffic."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from liftline.project.feature import Feature

if TYPE_CHECKING:
    from liftline.engine.analysis import Analysis
    from liftline.experiments.settings import Experiment
    from liftline.metrics.requests import Request
    from liftline.project.project import Project


class Traffic(Feature):
    def analyses(self) -> Sequence[Analysis[Any]]:
        from liftline.traffic.allocations import ALLOCATE

        return [ALLOCATE]

    def sums(self, experiment: Experiment, project: Project) -> Iterable[Request]:
        from liftline.experiments.roles import reported_metrics
        from liftline.multivariate.history import pattern_requests

        metrics = reported_metrics(experiment, project.settings.metrics)
        steering = metrics[:1] if experiment.traffic.policy != "fixed" else []
        return pattern_requests(
            experiment, [*steering, *(m for m in metrics if m.name == "conversion")]
        )
