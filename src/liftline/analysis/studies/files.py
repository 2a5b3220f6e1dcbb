"""Reads a study's own file."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from liftline.errors import InputError
from liftline.reading import ColumnType, read_table
from liftline.settings.sources import FileFormat

_LARGEST = 1e30


def read_study_file(
    root: Path, form: FileFormat, columns: Mapping[str, ColumnType], nullable: Collection[str]
) -> pd.DataFrame:
    """Refuses a file with no rows, and numbers so large that the models' sums would overflow."""
    rows = read_table(root, form, columns, nullable=nullable)
    if rows.empty:
        raise InputError(f"{form.path}: no rows" + (" meet `where`" if form.where else ""))
    for name, values in rows.select_dtypes("number").items():
        if (too_large := values.abs() > _LARGEST).any():
            raise InputError(
                f"{form.path}, line {too_large.idxmax()}: '{name}' is beyond the limit of "
                f"{_LARGEST:g}"
            )
    return rows
