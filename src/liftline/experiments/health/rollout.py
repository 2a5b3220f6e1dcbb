"""A roll-out that the log shows, and that nobody has recorded."""

import json
from collections.abc import Iterator

from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    for rollout in map(data.rollouts.get, data.days):
        if rollout is None:
            yield Finding("pass", "The log shows no roll-out.")
        elif rollout.recorded:
            yield Finding("pass", rollout.in_words())
        else:
            name = rollout.variant
            variant = name if name.isidentifier() else json.dumps(name, ensure_ascii=False)
            day = rollout.complete_on or "the day that everyone has it"
            advice = (
                "If that was not meant, check the assignment. Otherwise add "
                f"`outcome: {{variant: {variant}, day: {day}}}` to the experiment's file."
            )
            yield Finding("warn", f"{rollout.in_words()} {advice}")


ROLLOUT = HealthCheck("rollout", "Any roll-out in the log has been recorded.", _check)
