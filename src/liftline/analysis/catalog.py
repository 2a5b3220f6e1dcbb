"""Every analysis, each after those that it reads."""

from typing import Any

from liftline.analysis.budgets.analysis import BUDGET_PLANS
from liftline.analysis.checks.checks import CHECKS
from liftline.analysis.contract import Analysis
from liftline.analysis.experiments.decisions import DECISIONS
from liftline.analysis.experiments.delay import LAG_WEIGHTS
from liftline.analysis.experiments.estimates import ESTIMATES
from liftline.analysis.experiments.health import HEALTH_CHECKS
from liftline.analysis.fsiw.weights import WEIGH_CLICKS
from liftline.analysis.multivariate.factor_effects import FACTORIAL
from liftline.analysis.reconciliation import RECONCILIATION
from liftline.analysis.studies.study import STUDIES
from liftline.analysis.traffic.allocations import ALLOCATE

ANALYSES: tuple[Analysis[Any], ...] = (
    LAG_WEIGHTS,
    ESTIMATES,
    ALLOCATE,
    FACTORIAL,
    HEALTH_CHECKS,
    DECISIONS,
    RECONCILIATION,
    WEIGH_CLICKS,
    STUDIES,
    BUDGET_PLANS,
    CHECKS,
)

RESULT_TABLES = {table.name: table for analysis in ANALYSES for table in analysis.tables}
