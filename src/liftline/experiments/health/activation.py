"""Whether the variants activate alike. If not, the users who did are not comparable."""

from collections.abc import Iterator

from liftline.common import wording
from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.screening import as_assigned, screened_counts, shares, uneven_variant


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    assert data.experiment.activation
    event = " or ".join(map(repr, data.experiment.activation.event))
    counts, assigned = screened_counts(data.experiment, inputs), as_assigned(data, inputs)
    rows = counts[counts["outcome"].isin(["waiting", "enrolled"])]
    is_waiting = rows["outcome"] == "waiting"
    rows = rows.assign(users=rows["users"] * is_waiting, hits=rows["users"] * ~is_waiting)
    for day in data.counted:
        users, activated = rows.loc[rows["day"] <= day, ["users", "hits"]].sum()
        if not activated:
            detail = f"None of {wording.plural(users, 'user')} has had a conversion {event} yet."
            yield Finding("warn", detail, 0 if users else None)
        elif variant := uneven_variant(assigned, rows, day):
            own, others = shares(rows, day, variant)
            detail = (
                f"The variants do not activate alike: {own:.1%} of users had {event} in {variant}, "
                f"and {others:.1%} elsewhere, so those who did are not comparable. Activate on "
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
