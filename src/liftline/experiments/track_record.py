"""Each test's lifts as they stood when it settled. Later tests learn from these what to expect."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments import tables
from liftline.experiments.columns import challengers
from liftline.experiments.experiment_data import (
    EXPERIMENT_DATA,
    RECENT_DAYS,
    ExperimentData,
    experiment_data,
)
from liftline.experiments.health.failures import failures
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.settings import Experiment
from liftline.experiments.splits import split_files
from liftline.experiments.stats.lift_prior import LiftPrior, PastTest
from liftline.stats.arrays import Bools

_FIRM_DAYS = 28
"""A test that runs on has settled once it has been firm for this long."""


@dataclass(frozen=True)
class TrackRecord:
    """The other experiments, in the order in which they settled."""

    days: Sequence[date] = ()
    tests: Sequence[PastTest] = ()

    @classmethod
    def beside(cls, experiment: Experiment, inputs: Inputs) -> TrackRecord:
        rows = inputs.query("track_record")
        rows = rows[rows["experiment"] != experiment.name]
        lifts, errors = (map(tuple, rows[name]) for name in ("lifts", "errors"))
        return cls([day.date() for day in rows["as_of"]], list(map(PastTest, lifts, errors)))

    def prior_on(self, day: date) -> LiftPrior:
        return LiftPrior(self.tests[: bisect_right(self.days, day)])


NO_RECORD = TrackRecord()


def record_settled(experiment: Experiment, inputs: Inputs) -> Results:
    if len(inputs.result(tables.TRACK_RECORD)):
        return {}
    data, unhealthy = experiment_data(experiment, inputs), failures(inputs)
    computed = [
        (primary, place, usable, is_at_rest)
        for primary, *_ in data.results
        for place, (usable, is_at_rest) in enumerate(zip(*_settled(data, primary), strict=True))
    ]
    for day, source in zip(data.days, data.timeline.sources, strict=True):
        primary, place, usable, is_at_rest = computed[source]
        arms = usable & (is_at_rest | (data.counted_through(day) < day))
        if arms.any() and day not in unhealthy:
            rows = {
                "as_of": [day] * arms.sum(),
                "metric": [primary.metric.name] * arms.sum(),
                "variant": primary.group.variants[arms],
                "log_lift": primary.log_lift.value[place, arms],
                "log_lift_se": primary.log_lift.se[place, arms],
            }
            return {tables.TRACK_RECORD: pa.table(rows)}
    return {}


def _settled(data: ExperimentData, primary: MetricResult) -> tuple[Bools, Bools]:
    """Which lifts are firm, and which have stopped moving.

    Neither depends on the result: a record of winners alone would flatter the next test.
    """
    group = primary.group
    days, idle = group.days[:, None], (group.days - data.last_busy_day(group.days))[:, None]
    at_rest = primary.ended | (idle >= max(group.sample.window, RECENT_DAYS))
    usable = primary.is_firm & challengers(primary) & (primary.log_lift.se > 0)
    return usable, at_rest | (days >= primary.firm_on + _FIRM_DAYS)


TRACK_RECORD: Analysis[Experiment] = Analysis(
    name="track_record",
    description="Settled tests' lifts, from which the gains to expect are learnt.",
    folder="experiments",
    tables=(tables.TRACK_RECORD,),
    run=record_settled,
    reads=(*EXPERIMENT_DATA, "health_checks"),
    every_day=True,
    files=split_files,
)
