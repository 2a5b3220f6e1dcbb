"""Whether the variants activate alike. If not, the users who did are not comparable."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from liftline.common import wording
from liftline.common.days import periods
from liftline.common.settings import nearest
from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.screening import Balance, as_assigned, screened_counts
from liftline.experiments.settings import Experiment
from liftline.metrics.names import is_mistyped

_MISSED = 20
"""If this many should have activated on a day, that none did is no chance."""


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
            has_closed = users > 0 and day >= data.last_enrolment_day
            yield _nobody(data, inputs, day, has_closed)
        elif uneven := Balance(assigned, rows, day).uneven(waiting, hits):
            detail = (
                f"The variants do not activate alike: {wording.rate(uneven.share)} of users had "
                f"{event} in {uneven.variant}, and {wording.rate(uneven.share_elsewhere)} "
                "elsewhere, so those who did are not comparable. Activate on "
                "an event that comes before the variants differ, or remove `activation`."
            )
            yield Finding("fail", detail, activated / users)
        elif silent := _silent_days(rows, data.experiment):
            detail = (
                f"Nobody had {event} on {wording.listed(periods(silent))}, though users clicked as "
                "on other days. If the event was not logged, they are missing from the results."
            )
            yield Finding("warn", detail, activated / users)
        else:
            detail = f"{activated:,} of {users:,} users activated, alike in each variant."
            yield Finding("pass", detail, activated / users)


def _silent_days(rows: pd.DataFrame, experiment: Experiment) -> list[date]:
    """After the first activation. The feed checks pass over an event that is in no metric."""
    daily = rows.pivot_table("users", "day", "outcome", "sum", fill_value=0)
    daily = daily[daily["enrolled"].cumsum() > 0]
    active = daily[daily["enrolled"] > 0]
    rate = min(active["enrolled"].sum() / max(active["waiting"].sum(), 1), 1)
    is_silent = (daily["enrolled"] == 0) & (rate * daily["waiting"] >= _MISSED)
    return [experiment.date_of(day) for day in daily.index[is_silent]]


def _nobody(data: ExperimentData, inputs: Inputs, day: int, has_closed: bool) -> Finding:
    assert data.experiment.activation
    events, names = data.experiment.activation.event, inputs.query("event_names")
    today = pd.Timestamp(data.experiment.date_of(day))
    logged = names.loc[names["first_day"] <= today, "event"].tolist()
    detail = f"No user has had a conversion {' or '.join(map(repr, events))} since their click."
    if logged and set(logged).isdisjoint(events):
        meant = nearest(events[0], logged)
        detail += f" The nearest event in the log is '{meant}'."
        if is_mistyped(events[0], meant):
            return Finding("fail", detail)
    return Finding("fail" if has_closed else "warn", detail)


ACTIVATION = HealthCheck(
    "activation",
    "The same share of users activates in each variant.",
    _check,
    can_fail=True,
    applies=lambda experiment: experiment.activation is not None,
)
