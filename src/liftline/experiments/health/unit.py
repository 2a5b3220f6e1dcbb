"""What is analysed as independent must be what was randomised."""

from collections.abc import Iterator
from datetime import date
from functools import cache, partial
from math import ceil

import numpy as np

from liftline.common.wording import plural
from liftline.engine.analysis import Inputs
from liftline.experiments import tables
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.hidden_unit import find_hidden_unit
from liftline.experiments.reconciliation import USER_RECONCILIATION

_BLANK_WARNS = 0.05
_LOOKS = 2 ** np.arange(7) - 1
"""Days after the first enrolment on which the clicks are searched. A finding holds in between."""
_ENOUGH_USERS = 1_000_000
_SAMPLED_USERS = 50_000
_BY_USER = Finding("pass", "No attribute explains the assignment.")


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    return _blanks(data, inputs) if data.experiment.unit else _searches(data, inputs)


def _blanks(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    unit, counts = data.experiment.unit, inputs.result(USER_RECONCILIATION).set_index("as_of")
    for blank, analysed in counts.loc[list(data.days), ["no_unit", "users_analysed"]].to_numpy():
        share = blank / max(blank + analysed, 1)
        detail = f"Left out for a blank {unit}: {plural(int(blank), 'user')} ({share:.1%})."
        if not blank:
            yield Finding("pass", f"No user is left out for a blank {unit}.", share)
        elif share <= _BLANK_WARNS:
            yield Finding("pass", detail, share)
        else:
            yield Finding("warn" if analysed else "fail", f"{detail} Check its logging.", share)


def _searches(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    if data.experiment.is_stated_by_user:
        yield from [Finding("pass", "Users were randomised, as `unit` states.")] * len(data.days)
        return
    looks = np.minimum(data.first_enrolment_day + _LOOKS, data.last_enrolment_day)
    looks = looks[np.append(0, data.enrolled_by(looks[:-1])) < _ENOUGH_USERS]
    search, asked = cache(partial(_search, data, inputs)), data.timeline.asked
    # A daily run takes yesterday's finding, and so reads no clicks between the looks.
    checks = inputs.result(tables.HEALTH_CHECKS)
    stored = checks[checks["check_name"] == "unit"][-1:]
    for day in asked:
        look = looks[looks <= day].max(initial=-1)
        if look < 0:
            yield _BY_USER
        elif look < asked[0] and len(stored):
            yield Finding(*stored[["status", "detail"]].iloc[0])
        else:
            yield search(int(look))


def _search(data: ExperimentData, inputs: Inputs, last_day: int) -> Finding:
    stride = max(ceil(data.enrolled_by(np.array([last_day]))[0] / _SAMPLED_USERS), 1)
    found = find_hidden_unit(data.experiment, inputs, _shared_days(data, last_day), stride)
    if found is None:
        return _BY_USER
    detail = (
        f"The variant follows {found.attribute}: users who share a value of it share their "
        "variant. If it is what was randomised, the intervals are too narrow until you add "
        f"`unit: {found.attribute}` to the experiment's file"
        f"{'' if found.is_on_clicks else ', and that column to the clicks'}. "
        "If users were, add `unit: user_id`."
    )
    return Finding("fail" if found.is_plain else "warn", detail)


def _shared_days(data: ExperimentData, last_day: int) -> list[date]:
    """Those on which several variants were meant to be served."""
    served = data.splits[data.splits["share"] > 0].groupby("day").size()
    is_shared = served.reindex(range(last_day + 1)).ffill() != 1
    return [data.experiment.date_of(day) for day in np.flatnonzero(is_shared)]


UNIT = HealthCheck(
    "unit", "The unit of the analysis is what was randomised.", _check, can_fail=True
)
