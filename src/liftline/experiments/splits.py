"""The splits of traffic that an experiment really served."""

import numpy as np
import pandas as pd

from liftline.common.errors import InputError
from liftline.engine.analysis import Inputs
from liftline.experiments.settings import Experiment
from liftline.multivariate.patterns import Patterns
from liftline.sources.reading import read_table
from liftline.sources.settings import FileFormat

Shares = dict[str, float]


def served_weights(experiment: Experiment, inputs: Inputs) -> pd.DataFrame:
    """Rows of `day` (counted from the start), `variant` and `share`, in order of day.

    A day's shares sum to 1 and hold until the next day listed; a variant left out has none.
    Before its first listed day, if any, a multivariate test is split evenly over its patterns.
    """
    rows = [
        (day, name, share)
        for day, shares in _changes(experiment, inputs).items()
        for name, share in shares.items()
    ]
    return pd.DataFrame(rows, columns=["day", "variant", "share"])


def _changes(experiment: Experiment, inputs: Inputs) -> dict[int, Shares]:
    """The days on which the split changed. The served log takes over from its first day on.

    What Liftline recommended is never taken to have been served.
    """
    logged = _logged(experiment, inputs)
    first_logged = min(logged, default=np.inf)
    patterns = Patterns(experiment)
    declared = {d: _declared(patterns, d) for d in patterns.change_days if d < first_logged}
    changes: dict[int, Shares] = {}
    before: Shares = {}
    for day, shares in (declared | logged).items():
        if shares != before:
            changes[day] = before = shares
    return changes


def split_files(experiment: Experiment) -> list[FileFormat]:
    """The users' files that `served_weights` reads."""
    return [FileFormat(path=experiment.traffic.served)] if experiment.traffic.served else []


def _declared(patterns: Patterns, day: int) -> Shares:
    space = patterns.offered(day)
    if space.declared is None and not patterns.experiment.traffic.restricts:
        return {}
    split = space.declared or space.listing()
    return dict(zip(patterns.names(split.patterns), split.shares.tolist(), strict=True))


def _logged(experiment: Experiment, inputs: Inputs) -> dict[int, Shares]:
    path = experiment.traffic.served
    if path is None:
        return {}
    log = read_table(
        inputs.project.root,
        FileFormat(path=path),
        {"date": "date", "variant": "text", "share": "number", "experiment": "text"},
        optional=["experiment"],
    )
    if "experiment" in log:
        log = log[log["experiment"] == experiment.name]
    undeclared = [name for name in log["variant"].unique() if not experiment.declares(name)]
    for faulty, cause in (
        (log["variant"].isin(undeclared), "'{variant}' is not a declared variant"),
        (log["share"] < 0, "the share {share:g} is negative"),
        (log.groupby("date")["share"].transform("sum") == 0, "no share on this date is above zero"),
    ):
        if faulty.any():
            rows = log[faulty]
            raise InputError(f"{path}, line {rows.index[0]}: {cause.format(**rows.iloc[0])}")
    splits = {}
    for day, rows in log[log["share"] > 0].groupby("date"):
        weights = rows.groupby("variant")["share"].sum()
        splits[max(experiment.day_number(day.date()), 0)] = (weights / weights.sum()).to_dict()
    return splits
