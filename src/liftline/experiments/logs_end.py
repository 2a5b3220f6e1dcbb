"""Logs that simply end: the days after their last are unknown, not days without a conversion."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from liftline.metrics.observations import NEVER, earliest
from liftline.metrics.sample import Sample
from liftline.stats.arrays import Bools, Ints, divide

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
    seen = (sample.cells.known_on <= last) & (sample.events.elapsed_days >= 0)
    lags, elapsed = sample.cells.lag[seen], sample.events.elapsed_days[seen]
    by_lag = np.bincount(lags, minlength=len(reached))
    due = (divide(by_lag, reached, 0) * (reached[0] - reached)).sum()
    # Lags that nobody has reached are taken to hold as much as the later half of the others.
    slowest = (elapsed > (ages.max() + 1) / 2) & (ages.max() < sample.window)
    late = np.count_nonzero((lags > 0) | slowest)
    return bool(due + slowest.sum() > _BELIEVABLE and late > _HARDLY_ANY * len(lags))
