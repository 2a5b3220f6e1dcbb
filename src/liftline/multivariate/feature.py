"""Registers multivariate tests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from liftline.project.feature import Feature

if TYPE_CHECKING:
    from liftline.engine.analysis import Analysis
    from liftline.experiments.settings import Experiment
    from liftline.metrics.requests import Request
    from liftline.project.project import Project


class Multivariate(Feature):
    def analyses(self) -> Sequence[Analysis[Any]]:
        from liftline.multivariate.factor_effects import FACTORIAL

        return [FACTORIAL]

    def sums(self, experiment: Experiment, project: Project) -> Iterable[Request]:
        from liftline.experiments.roles import reported_metrics
        from liftline.multivariate.history import pattern_requests

        if not experiment.factors:
            return ()
        metrics = reported_metrics(experiment, project.settings.metrics)
        return pattern_requests(experiment, metrics, experiment.segments)
