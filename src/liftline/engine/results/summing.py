"""Adds up some of the users' records. Workers run this, and send back only sums."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from liftline.common.sql import Connection
from liftline.engine.results.arrow import split_by_first_column
from liftline.engine.results.event_rows import events_frame, events_query, whole_users
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import Observations
from liftline.metrics.sample import Sample
from liftline.metrics.summed import Request, sum_rows
from liftline.stats.sums import Sums, total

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
    wanted = list(task.wanted.values())
    experiments = [each[0].experiment for each in wanted]
    query = events_query(task.events, experiments, keeps_crossers=False)
    parts: dict[Key, list[Sums]] = defaultdict(list)
    for chunk in whole_users(db.sql(query).to_arrow_reader(_ROWS_AT_ONCE)):
        for number, rows in split_by_first_column(chunk).items():
            events = events_frame(rows, experiments[number])
            for each in wanted[number]:
                for key, sums in _sums(events, each):
                    parts[each.experiment.name, each.prefix + key].append(sums)
    return {key: found[0] if len(found) == 1 else total(found) for key, found in parts.items()}


def _sums(events: pd.DataFrame, wanted: Wanted) -> Iterator[tuple[str, Sums]]:
    experiment, window = wanted.experiment, wanted.experiment.longest_window
    events = events[events["elapsed_days"] <= window]
    nobody = events.iloc[:0].assign(users=0)
    seen = Observations(nobody, events).skipping(
        experiment.day_numbers(experiment.skip_days), window
    )
    sample = Sample.of(seen, experiment.variant_order, window, experiment.value_per_conversion)
    return sum_rows(seen.events, sample, wanted.requests)
