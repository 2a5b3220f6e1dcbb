"""A campaign's users, visits and daily totals, aggregated in SQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from liftline.common.days import Period
from liftline.common.errors import InputError
from liftline.common.settings import nearest
from liftline.common.sql import identifier, literal
from liftline.common.sql_templates import analysis_sql
from liftline.engine.analysis import Inputs
from liftline.engine.models.people import condition_attributes
from liftline.engine.sales import Sales
from liftline.sources.reading.conditions import Condition
from liftline.sources.reading.rows import key
from liftline.stats.arrays import Bools, Floats
from liftline.studies.covariates import encode
from liftline.studies.settings import CampaignStudy
from liftline.studies.stats.campaign import history_windows
from liftline.studies.stats.risk_sets import Visits
from liftline.studies.stats.units import Units

_BLANK = "null::varchar"
_MAX_CLICKERS = 200_000
_MAX_CONTROLS = 300_000
_MAX_VISITS = 600_000
_STEPS = {
    "campaign_events": "view",
    "campaign_sample": "table",
    "campaign_sampled_events": "table",
    "campaign_users": "table",
}
_NOT_ATTRIBUTES = ("timestamp", "day", "user_id", "click_id")


@dataclass(frozen=True)
class CampaignLogs:
    """People are numbered by their `place` in the order of their ids.

    Where they are many they are a sample, and each has a `weight`: see `campaign_sample.sql`.
    """

    study: CampaignStudy
    inputs: Inputs
    span: Period
    """From the first day of the history to the last day of the period so far."""

    @property
    def pre_days(self) -> int:
        return (self.study.start - self.span.first).days

    @property
    def days(self) -> int:
        return (self.span.last - self.study.start).days + 1

    @cached_property
    def sales(self) -> Sales:
        study, span = self.study, self.span
        return Sales(self.inputs, study.event, span.first, span.last, study.outcome == "revenue")

    @cached_property
    def users(self) -> pd.DataFrame:
        return self.inputs.db.sql(
            "select * exclude (person, place, click_day, is_visitor), "
            "click_day is not null as clicked from campaign_users where is_known order by place"
        ).df()

    @cached_property
    def new_clickers(self) -> int:
        query = "select coalesce(sum(weight), 0) from campaign_users where not is_known"
        return round(float(self.inputs.db.execute(query).fetchall()[0][0]))

    @property
    def clickers(self) -> pd.DataFrame:
        """The known ones, or a random sample of them."""
        return self.users.loc[self.users["clicked"] & self.is_drawn, ["weight", "outcome"]]

    @property
    def is_drawn(self) -> Bools:
        """The other users were read only because they visited."""
        return np.asarray(self.users["weight"] > 0)

    def count(self, flag: str) -> int:
        """Of all the known users."""
        return round(float(self.users["weight"] @ self.users[flag]))

    @cached_property
    def traits(self) -> pd.DataFrame:
        return self.users.filter(like="segment_").set_axis(self.study.segments, axis="columns")

    def clicker_ids(self) -> pd.Series:
        query = "select place, person from campaign_users where is_known and click_day is not null"
        ids = self.inputs.db.sql(query).df().set_index("place")["person"]
        return ids.reindex(self.users.index)

    def units(self) -> Units:
        users = self.users
        treated = users["clicked"].to_numpy(bool)
        history, purchases, visits = (
            users.filter(like=f"{name}_").to_numpy(float)
            for name in ("history", "purchases", "visits")
        )
        return replace(
            Units.independent(
                users["outcome"].to_numpy(float), treated, history, encode(self.traits, treated)
            ),
            activity={"conversions": purchases, "visits": visits},
            window_names=tuple(
                f"{-first} to {1 - after} days before"
                for first, after in history_windows(self.pre_days)
            ),
        )

    def visits(self) -> Visits:
        rows = self.inputs.query("campaign_visits", days=self.days, max_rows=_MAX_VISITS)
        person, day, click_day = rows[["place", "elapsed", "first_click"]].to_numpy(np.int64).T
        return Visits(person, day, click_day, rows["outcome"].to_numpy(float))

    def daily_totals(self, weights: Floats) -> Floats:
        groups = ["treated", "controls"]
        frame = pd.DataFrame(weights, columns=groups).reset_index(names="place")
        self.inputs.db.register("campaign_weights", frame)
        try:
            totals = self.inputs.db.sql(analysis_sql("campaign_days")).df().set_index("elapsed")
        finally:
            self.inputs.db.unregister("campaign_weights")
        every_day = range(-self.pre_days, self.days)
        return np.asarray(totals.reindex(every_day, fill_value=0)[groups], float)


@contextmanager
def open_logs(study: CampaignStudy, inputs: Inputs, span: Period) -> Iterator[CampaignLogs]:
    logs = CampaignLogs(study, inputs, span)
    values = {
        **study.model_dump(),
        **_attribute_values(study, inputs),
        "sales": logs.sales.sql(less_refunds=study.outcome == "revenue" and not study.event),
        "first_day": span.first,
        "last_day": span.last,
        "as_of": inputs.days[-1],
        "max_clickers": _MAX_CLICKERS,
        "max_controls": _MAX_CONTROLS,
        "days": logs.days,
        "windows": history_windows(logs.pre_days),
    }
    try:
        for name, kind in _STEPS.items():
            query = analysis_sql(name, **values)
            inputs.db.execute(f"create or replace temp {kind} {name} as {query}")
        yield logs
    finally:
        for name, kind in _STEPS.items():
            inputs.db.execute(f"drop {kind} if exists temp.{name}")


def _attribute_values(study: CampaignStudy, inputs: Inputs) -> dict[str, object]:
    """SQL for the segments and then for what `exclude` needs, on a click and on a user."""
    exclude = inputs.project.settings.exclude
    on_click, on_user = (
        [name for name in inputs.db.sql(f"from {log}").columns if _is_attribute(name)]
        for log in ("clicks", "user_attributes")
    )
    names = [key(name) for name in (*study.segments, *condition_attributes(exclude))]
    for place, name in enumerate(names):
        if name not in (known := [*on_click, *on_user]):
            setting = "segments" if place < len(study.segments) else "exclude, in liftline.yaml"
            raise InputError(
                f"studies/{study.name}.yaml: {setting}: the clicks have no column '{name}', "
                f"nor has a users table; the nearest is '{nearest(name, known)}'"
            )
    values = {"user_id": "people.person", "day": _BLANK, "experiment": literal(study.exposure)}
    for place, name in list(enumerate(names))[len(study.segments) :]:
        values[name] = f"coalesce(people.attribute_{place}, users.held_{place})"
    return {
        "on_click": [identifier(name) if name in on_click else _BLANK for name in names],
        "on_user": [identifier(name) if name in on_user else _BLANK for name in names],
        "is_excluded": Condition(exclude).sql(lambda n: values[key(n)]) if exclude else "false",
    }


def _is_attribute(name: str) -> bool:
    return name not in _NOT_ATTRIBUTES and not name.startswith("_")
