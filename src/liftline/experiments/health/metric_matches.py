"""Metrics that measure nothing: a mistyped event, a window that is too short, no chosen event."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from liftline.common.settings import nearest
from liftline.common.tables import Status
from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.health.metric_doubts import metric_doubts
from liftline.experiments.roles import ReportedMetric
from liftline.metrics.amounts import Amounts
from liftline.metrics.measures import Measure
from liftline.metrics.names import is_mistyped
from liftline.metrics.unmeasured import Cause, Unmeasured
from liftline.stats.calendar import WEEK

_ENOUGH_USERS = 100
_WINDOW_HOLDS = 0.95
_MOST_SENTENCES = 3
_ALL_MEASURED = "Nothing shows a metric to be wrongly defined."


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    inquiry, doubts = _Inquiry(data, inputs), metric_doubts(data)
    for day, place in zip(data.days, data.timeline.sources, strict=True):
        found = [*inquiry.findings(place, data.counted_through(day)), *doubts[place]]
        status: Status = "fail" if any(each.status == "fail" for each in found) else "warn"
        details = dict.fromkeys(each.detail for each in found if each.status == status)
        detail = " ".join(list(details)[:_MOST_SENTENCES])
        yield Finding(status, detail) if found else Finding("pass", _ALL_MEASURED)


@dataclass(frozen=True)
class _Inquiry:
    """The logs are asked only once a metric is found to match nothing."""

    data: ExperimentData
    inputs: Inputs
    _asked: dict[tuple[str, ...], pd.DataFrame] = field(default_factory=dict)

    def findings(self, place: int, day: date) -> Iterator[Finding]:
        told = set()
        for metric, profile in zip(self.data.metrics, self.data.profiles, strict=True):
            lack = profile.unmeasured[place]
            if lack and lack.reason not in told and (found := self._judge(metric, lack, day)):
                told.add(lack.reason)
                yield found

    def _judge(self, metric: ReportedMetric, lack: Unmeasured, day: date) -> Finding | None:
        if lack.measure is None:
            return None
        if lack.cause is Cause.NO_MATCH:
            return self._unmatched(metric, lack.measure, lack.reason, day)
        is_of_revenue = lack.cause is not Cause.SEVERAL_EVENTS and not lack.measure.column
        if is_of_revenue and metric.role != "guardrail":
            return None  # Many logs have none, and the decision's reason says if it is needed.
        return Finding(_status(metric), f"{metric.name} is not measured. {lack.reason}")

    def _unmatched(
        self, metric: ReportedMetric, measure: Measure, reason: str, day: date
    ) -> Finding | None:
        """Nothing is said while the events may simply not have come yet."""
        logged = self._names.loc[self._names["first_day"] <= pd.Timestamp(day), "event"].tolist()
        is_logged = not set(logged).isdisjoint(measure.event)
        opening = f"{metric.name} matches nothing."
        detail = f"{opening} {reason}"
        if is_logged and (needed := self._window_needed(metric, measure, day)):
            detail = f"{opening} Its events come after its {metric.window}-day window has closed."
            return Finding(_status(metric), f"{detail} Give it `window_days: {needed}` or more.")
        if logged and measure.event and not is_logged:
            meant = nearest(measure.event[0], logged)
            detail += f" The nearest event in the log is '{meant}'."
            if is_mistyped(measure.event[0], meant):
                return Finding("fail", detail)
        number = self.data.experiment.day_number(day)
        is_unheard_of = metric.role == "guardrail" and (not is_logged or measure.where)
        if self._has_matured(metric, number) or (
            is_unheard_of and self._had_a_week(metric, number)
        ):
            return Finding(_status(metric), detail)
        return None

    def _has_matured(self, metric: ReportedMetric, day: int) -> bool:
        [users] = self.data.enrolled_by(np.array([day - metric.window]))
        is_over = day >= self.data.last_enrolment_day + metric.window
        return bool(users >= (1 if is_over else _ENOUGH_USERS))

    def _had_a_week(self, metric: ReportedMetric, day: int) -> bool:
        """From the first conversion, since a refund cannot come before its order."""
        [users] = self.data.enrolled_by(np.array([day - WEEK]))
        waited = day - self._first_conversion - metric.definition.after_days
        return bool(waited >= WEEK and users >= _ENOUGH_USERS)

    def _window_needed(self, metric: ReportedMetric, measure: Measure, day: date) -> int | None:
        if day < self.data.experiment.date_of(metric.window):
            return None
        delays = self._delays(measure.event)
        delays = delays[delays["day"] <= pd.Timestamp(day)]
        if delays.empty or delays["delay"].min() <= metric.window:
            return None
        share = delays["users"].cumsum() / delays["users"].sum()
        return int(delays.loc[share >= _WINDOW_HOLDS, "delay"].iloc[0])

    @cached_property
    def _first_conversion(self) -> int:
        """The day of the primary metric's first event."""
        primary = self.data.metrics[0]
        sample, metric = primary.narrowed(self.data.sample), primary.definition
        return sample.count(Amounts(metric, metric.measures[0])).first_day("counted")

    @cached_property
    def _names(self) -> pd.DataFrame:
        return self.inputs.query("event_names")

    def _delays(self, events: tuple[str, ...]) -> pd.DataFrame:
        if events not in self._asked:
            name = self.data.experiment.name
            self._asked[events] = self.inputs.query("event_delays", experiment=name, event=events)
        return self._asked[events]


def _status(metric: ReportedMetric) -> Status:
    return "warn" if metric.role == "secondary" else "fail"


METRIC_MATCHES = HealthCheck("metric_matches", _ALL_MEASURED, _check, can_fail=True)
