"""Columns of numbers or categories, with gaps, as model inputs and as segments."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from liftline.stats.arrays import Bools, Floats

BLANK = "(none)"
_MIN_LEVEL_SIZE = 5
_MAX_LEVELS = 40
MAX_SEGMENT_LEVELS = 12


def encode(traits: pd.DataFrame, treated: Bools) -> dict[str, Floats]:
    """A column for each number, for each gap in one, and for each level of a category."""
    return {
        name: values.to_numpy(float)
        for trait in traits
        for name, values in _encoded(str(trait), traits[trait], treated)
    }


def segments(values: pd.Series, treated: Bools) -> pd.Series:
    """Levels of a category or of a number with few values; otherwise thirds of the treated."""
    if not pd.api.types.is_numeric_dtype(values):
        return common_levels(values, treated, MAX_SEGMENT_LEVELS)
    if values.nunique() <= 4:
        labels = {value: f"{value:g}" for value in values.dropna().unique()}
        return values.map(labels).astype("str").fillna(BLANK)
    cuts = values[treated].quantile([1 / 3, 2 / 3]).dropna()
    edges = sorted({float(f"{cut:.3g}") for cut in cuts}) or [0.0]
    names = [
        f"up to {edges[0]:g}",
        *(f"{low:g} to {high:g}" for low, high in pairwise(edges)),
        f"over {edges[-1]:g}",
    ]
    return pd.cut(values, [-np.inf, *edges, np.inf], labels=names).astype("str").fillna(BLANK)


def _encoded(name: str, values: pd.Series, treated: Bools) -> Iterator[tuple[str, pd.Series]]:
    if not pd.api.types.is_numeric_dtype(values):
        levels = common_levels(values, treated, _MAX_LEVELS)
        yield from ((f"{name} = {level}", levels == level) for level in sorted(levels.unique()))
    elif values.notna().any():
        yield name, values.fillna(values.median())
        if values.hasnans:
            yield f"{name} is missing", values.isna()


def common_levels(
    values: pd.Series, treated: Bools, most: int, units: pd.Series | int = 1
) -> pd.Series:
    """Keeps the commonest levels, and those common among the treated, and pools the rest.

    `units` is how many each row stands for.
    """
    levels = values.astype("str").fillna(BLANK)
    counts = pd.DataFrame({"all": units, "treated": units * treated}, index=values.index)
    overall, among_treated = (column for _, column in counts.groupby(levels.array).sum().items())
    # Favouring a level for a treated unit or two would make up an imbalance.
    favour = among_treated[among_treated >= 2 * _MIN_LEVEL_SIZE] / max(among_treated.sum(), 1)
    shares = (overall[overall >= _MIN_LEVEL_SIZE] / overall.sum()).add(favour, fill_value=0)
    kept = shares.sort_index().nlargest(most).index
    return levels.where(levels.isin(kept), "(other)")
