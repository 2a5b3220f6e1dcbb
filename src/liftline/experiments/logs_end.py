"""Logs that simply end: the days after their last are unknown, not days without a conversion."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from liftline.metrics.observations import NEVER, earliest
from liftline.metrics.sample import Sample
from liftline.metrics.tally import Counts, Marks, Tally
from liftline.stats.arrays import Bools, Floats, Ints, divide

_BELIEVABLE = 5
"""If more conversions than this were due, none comes by chance less than once in a hundred."""
_HARDLY_ANY = 0.02
"""Where fewer of the conversions than this come late, waiting for them would change nothing."""


class Silence(NamedTuple):
    """Days, counted from the start, on which neither log has a row."""

    last_logged: int
    until: int
    cuts_short: bool
    """More was to come, so these days show the results of `last_logged`."""

    def holds(self, days: Ints) -> Bools:
        return (self.last_logged < days) & (days <= self.until)

    def note(self, start: date) -> str:
        last = start + timedelta(self.last_logged)
        if self.cuts_short:
            return f"The logs end on {last}, so the results go no further than that day."
        return f"The logs end on {last}, when hardly any conversions were still due."


@dataclass(frozen=True)
class Waits(Tally):
    """Conversions by their lag, and by the half days since the click, rounded up."""

    def marks(self, sample: Sample) -> Iterator[Marks]:
        elapsed, lags = sample.events.elapsed_days, sample.window + 1
        rows = np.flatnonzero(elapsed >= 0)
        half_days = np.ceil(2 * elapsed[rows]).astype(np.int64)
        label, waits = pd.factorize(half_days * lags + sample.cells.lag[rows])
        labels = [f"{wait % lags} {wait // lags}" for wait in waits]
        yield Marks(labels, label, sample.cells.known_on[rows])

    @staticmethod
    def by(counts: Counts, day: int) -> tuple[Ints, Ints, Floats]:
        """The lag and the half days of each wait that had been seen by a day, and how often."""
        labels = [label for label in counts.labels("") if counts.first_day(label) <= day]
        lags, half_days = np.array([label.split() for label in labels], np.int64).reshape(-1, 2).T
        return lags, half_days, np.array([counts.by(label, np.array([day]))[0] for label in labels])


def silences(sample: Sample, silent: Ints, first_day: int, last_enrolment: int) -> list[Silence]:
    """Those that reach `first_day` or later, and that begin while the experiment needs data."""
    first_enrolment = earliest(sample.cohorts.day)
    runs = np.split(silent, np.flatnonzero(np.diff(silent) > 1) + 1) if len(silent) else []
    spans = [(int(run[0]) - 1, int(run[-1])) for run in runs if run[-1] >= first_day]
    return [
        # An `end` is often written as the day after the last click.
        Silence(last, until, last + 1 < last_enrolment < NEVER or _more_is_due(sample, last))
        for last, until in spans
        if first_enrolment <= last < last_enrolment + sample.window
    ]


def _more_is_due(sample: Sample, last: int) -> bool:
    """A log that holds only a finished test falls silent because nothing is left to come."""
    enrolled = sample.cohorts.day <= last
    ages = last - sample.cohorts.day[enrolled]
    by_age = np.bincount(np.minimum(ages, sample.window), sample.cohorts.users[enrolled])
    reached = by_age[::-1].cumsum()[::-1]
    lags, half_days, seen = Waits.by(sample.count(Waits()), last)
    by_lag = np.bincount(lags, seen, len(reached))
    due = (divide(by_lag, reached, 0) * (reached[0] - reached)).sum()
    # Lags that nobody has reached are taken to hold as much as the later half of the others.
    slowest = (half_days > ages.max() + 1) & (ages.max() < sample.window)
    late = seen[(lags > 0) | slowest].sum()
    return bool(due + seen[slowest].sum() > _BELIEVABLE and late > _HARDLY_ANY * seen.sum())
