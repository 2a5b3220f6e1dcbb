"""Sums by cell, and their products by pair of cells. Those of different users simply add up."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from liftline.stats.arrays import Bools, Floats, Ints, pick, stack, sum_by
from liftline.stats.triangle import Cells, distinct_cells

K = TypeVar("K")

_ROUNDING = 1e-12
"""What is left of terms that cancel is at most this share of them."""


@dataclass(frozen=True)
class Sums:
    """A triangle without its cohorts. Its arms have labels, so that any two can be added."""

    labels: Sequence[str]
    cells: Cells
    values: Floats
    """Cells × series."""
    products: Mapping[tuple[int, int], Any]

    def __neg__(self) -> Sums:
        products = {pair: -matrix for pair, matrix in self.products.items()}
        return replace(self, values=-self.values, products=products)

    @property
    def squares(self) -> float:
        """The size of the whole, by which to judge what rounding can have done."""
        return float(sum(m.diagonal().sum() for (j, k), m in self.products.items() if j == k))

    def by_arm(
        self, arm_of: Mapping[str, int]
    ) -> tuple[Cells, Floats, Mapping[tuple[int, int], Any]]:
        """A triangle's cells, sums and products. Labels may share an arm, or be left out."""
        cells = self._renumbered(arm_of)
        kept = replace(self, cells=cells).only(cells.arm >= 0)
        if len(set(arm_of.values())) == len(arm_of):
            return kept.cells, kept.values, kept.products
        number, cells = distinct_cells(kept.cells)
        count = len(cells.arm)
        products = {pair: _added([each], [number], count) for pair, each in kept.products.items()}
        return cells, sum_by(number, kept.values, count), products

    def _renumbered(self, arm_of: Mapping[str, int]) -> Cells:
        arms = np.array([arm_of.get(label, -1) for label in self.labels], np.int64)
        return replace(self.cells, arm=arms[self.cells.arm])

    def first_series(self, count: int) -> Sums:
        products = {pair: each for pair, each in self.products.items() if max(pair) < count}
        return replace(self, values=self.values[:, :count], products=products).without_empty_cells()

    def without_empty_cells(self) -> Sums:
        is_used = np.count_nonzero(self.values, axis=1) > 0
        for matrix in self.products.values():
            entries = matrix.tocoo()
            is_used[entries.row] = is_used[entries.col] = True
        return self.only(is_used)

    def only(self, cells: Bools) -> Sums:
        if cells.all():
            return self
        kept = np.flatnonzero(cells)
        products = {pair: matrix[kept][:, kept] for pair, matrix in self.products.items()}
        return Sums(self.labels, pick(self.cells, kept), self.values[kept], products)


def total(parts: Sequence[Sums]) -> Sums:
    """Cells in which everything cancels are left out."""
    labels = sorted({label for part in parts for label in part.labels})
    arm_of = {label: arm for arm, label in enumerate(labels)}
    rows = stack([part._renumbered(arm_of) for part in parts])
    number, cells = distinct_cells(rows)
    count, terms = len(cells.arm), np.concatenate([part.values for part in parts])
    values = sum_by(number, terms, count)
    values[np.abs(values) <= _ROUNDING * sum_by(number, np.abs(terms), count)] = 0
    places = np.split(number, np.cumsum([len(part.values) for part in parts])[:-1])
    products = {
        pair: _added([part.products[pair] for part in parts], places, count)
        for pair in parts[0].products
    }
    return Sums(labels, cells, values, products).without_empty_cells()


def totals_by_key(parts: Iterable[tuple[K, Sums]]) -> dict[K, Sums]:
    """Adds each part as it comes, so that a long stream needs no more memory than its totals."""
    found: dict[K, Sums] = {}
    for key, part in parts:
        found[key] = total([found[key], part]) if key in found else part
    return found


def _added(matrices: Sequence[Any], places: Sequence[Ints], count: int) -> Any:
    """`places` gives each matrix's rows, and columns, their places among `count`."""
    from scipy.sparse import csr_array

    entries = list(zip(places, (matrix.tocoo() for matrix in matrices), strict=True))
    rows = np.concatenate([place[each.row] for place, each in entries])
    columns = np.concatenate([place[each.col] for place, each in entries])
    terms = np.concatenate([each.data for _, each in entries])
    # A sum and the size of its terms are added up at once, as the parts of a complex number.
    both = csr_array((terms + 1j * np.abs(terms), (rows, columns)), (count, count))
    sums = np.where(np.abs(both.data.real) <= _ROUNDING * both.data.imag, 0, both.data.real)
    added = csr_array((sums, both.indices, both.indptr), both.shape)
    added.eliminate_zeros()
    return added
