"""Every analysis, each after those that it reads."""

from typing import Any

from liftline.analysis.contract import Analysis
from liftline.analysis.fsiw.weights import WEIGH_CLICKS
from liftline.analysis.reconciliation import RECONCILIATION

ANALYSES: tuple[Analysis[Any], ...] = (
    RECONCILIATION,
    WEIGH_CLICKS,
)

RESULT_TABLES = {table.name: table for analysis in ANALYSES for table in analysis.tables}
