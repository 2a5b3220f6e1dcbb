"""Array types, and the few operations that the statistics share."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Record = TypeVar("Record", bound=Any)
"""A dataclass whose fields are all arrays."""


def divide(top: ArrayLike, bottom: ArrayLike, otherwise: float = np.nan) -> Floats:
    """The quotient, or `otherwise` where the divisor is zero."""
    result = np.full(np.broadcast(top, bottom).shape, otherwise, dtype=np.float64)
    np.divide(top, bottom, out=result, where=np.not_equal(bottom, 0))
    return result


def sum_by(group: Ints, rows: Floats, groups: int) -> Floats:
    """Adds up the rows of a matrix that share a group."""
    width = rows.shape[1]
    if 0 < width < len(rows) // 1000:
        # A long, narrow matrix is quicker by column, and needs no index as large as itself.
        return np.column_stack([np.bincount(group, column, groups) for column in rows.T])
    slots = group[:, None] * width + np.arange(width)
    sums = np.bincount(slots.ravel(), rows.ravel(), groups * width)
    return sums.reshape(groups, width).astype(np.float64, copy=False)


def sum_by_block(values: Floats, size: int) -> Floats:
    """Along the last axis, which comes in blocks: for each entry, its block's sum without NaN."""
    sums = np.nansum(values.reshape(*values.shape[:-1], -1, size), axis=-1)
    return np.repeat(sums, size, axis=-1)


def each_field(change: Callable[..., Any], *records: Record) -> Record:
    """A record whose every field is `change` of that field in the given records."""
    names = [field.name for field in fields(records[0])]
    changed = {name: change(*(getattr(record, name) for record in records)) for name in names}
    result: Record = replace(records[0], **changed)
    return result


def pick(record: Record, index: Any) -> Record:
    return each_field(lambda values: values[index], record)


def stack(records: Sequence[Record]) -> Record:
    """Joins records along their first axis."""
    if len(records) == 1:
        return records[0]
    return each_field(lambda *parts: np.concatenate(parts), *records)
