"""Why a metric has no value on a day. What cannot be measured is NULL, never zero."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftline.common.wording import listed
from liftline.metrics.amounts import Amounts
from liftline.metrics.measures import Measure
from liftline.metrics.metric import Metric
from liftline.metrics.names import kinds_of_event
from liftline.metrics.readings import Note
from liftline.metrics.sample import Sample
from liftline.metrics.scope import Selection
from liftline.metrics.tally import Counts, Marks, MetricTally
from liftline.sources.currencies import NO_RATE
from liftline.stats.arrays import Bools, Floats, Ints, divide, pick

NO_REVENUE = "The conversions carry no revenue. Set `value_per_conversion`."

_NOT_IN_ORDER = "No user has taken the steps in that order yet."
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
    for funnel in (measure for measure in metric.measures if len(measure.parts) > 1):
        is_untaken = days < sample.count(Amounts(metric, funnel)).first_day("counted")
        found[is_untaken & ~found.astype(bool)] = Unmeasured(Cause.NO_MATCH, _NOT_IN_ORDER, funnel)
    return found


@dataclass(frozen=True)
class Matching(MetricTally):
    """The events that a measure selects, with or without a value."""

    measure: Measure

    def marks(self, sample: Sample) -> Iterator[Marks]:
        measure = self.measure
        rows = np.flatnonzero(sample.selected(measure, sample.ever_in_window(self.metric)))
        events, known_on = pick(sample.events, rows), sample.cells.known_on[rows]
        # Refunds that are taken off are no sign that what they are taken from is measured.
        own = ~(events.is_refund & bool(measure.less_refunds and measure.reads_values))
        yield Marks.of("selected", known_on)
        yield Marks.of("own", known_on[own])
        has_value = ~np.isnan(sample.values(measure)[rows])
        yield Marks.of("valued", known_on[own & has_value])
        yield Marks.of("blank refund", known_on[~own & ~has_value])
        yield Marks.of("unconverted", known_on[events.is_unconverted])
        if not measure.event:
            names = ["nameless", *(f"event {name}" for name in sample.event_names)]
            yield Marks.of("orders", known_on[~events.is_refund])
            yield Marks(
                names,
                events.event[~events.is_refund].astype(np.int64) + 1,
                known_on[~events.is_refund],
            )
        if measure.reading:
            notes = sample.readings[measure.reading.key].note[rows]
            yield Marks([f"note {note:d}" for note in Note], notes, known_on)


@dataclass(frozen=True)
class Matches:
    """What a measure's `Matching` shows on each day."""

    sample: Sample
    metric: Metric
    measure: Measure
    days: Ints

    def faults(self, needs_one_event: bool) -> Found:
        measure = self.measure
        if needs_one_event and not measure.event:
            for place, events in self.several_events():
                reason = (
                    f"The conversions are of several events: {events}. "
                    "Choose one with `metrics: {conversion: {event: NAME}}`."
                )
                yield self.days == self.days[place], Cause.SEVERAL_EVENTS, reason
        if measure.is_chosen:
            reason = f"No user has had {described(measure)}{_timing(self.metric)} yet."
            yield ~self._any("own"), Cause.NO_MATCH, reason
        if measure.column:
            yield from self._column_faults()
        if measure.asks_of_revenue or (measure.reads_values and not measure.column):
            yield self._any("unconverted"), Cause.UNCLEAR_AMOUNTS, NO_RATE
        if measure.reads_values or measure.value:
            lacking = self._any("own") & ~self._any("valued")
            blank = f"No conversion that counts has a value in '{measure.column}'."
            yield lacking, Cause.NO_AMOUNTS, blank if measure.column else NO_REVENUE

    def share_without_value(self) -> Floats:
        own = self._count("own")
        return divide(own - self._count("valued"), own, 0)

    def refunds_without_value(self) -> Floats:
        """As a share of those that are to be taken off."""
        return divide(self._count("blank refund"), self._count("selected") - self._count("own"), 0)

    @cached_property
    def _counts(self) -> Counts:
        return self.sample.count(Matching(self.metric, self.measure))

    def _count(self, label: str) -> Floats:
        return self._counts.by(label, self.days)

    def _any(self, label: str) -> Bools:
        return self._count(label) > 0

    def several_events(self) -> Iterator[tuple[int, str]]:
        """For a measure that names none: the days' places on which it has several, listed."""
        first_days = {
            n: self._counts.first_day(f"event {n}") for n in self._counts.labels("event ")
        }
        has_blanks = self._count("nameless") > _STRAY_BLANKS * self._count("orders")
        for place, day in enumerate(self.days):
            seen = [name for name, first_day in first_days.items() if first_day <= day]
            kinds = kinds_of_event(seen)
            kinds += ["rows without a name"] * bool(has_blanks[place])
            if len(kinds) > 1:
                yield place, listed(kinds)

    def _column_faults(self) -> Found:
        name, noted = self.measure.column, {note: self._count(f"note {note:d}") for note in Note}
        faults = [
            (
                noted[Note.NOT_A_NUMBER] > _MOST_UNREADABLE * self._count("selected"),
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


def _timing(metric: Metric) -> str:
    first, last = metric.after_days, metric.within_days
    if last is None:
        return f" {first:g} or more days after their click" if first else ""
    return f" {first:g} to {last:g} days after their click"


def described(measure: Selection) -> str:
    events = " or ".join(f"'{name}'" for name in measure.event)
    condition = f" where `{' '.join(measure.where.split())}`" if measure.where else ""
    return (f"the event {events}" if events else "a conversion") + condition
