"""Accounts for every user in an experiment's log."""

import numpy as np
import pandas as pd

from liftline.common.tables import count, result_table
from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments.experiment_data import EXPERIMENT_DATA, experiment_data
from liftline.experiments.screening import SCREENED, screened_counts
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import skipped_on
from liftline.stats.arrays import Ints

USER_RECONCILIATION = result_table(
    "user_reconciliation",
    "One row an experiment and day: the users in its log, and what became of them.",
    "experiment",
    users_in_log=count("Distinct ids with a click on the experiment: the sum of the rest."),
    users_analysed=count("Users in the estimates. With a `unit`, a user counts in each of theirs."),
    outside_period=count("First seen before `start`, or after `end` or a roll-out."),
    undeclared_variant=count("Not enrolled, and first seen on a blank or undeclared variant."),
    multiple_exposure=count("Left out for seeing two variants under one even split."),
    same_user=count("Ids that a login showed to be of a user who had already enrolled."),
    skipped=count("Left out because their results need one of `skip_days`."),
    no_unit=count("Not enrolled, and first seen with a blank `unit`."),
    excluded=count("Left out by the project's `exclude`."),
    outside_where=count("Left out because they do not meet the experiment's `where`."),
    not_activated=count("Have not had the `activation` event."),
)


def reconcile(experiment: Experiment, inputs: Inputs) -> Results:
    data = experiment_data(experiment, inputs)
    asked = data.timeline.asked

    def so_far(day: pd.Series, users: pd.Series, until: Ints = data.counted) -> np.ndarray:
        places = day.to_numpy().clip(0, asked[-1] + 1).astype(int)
        by_day = np.bincount(places, users, asked[-1] + 1)
        return by_day.cumsum()[until].astype(int)

    cohorts = data.observations.cohorts
    excluded = cohorts["left_on"] == cohorts["excluded_on"]
    crossed = (cohorts["left_on"] == cohorts["crossed_on"]) & experiment.has_one_even_split
    crossed &= ~excluded
    skip_days = experiment.day_numbers(experiment.skip_days)
    skipped_day = skipped_on(cohorts["day"].to_numpy(), skip_days, experiment.longest_window)
    skipped = (cohorts["left_on"] == skipped_day) & ~(crossed | excluded)
    counts = {
        "users_analysed": so_far(cohorts["day"], cohorts["users"])
        - so_far(cohorts["left_on"], cohorts["users"]),
        "multiple_exposure": so_far(cohorts["left_on"], cohorts["users"] * crossed),
        "same_user": so_far(cohorts["left_on"], cohorts["users"] * ~(crossed | skipped | excluded)),
        "skipped": so_far(cohorts["left_on"], cohorts["users"] * skipped),
    }
    changes = inputs.query("exclusions")
    changes = changes[changes["experiment"] == experiment.name]
    for reason in ("outside_period", "undeclared_variant", "no_unit"):
        counts[reason] = so_far(changes["day"], changes[reason], asked)
    # Those who came during a roll-out that is not recorded were enrolled, and do not count.
    enrolled = cohorts["day"], cohorts["users"]
    counts["outside_period"] += so_far(*enrolled, asked) - so_far(*enrolled)

    screened = screened_counts(experiment, inputs)
    ruled_out, counts["outside_where"], waiting, let_in = (
        so_far(screened["day"], screened["users"] * (screened["outcome"] == outcome), asked)
        for outcome in ("ruled_out", "outside_where", "waiting", "enrolled")
    )
    counts["excluded"] = ruled_out + so_far(cohorts["left_on"], cohorts["users"] * excluded)
    counts["not_activated"] = waiting - let_in if experiment.activation else waiting
    rows = {"as_of": inputs.days, "users_in_log": sum(counts.values()), **counts}
    return {USER_RECONCILIATION: pd.DataFrame(rows)}


RECONCILIATION: Analysis[Experiment] = Analysis(
    name="user_reconciliation",
    description="Users in the log = users analysed + each named exclusion.",
    folder="experiments",
    tables=(USER_RECONCILIATION,),
    run=reconcile,
    reads=(*EXPERIMENT_DATA, *SCREENED),
    every_day=True,
)
