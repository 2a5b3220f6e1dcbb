"""Every analysis, each after those that it reads."""

from typing import Any

from liftline.analysis.contract import Analysis
from liftline.analysis.fsiw.weights import WEIGH_CLICKS
from liftline.analysis.reconciliation import RECONCILIATION
from liftline.analysis.studies.study import STUDIES

ANALYSES: tuple[Analysis[Any], ...] = (
    RECONCILIATION,
    WEIGH_CLICKS,
    STUDIES,
)

RESULT_TABLES = {table.name: table for analysis in ANALYSES for table in analysis.tables}
