"""A quantile of buyers' totals, to two significant digits, without holding the totals."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from liftline.metrics.observations import NEVER
from liftline.metrics.tally import Marks, MetricTally
from liftline.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from liftline.metrics.sample import Sample


def _rounded(total: float) -> str:
    return f"{total:.2g}"


class _Spells(NamedTuple):
    """Users' totals above zero. Each holds from a day up to, but not on, another."""

    total: Floats
    since: Ints
    until: Ints


@dataclass(frozen=True)
class RoundedTotals(MetricTally):
    """How many users have each rounded total."""

    def spells(self, sample: Sample) -> _Spells:
        (measure,) = self.metric.measures
        rows = sample.ever_counted(self.metric, measure)
        user, amounts = sample.events.user[rows], sample.amounts(measure, rows)[rows]
        known_on, left_on = sample.cells.known_on[rows], sample.cells.left_on[rows]
        order = np.lexsort((known_on, user))
        user, since = user[order], known_on[order]
        total = pd.Series(amounts[order]).groupby(user, sort=False).cumsum().to_numpy()
        until = np.where(np.diff(user, append=-1) == 0, np.roll(since, -1), left_on[order])
        holds = (total > 0) & (since < until)
        return _Spells(total[holds], since[holds], until[holds])

    def marks(self, sample: Sample) -> Iterator[Marks]:
        total, since, until = self.spells(sample)
        place, totals = pd.factorize(total)
        of_total, labels = pd.factorize(np.array([*map(_rounded, totals)], object))
        label, ends = of_total[place], until < NEVER
        yield Marks(labels.tolist(), label, since)
        yield Marks(labels.tolist(), label[ends], until[ends], np.full(ends.sum(), -1.0))


class _Gap(NamedTuple):
    """Where a quantile lies between two totals that round differently."""

    day: int
    fraction: float
    """Of the way from the lower to the upper."""
    lower: float
    """As rounded."""


def rounded_quantiles(sample: Sample, totals: RoundedTotals, share: float, days: Ints) -> Floats:
    """By day, NumPy's quantile, rounded; zero without buyers.

    Rounding keeps the order, so the counts settle it unless its two neighbours round apart.
    """
    counts, found = sample.count(totals), np.zeros(len(days))
    labels, gaps = sorted(counts.labels(""), key=float), {}
    running = np.cumsum([counts.by(label, days) for label in labels], axis=0)
    for place in np.flatnonzero(running[-1]) if labels else ():
        rank, fraction = divmod((running[-1, place] - 1) * share, 1)
        lower, upper = np.searchsorted(running[:, place], [rank, rank + (fraction > 0)], "right")
        found[place] = float(labels[lower])
        if lower != upper:
            gaps[place] = _Gap(int(days[place]), fraction, found[place])
    if gaps:
        found[list(gaps)] = _across(sample, totals, list(gaps.values()))
    return found


def _across(sample: Sample, totals: RoundedTotals, gaps: list[_Gap]) -> list[float]:
    """The totals either side of each gap are sought in the rows. Gaps are rare among many."""
    below, above = np.zeros(len(gaps)), np.full(len(gaps), np.inf)
    for part in sample.parts(max(gap.day for gap in gaps)):
        total, since, until = totals.spells(part)
        for place, gap in enumerate(gaps):
            held = np.sort(total[(since <= gap.day) & (gap.day < until)])
            cut = bisect_right(held, gap.lower, key=lambda each: float(_rounded(each)))
            below[place] = held[:cut].max(initial=below[place])
            above[place] = held[cut:].min(initial=above[place])
    return [
        float(_rounded(np.quantile([low, high], gap.fraction)))
        for low, high, gap in zip(below, above, gaps, strict=True)
    ]
