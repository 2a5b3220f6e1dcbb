"""Whether the attributes that choose and group users can be read, and predate the test."""

import json
from collections.abc import Iterator

import pandas as pd

from liftline.common import wording
from liftline.engine.analysis import Inputs
from liftline.engine.models.attributes import UNREADABLE_FAILS
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.screening import as_assigned, screened_counts, shares, uneven_variant

_MOST_SEGMENTS = 20


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    experiment, assigned = data.experiment, as_assigned(data, inputs)
    counts = screened_counts(experiment, inputs)
    clicked = counts[counts["has_row"].notna()]
    admitted = clicked[clicked["outcome"].isin(["waiting", "enrolled"])]
    for day in data.counted:
        so_far = clicked[clicked["day"] <= day]
        yield (
            _unreadable(so_far)
            or _changed_by_variant(assigned, admitted[admitted["day"] <= day], day)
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


def _changed_by_variant(data: ExperimentData, rows: pd.DataFrame, day: int) -> Finding | None:
    """A users table without times shows today's values, which the test may have changed."""
    names = data.experiment.segments if data.experiment.has_users else ()
    listed = {text: json.loads(text) for text in rows["segments"].dropna().unique()}
    for place, name in enumerate(names):
        segment = rows["segments"].map({text: listed[text][place] or "" for text in listed})
        largest = rows["users"].groupby(segment).sum().nlargest(_MOST_SEGMENTS).index
        for value in largest:
            marked = rows.assign(hits=rows["users"] * (segment == value))
            if variant := uneven_variant(data, marked, day, len(names) * len(largest)):
                own, others = shares(marked, day, variant)
                detail = (
                    f"`{name}` is {repr(value) if value else 'blank'} for {own:.1%} of users in "
                    f"{variant}, and {others:.1%} elsewhere. If the test changed it, its segments "
                    "mislead: give sources.users a `timestamp`, so that it is read as at enrolment."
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
