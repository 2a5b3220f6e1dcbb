"""Adds up some of the users' records. Workers run this, and send back only sums."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from liftline.common.sql import Connection
from liftline.engine.results.arrow import split_by_first_column
from liftline.engine.results.event_rows import events_frame, events_query, whole_users
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import leaving
from liftline.metrics.requests import Request, sum_rows
from liftline.stats.sums import Sums, totals_by_key

_ROWS_AT_ONCE = 300_000

Key = tuple[str, str]
"""An experiment's name, and that of one of its sums."""


class Wanted(NamedTuple):
    """Sums of the rows in an experiment's window, or for as long as it follows its users."""

    experiment: Experiment
    requests: Sequence[Request]

    @property
    def prefix(self) -> str:
        return sums_prefix(self.experiment)


def sums_prefix(experiment: Experiment) -> str:
    """Tells an experiment's sums from those of `Experiment.followed`."""
    return f"{experiment.longest_window} "


@dataclass(frozen=True)
class Summing:
    events: str
    """SQL for whole users' rows, as in `followed_events`."""
    wanted: Mapping[str, Sequence[Wanted]]
    """By experiment."""
    is_retraction: bool = False


def sum_events(db: Connection, task: Summing) -> dict[Key, Sums]:
    return totals_by_key(_parts(db, task))


def _parts(db: Connection, task: Summing) -> Iterator[tuple[Key, Sums]]:
    experiments = [each[0].experiment for each in task.wanted.values()]
    # A new metric is often about a few of the events, and sorting is much of the cost.
    needed = {r.rows_needed for each in task.wanted.values() for w in each for r in w.requests}
    rows = f"from ({task.events}) where {' or '.join(sorted(needed))}"
    for name, events in stream_events(db, rows, experiments, or_empty="true" not in needed):
        for wanted in task.wanted[name]:
            experiment = wanted.experiment
            window, value = experiment.longest_window, experiment.value_per_conversion
            for key, sums in sum_rows(observed(events, experiment), window, value, wanted.requests):
                yield (name, wanted.prefix + key), sums


def stream_events(
    db: Connection, events: str, experiments: Sequence[Experiment], or_empty: bool = False
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Some whole users' rows at a time, after the name of their experiment.

    With `or_empty`, one that has no rows comes too, so that its sums are known to be zero.
    """
    query = events_query(events, experiments, keeps_crossers=False)
    reader = db.sql(query).to_arrow_reader(_ROWS_AT_ONCE)
    unseen, no_rows = dict(enumerate(experiments)), reader.schema.empty_table()
    for chunk in whole_users(reader):
        for number, rows in split_by_first_column(chunk).items():
            unseen.pop(number, None)
            yield experiments[number].name, events_frame(rows, experiments[number])
    for experiment in unseen.values() if or_empty else ():
        yield experiment.name, events_frame(no_rows, experiment)


def observed(events: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    """Of the rows of `followed_events`, those that the experiment's `Observations` would have."""
    window, skipped = experiment.longest_window, experiment.day_numbers(experiment.skip_days)
    in_window = events["elapsed_days"] <= window
    return leaving(events if in_window.all() else events[in_window], skipped, window)
