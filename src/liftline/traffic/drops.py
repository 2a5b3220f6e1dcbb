"""Dropped patterns and levels, to and from the rows that keep them between runs."""

from datetime import date

import numpy as np

from liftline.engine.analysis import Inputs
from liftline.multivariate.daily_rows import Columns
from liftline.multivariate.patterns import Patterns
from liftline.traffic.stats.pruning import Drop
from liftline.traffic.tables import TRAFFIC_DROPS


def drop_row(patterns: Patterns, drop: Drop) -> Columns:
    variant = factor = level = None
    if drop.level:
        factor, levels = list(patterns.factors.items())[drop.level[0]]
        level = levels[drop.level[1]]
    else:
        [variant] = patterns.names(np.array([drop.pattern]))
    return {"variant": variant, "factor": factor, "level": level, "chance": drop.chance}


def earlier_drops(patterns: Patterns, inputs: Inputs, before: date) -> list[Drop]:
    rows = inputs.result(TRAFFIC_DROPS)
    drops = []
    for row in rows[rows["as_of"] < before].itertuples():
        if isinstance(row.variant, str):
            pattern = tuple(patterns.numbers([row.variant])[0].tolist())
            drops.append(Drop(row.chance, pattern=pattern))
        else:
            factor = list(patterns.factors).index(row.factor)
            level = patterns.factors[row.factor].index(row.level)
            drops.append(Drop(row.chance, level=(factor, level)))
    return drops
