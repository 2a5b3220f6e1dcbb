"""What was randomised, where that is not the user: accounts, stores or blocks of time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from liftline.metrics.observations import NEVER, Observations
from liftline.stats.arrays import Ints


@dataclass(frozen=True)
class Units:
    """Units are numbered in the order of their names."""

    first_day: Ints
    """For each unit, the day of its first user."""
    of_cohorts: Ints
    of_events: Ints

    @classmethod
    def of(cls, observations: Observations) -> Units:
        cohorts, events = observations.cohorts, observations.events
        names = cohorts["unit"].array.categories
        of_cohorts, of_events = (
            rows["unit"].array.set_categories(names).codes.astype(np.int64)
            for rows in (cohorts, events)
        )
        first_day = np.full(len(names), NEVER)
        np.minimum.at(first_day, of_cohorts, cohorts["day"].to_numpy(np.int64))
        return cls(first_day, of_cohorts, of_events)

    def only(self, cohorts: Ints | slice, events: Ints | slice) -> Units:
        return replace(self, of_cohorts=self.of_cohorts[cohorts], of_events=self.of_events[events])
