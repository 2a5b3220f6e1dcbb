"""The features' analyses, their tables, and what each of them reads."""

from collections.abc import Sequence
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

from liftline.engine.analysis import Analysis
from liftline.engine.models.model import built_in_models
from liftline.project.features import FEATURES
from liftline.sources.schema import LOGS, SourceKind

_DECLARED = [analysis for feature in FEATURES for analysis in feature.analyses()]

RESULT_TABLES = {table.name: table for analysis in _DECLARED for table in analysis.tables}


@cache
def writers(table: str) -> Sequence[Analysis[Any]]:
    return [analysis for analysis in _DECLARED if RESULT_TABLES.get(table) in analysis.tables]


@cache
def analyses_read_by(analysis: Analysis[Any]) -> Sequence[Analysis[Any]]:
    return list(dict.fromkeys(other for table in analysis.reads for other in writers(table)))


@cache
def logs_behind(table: str) -> frozenset[SourceKind]:
    """The logs that a log, a built-in model or a result table is made from."""
    if model := built_in_models().get(table):
        reads = model.refs
    else:
        reads = [name for analysis in writers(table) for name in analysis.reads]
    own = frozenset(kind for kind, log in LOGS.items() if log.name == table)
    return own.union(*map(logs_behind, reads))


ANALYSES = tuple(TopologicalSorter({a: analyses_read_by(a) for a in _DECLARED}).static_order())
"""Each after those that it reads."""
