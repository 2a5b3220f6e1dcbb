"""How large one user's total can be beside everyone's, which says where to look for outliers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from liftline.experiments.roles import ReportedMetric
from liftline.metrics.measures import Converted, Measure
from liftline.metrics.observations import NEVER
from liftline.metrics.sample import Sample
from liftline.metrics.tally import Counts, Marks, MetricTally
from liftline.stats.arrays import Floats, Ints

KINDS = ("amount", "count")
"""Many orders of a usual size give a bot away sooner than their sum does."""


@dataclass(frozen=True)
class Totals(MetricTally):
    """By kind: everyone's total, and the users by the power of two that bounds their own."""

    measure: Measure

    def added(self, sample: Sample) -> dict[str, Floats]:
        """By kind, what each event adds."""
        amounts = sample.amounts(self.measure, self.metric.in_window(sample.events.elapsed_days))
        return dict(zip(KINDS, (amounts, np.abs(np.sign(amounts))), strict=True))

    def marks(self, sample: Sample) -> Iterator[Marks]:
        cells, by_kind = sample.cells, self.added(sample)
        rows = np.flatnonzero(by_kind["count"])
        known_on, left_on, user = (
            cells.known_on[rows],
            cells.left_on[rows],
            sample.events.user[rows],
        )
        leaves, firsts = left_on < NEVER, np.flatnonzero(np.diff(user, prepend=-1))
        for kind, added in by_kind.items():
            yield Marks.of(kind, known_on, added[rows])
            yield Marks.of(kind, np.maximum(known_on, left_on)[leaves], -added[rows][leaves])
            if len(rows):
                sizes = np.add.reduceat(np.abs(added[rows]), firsts)
                powers, power = np.unique(np.frexp(sizes)[1], return_inverse=True)
                first_days = np.minimum.reduceat(known_on, firsts)
                yield Marks([f"{kind} under {each}" for each in powers], power, first_days)


def largest_share(counts: Counts, kind: str, days: Ints, users: int) -> Floats:
    """By day, at most how much of everyone's total any few users ever have."""
    largest, wanted = np.zeros(len(days)), np.full(len(days), float(users))
    for power in sorted(map(int, counts.labels(f"{kind} under ")), reverse=True):
        taken = np.minimum(wanted, counts.by(f"{kind} under {power}", days))
        largest, wanted = largest + taken * 2.0**power, wanted - taken
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(largest / np.abs(counts.by(kind, days)))


def watched_totals(metrics: Sequence[ReportedMetric]) -> list[tuple[ReportedMetric, Totals]]:
    """Each uncapped total that a metric is made of, once."""
    found: dict[object, tuple[ReportedMetric, Totals]] = {}
    for reported in (each for each in metrics if each.definition.follows_outliers):
        metric = reported.definition
        for measure in (each for each in metric.measures if not isinstance(each, Converted)):
            key = (measure, reported.window, metric.after_days, metric.within_days)
            found.setdefault(key, (reported, Totals(metric, measure)))
    return list(found.values())
