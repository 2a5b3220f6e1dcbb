"""Whether the attributes that choose and group users can be read, and predate the test."""

import json
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache, partial

import numpy as np
import pandas as pd

from liftline.common import wording
from liftline.engine.analysis import Inputs
from liftline.engine.models.attributes import UNREADABLE_FAILS
from liftline.engine.screened_clicks import attribute_columns
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.screening import Balance, as_assigned, screened_counts
from liftline.metrics.observations import NEVER
from liftline.sources.reading import attribute_column

_MOST_SEGMENTS = 20
_SEARCHED_DAYS = 3
_USUALLY_FOUND, _HARDLY_FOUND = 0.5, 0.1
_FEWEST_USERS = 30
_RESPELT = Finding(
    "warn",
    "No user has a row in the users table, whose ids differ from the clicks' in case, in leading "
    "zeros or by a trailing .0. Spell them alike, as with `computed: {user_id: …}` in the source.",
)


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    experiment, assigned = data.experiment, as_assigned(data, inputs)
    counts = screened_counts(experiment, inputs)
    clicked = counts[counts["has_row"].notna()]
    admitted = clicked[clicked["outcome"].isin(["waiting", "enrolled"])]
    respelt_from = cache(partial(_respelt_from, data, inputs, clicked))
    of_users = attribute_columns(inputs, "users")
    segments = [name for name in experiment.segments if attribute_column(name, "users") in of_users]
    for day in data.counted:
        so_far = clicked[clicked["day"] <= day]
        yield (
            _unreadable(so_far)
            or (_RESPELT if _nobody_has_a_row(data, so_far) and respelt_from() <= day else None)
            or _out_of_date(data, so_far)
            or _changed_by_variant(assigned, segments, admitted[admitted["day"] <= day], day)
            or _found(data, so_far)
        )


def _unreadable(rows: pd.DataFrame) -> Finding | None:
    causes = rows.groupby("unreadable")["users"].sum()
    if causes.empty:
        return None
    share = causes.max() / rows["users"].sum()
    detail = (
        f"For {wording.plural(causes.max(), 'user')}, {causes.idxmax()}, as `exclude` or `where` "
        "needs, and is taken as blank. `liftline check` shows such a value."
    )
    return Finding("fail" if share > UNREADABLE_FAILS else "warn", detail, share)


def _nobody_has_a_row(data: ExperimentData, rows: pd.DataFrame) -> bool:
    """That alone is no fault: the table may list only staff, or the users be anonymous."""
    return data.experiment.has_users and len(rows) > 0 and not rows["has_row"].any()


def _respelt_from(data: ExperimentData, inputs: Inputs, rows: pd.DataFrame) -> int:
    first_day = data.experiment.date_of(rows["day"].min())
    period = {"first_day": first_day, "last_day": first_day + timedelta(_SEARCHED_DAYS - 1)}
    [found] = inputs.query("respelt_users", experiment=data.experiment.name, **period)["day"]
    return NEVER if pd.isna(found) else data.experiment.day_number(found.date())


def _out_of_date(data: ExperimentData, rows: pd.DataFrame) -> Finding | None:
    """Most users had a row, and for two days or more hardly any have. An export may lag by one."""
    counts = rows[["day", "users"]].assign(found=rows["users"] * rows["has_row"].astype(bool))
    daily = counts.groupby("day").sum()
    last_known = daily.index[daily["found"] > _HARDLY_FOUND * daily["users"]].max()
    earlier, later = daily[daily.index <= last_known], daily[daily.index > last_known]
    before, since = earlier.sum(), later.sum()
    if len(later) < 2 or min(before["users"], since["users"]) < _FEWEST_USERS:
        return None
    if (usual := before["found"] / before["users"]) < _USUALLY_FOUND:
        return None
    first_day = data.experiment.date_of(later.index[0])
    detail = (
        f"From {first_day}, {since['found']:,} of {since['users']:,} users had a row in the users "
        f"table, against {usual:.0%} before, so their attributes are blank. Is the table out of "
        "date, or have its ids changed?"
    )
    return Finding("warn", detail, since["found"] / since["users"])


def _changed_by_variant(
    data: ExperimentData, names: Sequence[str], rows: pd.DataFrame, day: int
) -> Finding | None:
    """A users table without times shows today's values, which the test may have changed."""
    if not names or rows.empty:
        return None
    balance, users = Balance(data, rows, day), rows["users"].to_numpy()
    combination, texts = pd.factorize(rows["segments"])
    values = pd.DataFrame(map(json.loads, texts), columns=list(data.experiment.segments))
    for name in names:
        places, distinct = pd.factorize(values[name].fillna(""), sort=True)
        segment = places[combination]
        largest = np.argsort(-np.bincount(segment, users), kind="stable")[:_MOST_SEGMENTS]
        tests = len(names) * len(largest)
        for place in largest:
            if uneven := balance.uneven(users, users * (segment == place), tests):
                detail = (
                    f"`{name}` is {repr(distinct[place]) if distinct[place] else 'blank'} for "
                    f"{wording.rate(uneven.share)} of users in {uneven.variant}, and "
                    f"{wording.rate(uneven.share_elsewhere)} elsewhere. If the test changed it, "
                    "its segments mislead: give sources.users a `timestamp`, so that it is read "
                    "as at enrolment."
                )
                return Finding("warn", detail)
    return None


def _found(data: ExperimentData, rows: pd.DataFrame) -> Finding:
    users, found = rows["users"].sum(), rows.loc[rows["has_row"].astype(bool), "users"].sum()
    if users and rows["outcome"].isin(["ruled_out", "outside_where"]).all():
        return Finding("warn", f"`exclude` and `where` leave none of the {users:,} users.")
    if not data.experiment.has_users:
        return Finding("pass", "The attributes that `exclude` and `where` use can be read.")
    detail = f"{found:,} of {users:,} users had a row in the users table at their first click."
    return Finding("pass", detail, found / users if users else None)


ATTRIBUTES = HealthCheck(
    "attributes",
    "The attributes that choose and group users can be read, and do not depend on the variant.",
    _check,
    can_fail=True,
    applies=lambda experiment: experiment.reads_attributes,
)
