"""Users, and units, that saw more than one variant."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck, on_computed_days
from liftline.metrics.sample import integers
from liftline.metrics.units import Units
from liftline.stats.arrays import divide

_CROSSED_WARNS, _CROSSED_FAILS = 0.01, 0.1
_GRAVITY = ("pass", "warn", "fail")


def _check(data: ExperimentData) -> Iterator[Finding]:
    if (units := data.sample.units) is None:
        return _users(data)
    pairs = zip(_units(data, units), _users(data), strict=True)
    return (max(pair, key=lambda finding: _GRAVITY.index(finding.status)) for pair in pairs)


def _units(data: ExperimentData, units: Units) -> Iterator[Finding]:
    cohorts, name = data.sample.cohorts, data.experiment.unit
    for day in data.timeline.computed:
        mixing = units.mixing(cohorts, day)
        share = mixing.mixed / max(mixing.units, 1)
        detail = (
            f"{mixing.mixed:,} of {mixing.units:,} values of {name} have users in more than one "
            f"variant. {mixing.strays:.1%} of users are not in their unit's main one"
        )
        if mixing.is_broken:
            advice = (
                "Make each unit keep one variant. In a switchback, the unit is the block of time; "
                "if a variant was rolled out, record the `outcome`."
            )
            yield Finding("fail", f"{detail}. {advice}", share)
        elif mixing.mixed:
            is_notable = max(mixing.strays, mixing.divided / mixing.units) > _CROSSED_WARNS
            detail = f"{detail}, and count in the one that they saw."
            yield Finding("warn" if is_notable else "pass", detail, share)
        else:
            yield Finding("pass", f"No {name} has users in more than one variant.", share)


def _users(data: ExperimentData) -> Iterator[Finding]:
    cohorts, days = data.sample.cohorts, data.timeline.computed
    crossed_on = integers(data.observations.cohorts["crossed_on"])
    are_left_out = data.experiment.has_one_even_split
    # Those left out for crossing stay in this count; ids merged into another user do not.
    gone_on = np.where(are_left_out & (cohorts.left_on == crossed_on), np.inf, cohorts.left_on)
    everyone = replace(cohorts, left_on=gone_on)
    crossers = replace(everyone, day=np.maximum(cohorts.day, crossed_on))
    one = np.zeros_like(cohorts.arm)
    users, crossed = (rows.counted(days, days, one, 1)[:, 0] for rows in (everyone, crossers))
    fate = "are left out" if are_left_out else "stay in the first one they saw"
    for count, share in zip(crossed, divide(crossed, users, 0), strict=True):
        detail = f"{count:,.0f} users ({share:.1%}) saw more than one variant, and {fate}."
        if share > _CROSSED_FAILS:
            yield Finding("fail", f"{detail} Make each user keep one variant.", share)
        else:
            detail = detail if count else "No user saw more than one variant."
            yield Finding("warn" if share > _CROSSED_WARNS else "pass", detail, share)


MULTIPLE_EXPOSURE = HealthCheck(
    "multiple_exposure",
    "Few users, or units, have seen more than one variant.",
    on_computed_days(_check),
    can_fail=True,
)
