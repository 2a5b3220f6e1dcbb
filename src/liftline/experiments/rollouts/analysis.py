"""The analysis that says, for each day, whether the test has given way to one variant."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import pandas as pd

from liftline.common.days import Period
from liftline.engine.analysis import OBSERVED, Analysis, Inputs, Results
from liftline.experiments import tables
from liftline.experiments.decision.analysis import daily_calls
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.timing import DELAY_TABLES, Delays
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.rollouts.recognition import Recognition, Sighting
from liftline.experiments.rollouts.returns import first_return, logs_returns
from liftline.experiments.rollouts.rollout import Rollout, read_rollouts
from liftline.experiments.rollouts.traffic import Traffic
from liftline.experiments.settings import Experiment
from liftline.experiments.splits import served_weights, split_files


def find_rollouts(experiment: Experiment, inputs: Inputs) -> Results:
    yesterday = read_rollouts(inputs).get(inputs.days[0] - timedelta(1))
    is_final = yesterday and (yesterday.counted_through or inputs.days[0] > _closes_on(experiment))
    if yesterday and yesterday.recorded and is_final:
        found = dict.fromkeys(inputs.days, yesterday)
    else:
        found = dict(_Search(experiment, inputs).by_day())
    days = [day for day in inputs.days if day in found]
    rows = pd.DataFrame([found[day] for day in days], columns=Rollout._fields)
    return {tables.ROLLOUTS: rows.assign(as_of=days)} if days else {}


def _closes_on(experiment: Experiment) -> date:
    """The last day on which an enrolled user is followed."""
    last = experiment.enrols_until
    return last + timedelta(experiment.followed.window_days) if last else date.max


class _Search:
    def __init__(self, experiment: Experiment, inputs: Inputs) -> None:
        self._experiment, self._inputs = experiment, inputs
        self._number, self._date = experiment.day_number, experiment.date_of
        outcome = experiment.outcome_by(inputs.days[-1])
        self._days = self._number(outcome.day if outcome else inputs.days[-1] + timedelta(1))
        rows = inputs.query("daily_traffic")
        self._rows = rows = rows[rows["experiment"] == experiment.name]
        # An adaptive policy moves traffic to its favourite by design.
        watched = self._days if experiment.traffic.policy == "fixed" else 0
        rows = rows[rows["day"] < watched]
        self._traffic = Traffic.of(experiment, rows, served_weights(experiment, inputs), self._days)
        self._recognition = Recognition(
            self._traffic,
            self._traffic.variants.index(experiment.control_variant),
            self._number(experiment.end or date.max),
            cache(self._is_called_for),
        )

    def by_day(self) -> Iterator[tuple[date, Rollout]]:
        seen = None
        for day, sighting in enumerate(self._recognition.by_day()):
            if seen := sighting and self._rollout(sighting, day):
                yield self._date(day), seen
        if outcome := self._experiment.outcome_by(self._inputs.days[-1]):
            began = seen.began_on if seen else self._lead_up(outcome.variant)
            last = self._counted_through(
                began, self._inputs.days[-1], self._experiment.enrols_until, outcome.users_return
            )
            for as_of in Period(outcome.day, self._inputs.days[-1]).days():
                through = last if last and last < as_of else None
                yield as_of, Rollout(outcome.variant, began, outcome.day, through, True)

    def _rollout(self, seen: Sighting, day: int) -> Rollout:
        began = self._date(seen.began)
        return Rollout(
            self._traffic.variants[seen.variant],
            began,
            None if seen.complete is None else self._date(seen.complete),
            self._counted_through(began, self._date(day), self._experiment.end),
        )

    def _counted_through(
        self, began: date, today: date, enrols_until: date | None, users_return: bool | None = None
    ) -> date | None:
        """Once enrolment is over, a test waits for its windows until its users meet the change."""
        if self._experiment.unit or not enrols_until or began <= enrols_until:
            return began - timedelta(1)
        if users_return is False:
            return None
        if users_return or not logs_returns(self._rows, self._number(enrols_until)):
            return began - timedelta(1)
        last = min(today, _closes_on(self._experiment))
        day = first_return(self._rows, self._number(began), self._number(last))
        return None if day is None else self._date(day - 1)

    def _lead_up(self, variant: str) -> date:
        """A recorded outcome may have been reached by a ramp that nothing had called for."""
        variants, began = self._traffic.variants, None
        if variant in variants:
            began = self._recognition.lead_up(variants.index(variant), self._days - 1)
        return self._date(began or self._days)

    def _is_called_for(self, variant: int, day: int) -> bool:
        """The rule is applied here too, since `decisions` needs the answer."""
        days = Period(self._experiment.start, self._date(day)).days()
        data = replace(ExperimentData.of(self._experiment, self._inputs), days=days)
        *_, (_, held, last) = daily_calls(data, Held(), {}, Delays.read(data, self._inputs))
        better = last.primary.group.variants[last.scorecard.better]
        return self._traffic.variants[variant] in (held.variant, *better)


ROLLOUTS: Analysis[Experiment] = Analysis(
    name="rollouts",
    description="When a test gave way to one variant: as recorded, or as its log shows.",
    folder="experiments",
    tables=(tables.ROLLOUTS,),
    run=find_rollouts,
    reads=(*OBSERVED, *DELAY_TABLES, "daily_visitors", "exposure_counts", "enrolment_rules"),
    every_day=True,
    files=split_files,
)
