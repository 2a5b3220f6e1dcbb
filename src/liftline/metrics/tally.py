"""Counts of events by the day on which they became known: what checks ask of the rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from liftline.metrics.observations import NEVER, earliest
from liftline.stats.arrays import Bools, Floats, Ints
from liftline.stats.sums import Sums, total
from liftline.stats.triangle import Cells

if TYPE_CHECKING:
    from liftline.metrics.metric import Metric
    from liftline.metrics.sample import Sample


class Marks(NamedTuple):
    """Each mark adds its amount to a label, from its day on."""

    labels: Sequence[str]
    label: Ints
    day: Ints
    amount: Floats | None = None
    """One each, if None."""

    @classmethod
    def of(cls, label: str, day: Ints, amount: Floats | None = None) -> Marks:
        return cls([label], np.zeros(len(day), np.int64), day, amount)

    def summed(self) -> Sums:
        span = int(self.day.max(initial=0)) + 1
        cell, keys = pd.factorize(self.label.astype(np.int64) * span + self.day)
        amounts = np.bincount(cell, self.amount, len(keys)).astype(np.float64)
        zero = np.zeros(len(keys), np.int64)
        cells = Cells(keys // span, zero, zero, keys % span, zero + NEVER)
        return Sums(self.labels, cells, amounts[:, None], {})


class Tally(ABC):
    """What to count. A user's marks must follow from their own events, so that tallies add up.

    Its `repr` names it among stored sums.
    """

    @abstractmethod
    def marks(self, sample: Sample) -> Iterator[Marks]:
        """At least one set."""

    def summed(self, sample: Sample) -> Sums:
        return total([marks.summed() for marks in self.marks(sample)])


@dataclass(frozen=True)
class MetricTally(Tally):
    """One that looks only at the events that a metric can count."""

    metric: Metric


@dataclass(frozen=True)
class Counts:
    """A tally's outcome."""

    sums: Sums

    def labels(self, prefix: str) -> list[str]:
        """Those that start so, without the prefix."""
        found = [self.sums.labels[arm] for arm in np.unique(self.sums.cells.arm)]
        return [label.removeprefix(prefix) for label in found if label.startswith(prefix)]

    def days(self, label: str) -> Ints:
        """On which something was added, in order."""
        return self.sums.cells.known_on[self._is(label)]

    def first_day(self, label: str) -> int:
        return earliest(self.days(label))

    def by(self, label: str, days: Ints) -> Floats:
        """The total by each of these days."""
        running = np.append(0, self.sums.values[self._is(label), 0].cumsum())
        return running[np.searchsorted(self.days(label), days, side="right")]

    def _is(self, label: str) -> Bools:
        labels = self.sums.labels
        found: Bools = self.sums.cells.arm == (labels.index(label) if label in labels else -1)
        return found


@dataclass(frozen=True)
class Activity(Tally):
    """`known` and `left`: any event. `converted`: one that came this long after the click."""

    later_than: float | None = None

    def marks(self, sample: Sample) -> Iterator[Marks]:
        cells, elapsed = sample.cells, sample.events.elapsed_days
        counts = elapsed >= 0 if self.later_than is None else elapsed > self.later_than
        yield Marks.of("known", cells.known_on)
        yield Marks.of("left", cells.left_on[cells.left_on < NEVER])
        yield Marks.of("converted", cells.known_on[counts])
