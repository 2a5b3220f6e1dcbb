"""A metric's outcomes with the days on which each sum counts, so that they serve for any day."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from liftline.metrics.metric import Metric
from liftline.metrics.sample import Sample
from liftline.metrics.series import Series
from liftline.multivariate.stats.outcomes import LagProducts, LagSums, Outcomes
from liftline.stats.arrays import Bools, Floats, Ints, pick
from liftline.stats.triangle import Cells


@dataclass(frozen=True)
class Conversions(Series):
    """The figures of `LagSums`. For a rate they are all the same, and its triangle has them."""

    def of(self, sample: Sample) -> tuple[Ints, Floats]:
        rows, amounts = sample.series(self.metric, self.cap, cuped=False)
        is_first = np.diff(sample.events.user[rows], prepend=-1) != 0
        return rows, np.column_stack([amounts, np.abs(amounts), is_first])


@dataclass(frozen=True)
class DatedOutcomes:
    outcomes: Outcomes
    of_sums: Cells
    of_products: Cells

    @classmethod
    def of(
        cls, sample: Sample, metric: Metric, cap: float, place: Callable[[Cells], Ints]
    ) -> DatedOutcomes:
        """`place` gives the models' own cells."""
        triangle = sample.triangle(metric, cap)
        if metric.is_rate:
            cells = triangle.cells
            return cls(Outcomes.single(place(cells), cells.lag, triangle.sums[:, 0]), cells, cells)
        found = sample.summed(Conversions(metric, cap))
        sums = LagSums(place(found.cells), found.cells.lag, *found.sums.T)
        matrix = triangle.products[0, 0].tocoo()
        one, other = pick(triangle.cells, matrix.row), pick(triangle.cells, matrix.col)
        products = LagProducts(place(triangle.cells)[matrix.row], one.lag, other.lag, matrix.data)
        both = replace(one, known_on=np.maximum(one.known_on, other.known_on))
        return cls(Outcomes(sums, products), found.cells, both)

    def as_of(self, day: int, arms: range) -> Outcomes:
        def counts(rows: Cells) -> Bools:
            return (
                rows.seen(np.array([day]))[:, 0] & (arms.start <= rows.arm) & (rows.arm < arms.stop)
            )

        return self.outcomes.rows(counts(self.of_sums), counts(self.of_products))
