"""The users of an experiment as they were screened, before any of them left."""

from dataclasses import replace

import numpy as np
import pandas as pd

from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.settings import Experiment
from liftline.experiments.stats.balance import Counts, imbalance
from liftline.metrics.observations import NEVER
from liftline.metrics.sample import integers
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
    events = data.observations.events.iloc[:0]
    return replace(data, observations=replace(data.observations, cohorts=cohorts, events=events))


def uneven_variant(
    data: ExperimentData, rows: pd.DataFrame, day: int, tests: int = 1
) -> str | None:
    """The variant whose share of `hits` among `users` up to the day is beyond chance, if any."""
    rows = rows[rows["day"] <= day]
    arm, variants = pd.factorize(rows["variant"], sort=True)
    if len(variants) < 2:
        return None
    counts = Counts(
        np.searchsorted(np.unique(integers(data.splits["day"])), rows["day"], side="right"),
        arm,
        pd.factorize(rows["unit"])[0] if data.experiment.unit else None,
        rows["users"].to_numpy(np.float64),
        rows["hits"].to_numpy(np.float64),
    )
    scores = np.abs(imbalance(counts, len(variants))).round(9)
    scores[variants == data.experiment.control_variant] -= 1e-6  # Of two, name the challenger.
    level = FALSE_ALARMS / tests / (len(variants) - 1)
    limit = boundary(data.progress(np.array([day])), level)[0]
    return str(variants[scores.argmax()]) if scores.max() > limit else None


def shares(rows: pd.DataFrame, day: int, variant: str) -> tuple[float, float]:
    """Of `hits` among `users` up to the day: in the variant, and in all the others."""
    rows = rows[rows["day"] <= day]
    sums = rows.groupby(rows["variant"] == variant)[["hits", "users"]].sum()
    others, own = sums["hits"] / sums["users"]
    return own, others
