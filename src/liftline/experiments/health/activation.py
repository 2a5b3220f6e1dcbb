"""Whether the variants activate alike. If not, the users who did are not comparable."""

from collections.abc import Iterator

from liftline.common import wording
from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.screening import Balance, as_assigned, screened_counts


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    assert data.experiment.activation
    event = " or ".join(map(repr, data.experiment.activation.event))
    counts, assigned = screened_counts(data.experiment, inputs), as_assigned(data, inputs)
    admitted = counts[counts["outcome"].isin(["waiting", "enrolled"])]
    for day in data.counted:
        rows = admitted[admitted["day"] <= day]
        waiting, hits = (
            (rows["users"] * (rows["outcome"] == outcome)).to_numpy()
            for outcome in ("waiting", "enrolled")
        )
        users, activated = waiting.sum(), hits.sum()
        if not activated:
            yield Finding("warn", f"No user has had a conversion {event} since their click.")
        elif uneven := Balance(assigned, rows, day).uneven(waiting, hits):
            detail = (
                f"The variants do not activate alike: {wording.rate(uneven.share)} of users had "
                f"{event} in {uneven.variant}, and {wording.rate(uneven.share_elsewhere)} "
                "elsewhere, so those who did are not comparable. Activate on "
                "an event that comes before the variants differ, or remove `activation`."
            )
            yield Finding("fail", detail, activated / users)
        else:
            detail = f"{activated:,} of {users:,} users activated, alike in each variant."
            yield Finding("pass", detail, activated / users)


ACTIVATION = HealthCheck(
    "activation",
    "The same share of users activates in each variant.",
    _check,
    can_fail=True,
    applies=lambda experiment: experiment.activation is not None,
)
