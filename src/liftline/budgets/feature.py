"""Registers budgets."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from liftline.project.feature import SubjectKind

if TYPE_CHECKING:
    from liftline.budgets.settings import Budget
    from liftline.common.sql import Connection
    from liftline.engine.analysis import Analysis
    from liftline.report.content import Page
    from liftline.store.manifest import Change


class Budgets(SubjectKind):
    folder = "budgets"
    noun = "budget"
    verdicts_sql = """
        select budget as subject, as_of, strategy as decision, reason from budget_strategies
    """
    details_sql = """
        select budget, as_of, strategy, channel, sum(spend) as spend, sum(revenue) as revenue
        from budget_plans where budget = $name and as_of = $day group by all order by all
    """

    def analyses(self) -> Sequence[Analysis[Any]]:
        from liftline.budgets.analysis import BUDGET_PLANS

        return [BUDGET_PLANS]

    def settings_type(self) -> Any:
        from liftline.budgets.settings import Budget

        return Budget

    def summaries(self, warehouse: Connection, day: date) -> Sequence[Page]:
        from liftline.budgets.page.summary import budget_summaries

        return budget_summaries(warehouse)

    def with_evidence(self, warehouse: Connection, pages: Sequence[Page]) -> Sequence[Page]:
        from liftline.budgets.page.evidence import with_evidence

        return with_evidence(warehouse, pages)

    def is_affected(self, subject: Budget, change: Change) -> bool:
        return bool(subject.attribute_by) or change.source in ("spend", "exchange_rates")
