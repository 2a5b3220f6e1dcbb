"""What the amounts of a measure look like, by day."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from liftline.metrics.tally import Counts, Marks, MetricTally
from liftline.stats.arrays import Floats, Ints, divide

if TYPE_CHECKING:
    from liftline.metrics.measures import Measure
    from liftline.metrics.sample import Sample

_ALIKE = 1e-10
"""Amounts are all the same if their variance is at most this share of their square."""


@dataclass(frozen=True)
class Amounts(MetricTally):
    """Of the events that count on some day."""

    measure: Measure

    def marks(self, sample: Sample) -> Iterator[Marks]:
        rows = np.flatnonzero(sample.ever_counted(self.metric, self.measure))
        known_on = sample.cells.known_on[rows]
        yield Marks.of("counted", known_on)
        if not self.measure.reads_values:
            return
        user, value = sample.events.user[rows], sample.values(self.measure)[rows]
        yield Marks.of("negative", known_on[value < 0])
        yield Marks.of("blank", known_on[np.isnan(value)])
        yield Marks.of("repeat", np.maximum(known_on[1:], known_on[:-1])[user[1:] == user[:-1]])
        yield Marks.of("sum", known_on, np.nan_to_num(value))
        yield Marks.of("squares", known_on, np.nan_to_num(value) ** 2)


def sole_amounts(counts: Counts, days: Ints, assumed: float | None) -> Floats:
    """By day, the one positive amount of all events so far, while nobody has two; else NaN."""
    number = counts.by("counted", days)
    mean, square = (divide(counts.by(label, days), number) for label in ("sum", "squares"))
    step = np.array([assumed or float(f"{each:.12g}") for each in mean])
    is_alike = (number == 0) | (square - 2 * step * mean + step**2 <= _ALIKE * step**2)
    until = min(counts.first_day("blank"), counts.first_day("repeat"))
    return np.where(is_alike & (days >= 0) & (days < until) & (step > 0), step, np.nan)
