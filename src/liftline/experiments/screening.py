"""The users of an experiment as they were screened, before any of them left."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.settings import Experiment
from liftline.experiments.stats.balance import Counts, imbalance
from liftline.metrics.observations import NEVER
from liftline.metrics.sample import integers
from liftline.stats.arrays import Floats
from liftline.stats.sequential import boundary

SCREENED = ("exposure_counts", "enrolment_rules", "screening_rules")
"""What an analysis must read to use this module."""
FALSE_ALARMS = 0.001


def screened_counts(experiment: Experiment, inputs: Inputs) -> pd.DataFrame:
    """`users` by `day`, `variant`, `unit`, `segments`, `outcome`, `has_row` and `unreadable`."""
    counts = inputs.query("screened_counts")
    return counts[counts["experiment"] == experiment.name]


def as_assigned(data: ExperimentData, inputs: Inputs) -> ExperimentData:
    """With an activation: all who could have activated, from the day of their first click."""
    if not data.experiment.activation:
        return data
    counts = screened_counts(data.experiment, inputs).query("outcome == 'waiting'")
    columns = ["variant", *(["unit"] if data.experiment.unit else [])]
    cohorts = counts[[*columns, "day", "users"]].astype(dict.fromkeys(columns, "category"))
    cohorts = cohorts.assign(crossed_on=NEVER, left_on=NEVER)
    observations = data.observations
    return replace(data, observations=observations.instead(observations.no_events, cohorts))


class Uneven(NamedTuple):
    variant: str
    share: float
    share_elsewhere: float


class Balance:
    """Rows of `screened_counts` up to a day, among which a trait should be spread evenly."""

    def __init__(self, data: ExperimentData, rows: pd.DataFrame, day: int) -> None:
        arm, self._variants = pd.factorize(rows["variant"], sort=True)
        self._is_control = self._variants == data.experiment.control_variant
        self._progress = data.progress(np.array([day]))[0]
        stratum = np.searchsorted(np.unique(integers(data.splits["day"])), rows["day"], "right")
        unit = pd.factorize(rows["unit"])[0] if data.experiment.unit else None
        self._counts = partial(Counts, stratum, arm, unit)

    def uneven(self, users: Floats, hits: Floats, tests: int = 1) -> Uneven | None:
        """The variant whose share of hits is furthest beyond chance, if any is."""
        counts, arms = self._counts(users, hits), len(self._variants)
        if arms < 2:
            return None
        # Two variants are equally far out, and then the challenger is the one to name.
        scores = np.abs(imbalance(counts, arms)) - 1e-6 * self._is_control
        if not scores.max() > boundary(self._progress, FALSE_ALARMS / tests / (arms - 1)):
            return None
        own = counts.arm == scores.argmax()
        shares = (hits[rows].sum() / users[rows].sum() for rows in (own, ~own))
        return Uneven(self._variants[scores.argmax()], *shares)
