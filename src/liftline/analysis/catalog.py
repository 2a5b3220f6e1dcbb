"""Every analysis, each after those that it reads."""

from typing import Any

from liftline.analysis.contract import Analysis

ANALYSES: tuple[Analysis[Any], ...] = (
)

RESULT_TABLES = {table.name: table for analysis in ANALYSES for table in analysis.tables}
