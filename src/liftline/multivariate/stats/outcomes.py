"""Converters' outcomes as sums by cell and lag, which take no more room for more users."""

from dataclasses import dataclass, replace

import numpy as np

from liftline.stats.arrays import Bools, Floats, Ints, pick


@dataclass(frozen=True)
class LagSums:
    """Several rows may share a cell and a lag."""

    cell: Ints
    lag: Ints
    total: Floats
    size: Floats
    """The total without signs, so that a refund shows a delay as an order does."""
    converters: Floats
    """Users whose first outcome is here."""


@dataclass(frozen=True)
class LagProducts:
    """The sum, over a cell's users, of the outcome at one lag times that at another."""

    cell: Ints
    lag: Ints
    other_lag: Ints
    total: Floats


@dataclass(frozen=True)
class Outcomes:
    """Users who are in no sum have an outcome of zero."""

    sums: LagSums
    products: LagProducts
    """Each pair of different lags is there in both orders."""

    @classmethod
    def single(cls, cell: Ints, lag: Ints, users: Floats, value: Floats | float = 1) -> "Outcomes":
        """Each row stands for users who converted only once, as all do for a rate."""
        total = users * value
        sums = LagSums(cell, lag, total, np.abs(total), users)
        return cls(sums, LagProducts(cell, lag, lag, total * value))

    @property
    def converters(self) -> float:
        return float(self.sums.converters.sum())

    @property
    def are_all_one(self) -> bool:
        return bool(self.sums.total.sum() == self.products.total.sum() == self.converters)

    def rows(self, of_sums: Bools, of_products: Bools) -> "Outcomes":
        return Outcomes(pick(self.sums, of_sums), pick(self.products, of_products))

    def only(self, cells: Bools) -> "Outcomes":
        """Those of some cells, which are numbered afresh."""
        kept, number = self.rows(cells[self.sums.cell], cells[self.products.cell]), cells.cumsum()
        return Outcomes(
            replace(kept.sums, cell=number[kept.sums.cell] - 1),
            replace(kept.products, cell=number[kept.products.cell] - 1),
        )
