"""Why a metric has no value on a day. What cannot be measured is NULL, never zero."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftline.common.wording import listed
from liftline.metrics.measures import Measure
from liftline.metrics.metric import Metric
from liftline.metrics.names import spelling_free
from liftline.metrics.observations import NEVER, earliest
from liftline.metrics.readings import Note
from liftline.metrics.sample import Sample
from liftline.sources.currencies import NO_RATE
from liftline.stats.arrays import Bools, Floats, Ints, divide

NO_REVENUE = "The conversions carry no revenue. Set `value_per_conversion`."

_MOST_UNREADABLE = 0.01
_STRAY_BLANKS = 0.1
"""Up to this share of conversions may lack their event's name without being of another kind."""


class Cause(Enum):
    NO_SOURCE = auto()
    SEVERAL_EVENTS = auto()
    NO_MATCH = auto()
    NO_AMOUNTS = auto()
    UNCLEAR_AMOUNTS = auto()


@dataclass(frozen=True)
class Unmeasured:
    cause: Cause
    reason: str
    measure: Measure | None = None


NO_SOURCE = Unmeasured(Cause.NO_SOURCE, "No conversions source is declared in liftline.yaml.")


Found = Iterator[tuple[Bools, Cause, str]]
"""The days on which a cause holds, and its reason."""


def unmeasured(sample: Sample, metric: Metric, days: Ints, needs_one_event: bool) -> NDArray[Any]:
    """For each day, the first `Unmeasured` that holds, or None."""
    found = np.full(len(days), None)
    for part in (part for measure in metric.measures for part in measure.parts):
        matches = Matches(sample, metric, part, days)
        for holds, cause, reason in matches.faults(needs_one_event):
            found[holds & ~found.astype(bool)] = Unmeasured(cause, reason, part)
    return found


@dataclass(frozen=True)
class Matches:
    """The events that a measure selects, with or without a value, as counts by day."""

    sample: Sample
    metric: Metric
    measure: Measure
    days: Ints

    def faults(self, needs_one_event: bool) -> Found:
        measure = self.measure
        if needs_one_event and not measure.event:
            yield from self._several_events()
        if measure.is_chosen:
            yield (
                ~self._any(self._own),
                Cause.NO_MATCH,
                f"No user has had {described(measure)} yet.",
            )
        if measure.column:
            yield from self._column_faults()
        if measure.asks_of_revenue or (measure.reads_values and not measure.column):
            unconverted = self._rows & self.sample.events.is_unconverted
            yield self._any(unconverted), Cause.UNCLEAR_AMOUNTS, NO_RATE
        if measure.reads_values or measure.value:
            lacking = self._any(self._own) & ~self._any(self._own & self._has_value)
            blank = f"No conversion that counts has a value in '{measure.column}'."
            yield lacking, Cause.NO_AMOUNTS, blank if measure.column else NO_REVENUE

    def share_without_value(self) -> Floats:
        return divide(self._count(self._own & ~self._has_value), self._count(self._own), 0)

    @cached_property
    def _rows(self) -> Bools:
        return self.sample.selected(self.measure, self.sample.ever_in_window(self.metric))

    @cached_property
    def _own(self) -> Bools:
        """Refunds that are taken off are no sign that what they are taken from is measured."""
        is_netted = self.measure.less_refunds and self.measure.reads_values
        return self._rows & ~self.sample.events.is_refund if is_netted else self._rows

    @cached_property
    def _has_value(self) -> Bools:
        return ~np.isnan(self.sample.values(self.measure))

    def _any(self, rows: Bools) -> Bools:
        return self.days >= earliest(self.sample.cells.known_on[rows])

    def _count(self, rows: Bools) -> Ints:
        places = np.searchsorted(self.days, self.sample.cells.known_on[rows])
        return np.bincount(places, minlength=len(self.days) + 1)[:-1].cumsum()

    def _several_events(self) -> Found:
        events, names = self.sample.events, self.sample.event_names
        if not len(names):
            return
        rows = self._rows & ~events.is_refund
        first_days = np.full(len(names) + 1, NEVER)
        np.minimum.at(first_days, events.event[rows], self.sample.cells.known_on[rows])
        has_blanks = self._count(rows & (events.event < 0)) > _STRAY_BLANKS * self._count(rows)
        for place, day in enumerate(self.days):
            seen = names[first_days[:-1] <= day]
            kinds = [*{spelling_free(name): f"'{name}'" for name in seen}.values()]
            kinds += ["rows without a name"] * bool(has_blanks[place])
            if len(kinds) > 1:
                reason = (
                    f"The conversions are of several events: {listed(kinds)}. "
                    "Choose one with `metrics: {conversion: {event: NAME}}`."
                )
                yield self.days == day, Cause.SEVERAL_EVENTS, reason

    def _column_faults(self) -> Found:
        assert self.measure.reading
        notes, name = self.sample.readings[self.measure.reading.key].note, self.measure.column
        noted = {note: self._count(self._rows & (notes == note)) for note in Note}
        faults = [
            (
                noted[Note.NOT_A_NUMBER] > _MOST_UNREADABLE * self._count(self._rows),
                f"Over {_MOST_UNREADABLE:.0%} of the values in '{name}' are not numbers.",
            ),
            (
                (noted[Note.DECIMAL_COMMA] > 0) & (noted[Note.EITHER_MARK] > 0),
                f"In '{name}', a mark as in 1.250 may set off decimals or thousands. "
                "Say which in the source, with `decimal: point` or `decimal: comma`.",
            ),
            (
                noted[Note.FOREIGN] > 0,
                f"Some rows with '{name}' are in another currency. "
                "Say whether to convert it, with `money: true` or `money: false` in the metric.",
            ),
            (
                noted[Note.UNCONVERTED] > 0,
                f"Some of '{name}' is in another currency, and its rows have no converted "
                "revenue to give the rate. Set `currency` and `sources.exchange_rates`.",
            ),
        ]
        for holds, reason in faults if self.measure.reads_values else faults[:1]:
            yield holds, Cause.UNCLEAR_AMOUNTS, reason


def described(measure: Measure) -> str:
    events = " or ".join(f"'{name}'" for name in measure.event)
    condition = f" where `{' '.join(measure.where.split())}`" if measure.where else ""
    return (f"the event {events}" if events else "a conversion") + condition
