"""What a health check declares and gives."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from liftline.common.tables import Status
from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.settings import Experiment


class Finding(NamedTuple):
    status: Status
    detail: str
    value: float | None = None


class HealthCheck(NamedTuple):
    name: str
    description: str
    """What is true when it passes."""
    run: Callable[[ExperimentData, Inputs], Iterable[Finding]]
    """Gives a finding for each day asked."""
    can_fail: bool = False
    """A failure makes the day's decision `invalid`, so such a check is also one of Dagster's."""
    applies: Callable[[Experiment], bool] = lambda experiment: True


def on_computed_days(
    check: Callable[[ExperimentData], Iterable[Finding]],
) -> Callable[[ExperimentData, Inputs], list[Finding]]:
    """For a check that looks only at the users, and so repeats itself on unchanged days."""

    def run(data: ExperimentData, inputs: Inputs) -> list[Finding]:
        findings = list(check(data))
        return [findings[place] for place in data.timeline.sources]

    return run
