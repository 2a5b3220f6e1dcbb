"""The decision as a traffic policy needs it: has a call been made, and is any variant harmful?

The rule is applied again here, since `decisions` comes later: it reads the factorial model, which
reads the allocations.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from liftline.engine.analysis import Inputs
from liftline.experiments.decision.analysis import DailyCall, daily_calls
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.timing import Delays
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.failures import failures
from liftline.experiments.timeline import Stretch
from liftline.traffic.tables import TRAFFIC_STATUS


class Standing(NamedTuple):
    called_for: str | None = None
    harmful: tuple[str, ...] = ()
    """The variants that are shown to be beyond a guardrail's margin, or to lose money."""

    @classmethod
    def of(cls, call: DailyCall, awaits_call: bool) -> "Standing":
        scorecard, names = call.explanation.scorecard, call.explanation.primary.group.variants
        called_for = call.held.variant if awaits_call else None
        return cls(called_for, tuple(names[scorecard.in_play & scorecard.harmful]))


def by_call(
    stretches: Sequence[Stretch], data: ExperimentData, inputs: Inputs, awaits_call: bool
) -> Iterator[tuple[Stretch, Standing]]:
    """The stretches, cut wherever the standing changes.

    A call cuts them only if the policy awaits it: one that prunes would prune twice on one sample.
    """
    calls = daily_calls(data, _held(data, inputs), failures(inputs), Delays.read(data, inputs))
    standings = (Standing.of(call, awaits_call) for call in calls)
    by_day = dict(zip(data.timeline.asked, standings, strict=True))
    for stretch in stretches:
        for standing, days in groupby(stretch.asked, by_day.__getitem__):
            yield Stretch(stretch.day, np.array(list(days))), standing


def harmful_on(data: ExperimentData, day: int) -> tuple[str, ...]:
    """By the data of an earlier day alone."""
    if day < 0:
        return ()
    then = replace(data, days=[data.experiment.date_of(day)], rollouts={})
    return Standing.of(next(daily_calls(then, Held(), {})), awaits_call=False).harmful


def _held(data: ExperimentData, inputs: Inputs) -> Held:
    last = inputs.result(TRAFFIC_STATUS)["called_for"].tail(1).dropna().tolist()
    if not last:
        return Held()
    return Held("keep_control" if last[0] == data.experiment.control_variant else "ship", last[0])
