"""Every analysis, each after those that it reads."""

from typing import Any

from liftline.analysis.contract import Analysis
from liftline.analysis.fsiw.weights import WEIGH_CLICKS

ANALYSES: tuple[Analysis[Any], ...] = (
    WEIGH_CLICKS,
)

RESULT_TABLES = {table.name: table for analysis in ANALYSES for table in analysis.tables}
