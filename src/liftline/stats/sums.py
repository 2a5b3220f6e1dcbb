"""Sums by cell, and their products by pair of cells. Those of different users simply add up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from liftline.stats.arrays import Bools, Floats, Ints, pick, stack, sum_by
from liftline.stats.triangle import Cells, distinct_cells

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

    def arranged(self, labels: Sequence[str]) -> Sums:
        """With these labels, in this order. The cells of any other are dropped."""
        places = {label: place for place, label in enumerate(labels)}
        arms = np.array([places.get(label, -1) for label in self.labels], np.int64)[self.cells.arm]
        renumbered = replace(self, labels=labels, cells=replace(self.cells, arm=arms))
        return renumbered.only(arms >= 0)

    def only(self, cells: Bools) -> Sums:
        if cells.all():
            return self
        kept = np.flatnonzero(cells)
        products = {pair: matrix[kept][:, kept] for pair, matrix in self.products.items()}
        return Sums(self.labels, pick(self.cells, kept), self.values[kept], products)


def total(parts: Sequence[Sums]) -> Sums:
    """Cells in which everything cancels are left out."""
    labels = sorted({label for part in parts for label in part.labels})
    rows = stack([part.arranged(labels).cells for part in parts])
    number, cells = distinct_cells(rows)
    count, terms = len(cells.arm), np.concatenate([part.values for part in parts])
    values = sum_by(number, terms, count)
    values[np.abs(values) <= _ROUNDING * sum_by(number, np.abs(terms), count)] = 0
    places = np.split(number, np.cumsum([len(part.values) for part in parts])[:-1])
    products = {
        pair: _added([part.products[pair] for part in parts], places, count)
        for pair in parts[0].products
    }
    is_used = np.count_nonzero(values, axis=1) > 0
    for matrix in products.values():
        is_used[matrix.indices] = is_used[np.diff(matrix.indptr) > 0] = True
    return Sums(labels, cells, values, products).only(is_used)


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
