"""An experiment's users and their conversions, as the SQL models hand them to Python."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from liftline.stats.arrays import Ints

NEVER = 2**30
"""The day number of something that has not happened."""
MOST_DAYS_LATE = 14
"""Rows that reach the log later than this restate results, and are not waited for."""


def earliest(days: Ints) -> int:
    return int(days.min(initial=NEVER))


@dataclass(frozen=True)
class Observations:
    """One experiment's users. Days are whole numbers that count from its start.

    A row counts as of day d if `valid_from <= d < left_on`, and an event only if also
    `day + lag <= d`. Both frames have `variant` (categorical; undeclared ones never appear),
    `day` (of the first click), `left_on` (NEVER for most), and a categorical column
    `segment:NAME` for each of the experiment's segments, where a blank is `(none)`.
    With a `unit`, both have it as a categorical column, and a user counts once in each of theirs.
    """

    cohorts: pd.DataFrame
    """Counts of `users`, valid from `day`. `crossed_on` is the day on which they were known to
    have seen a second variant, or NEVER; `left_on` already reflects it where the rule says so.
    `excluded_on` is that of a login as a user whom `exclude` names."""

    events: pd.DataFrame
    """Conversions in the window, and in the `cuped_days` before it, sorted by `user`, then time.

    `user`: 0, 1, 2…; one whose conversions came to light late appears once for each span of
    `valid_from` to `left_on`. `elapsed_days`: since the first click, negative before it.
    `lag`: calendar days since `day`, at most the window. `event`: categorical, may be missing.
    `revenue`: NaN where the log has none, or where the optional `unconverted_sign` is not 0 for
    want of an exchange rate. `user_id`: the id that enrolled.
    For each `Reading` of the metrics, the fields of `ReadRows`, as `KEY:FIELD`.
    """

    silent_days: Sequence[int] = ()
    """The days, in order, on which no file was promised and neither log has a row."""

    late_by: Mapping[int, int] = field(default_factory=dict)
    """For a day on which conversions were known to reach the log late, by how many days."""

    def instead(self, events: pd.DataFrame, cohorts: pd.DataFrame | None = None) -> "Observations":
        cohorts = self.cohorts if cohorts is None else cohorts
        return Observations(cohorts, events, self.silent_days, self.late_by)

    def without(self, user_ids: Collection[str], enrolled_by: int) -> "Observations":
        """Less these users' events. It may also lack those of users who enrolled after that day."""
        return self.instead(self.events[~self.events["user_id"].isin(user_ids)])

    def chunks(self, enrolled_by: int = NEVER) -> Iterator[pd.DataFrame]:
        """The events, some whole users at a time, of at least those who had enrolled by a day.

        There is at least one chunk, and each numbers its users and categories afresh.
        """
        yield self.events

    @property
    def no_events(self) -> pd.DataFrame:
        return self.events.iloc[:0]

    def skipping(self, days: Sequence[int], window: int) -> "Observations":
        """Users leave on the first of these days that their results need."""
        if not days:
            return self
        return self.instead(*(leaving(rows, days, window) for rows in (self.events, self.cohorts)))


def leaving(rows: pd.DataFrame, days: Sequence[int], window: int) -> pd.DataFrame:
    """As `Observations.skipping`, for its cohorts or its events."""
    skipped = skipped_on(rows["day"].to_numpy(), days, window)
    return rows.assign(left_on=np.minimum(rows["left_on"], skipped))


def skipped_on(enrolled_on: Ints, days: Sequence[int], window: int) -> Ints:
    """For users who enrolled on each day, the first of `days` in their window, or NEVER."""
    skipped = np.array([*sorted(days), NEVER])
    following = skipped[np.searchsorted(skipped, enrolled_on)]
    return np.where(following <= enrolled_on + window, following, NEVER)
