"""Whether there is anything to analyse."""

from collections.abc import Iterator

import numpy as np

from liftline.experiments.experiment_data import TOP_PATTERNS, ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck, on_computed_days
from liftline.experiments.settings import MAX_VARIANTS, Experiment
from liftline.metrics.unmeasured import NO_SOURCE


def _check(data: ExperimentData) -> Iterator[Finding]:
    sample, days = data.sample, data.timeline.computed
    is_large = data.experiment.arm_count > MAX_VARIANTS
    for day in days:
        if day < data.first_enrolment_day:
            yield Finding("warn", no_clicks(data.experiment))
        elif not data.has_conversions:
            yield Finding("warn", NO_SOURCE.reason)
        elif data.last_enrolment_day + sample.window <= day < data.first_conversion_day:
            # It would otherwise be called a tie.
            yield Finding("fail", "The test has ended without one conversion by an enrolled user.")
        elif day < data.first_conversion_day:
            detail = "No conversion matches an enrolled user yet. Do both logs use the same ids?"
            yield Finding("warn", detail)
        elif is_large and (seen := np.count_nonzero(sample.users_on(day)[1:])) >= MAX_VARIANTS:
            detail = (
                f"{seen:,} patterns beside the control have users. Only the control and the "
                f"{TOP_PATTERNS} with the most users are estimated and compared one by one."
            )
            yield Finding("warn", detail)
        else:
            yield Finding("pass", "Users are enrolled, and conversions match them.")


def no_clicks(experiment: Experiment) -> str:
    if experiment.exclude or experiment.where or experiment.activation:
        return "No user counts yet; `user_reconciliation` says what became of those who clicked."
    return (
        f"No click since {experiment.start} has the experiment '{experiment.name}' "
        "and a declared variant."
    )


DATA_FOUND = HealthCheck(
    "data_found",
    "Users are enrolled, and conversions match them.",
    on_computed_days(_check),
    can_fail=True,
)
