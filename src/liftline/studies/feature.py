"""Registers studies."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from liftline.project.feature import SubjectKind

if TYPE_CHECKING:
    from liftline.common.settings import Subject
    from liftline.common.sql import Connection
    from liftline.engine.analysis import Analysis
    from liftline.project.project import Project
    from liftline.report.content import Page
    from liftline.store.manifest import Change


class Studies(SubjectKind):
    folder = "studies"
    noun = "study"
    verdicts_sql = """
        select study as subject, as_of, verdict as decision, arm as variant, reason
        from study_verdicts
    """
    details_sql = """
        select study, as_of, arm, method, estimate, ci_low, ci_high from causal_estimates
        where study = $name and as_of = $day order by all
    """

    def analyses(self) -> Sequence[Analysis[Any]]:
        from liftline.studies.analysis import STUDIES

        return [STUDIES]

    def settings_type(self) -> Any:
        from liftline.studies.kinds import AnyStudy

        return AnyStudy

    def summaries(self, warehouse: Connection, day: date) -> Sequence[Page]:
        from liftline.studies.page.summary import study_summaries

        return study_summaries(warehouse)

    def with_evidence(self, warehouse: Connection, pages: Sequence[Page]) -> Sequence[Page]:
        from liftline.studies.page.evidence import with_evidence

        return with_evidence(warehouse, pages)

    def is_affected(self, subject: Subject, change: Change) -> bool:
        from liftline.studies.settings import CampaignStudy

        reads_it = isinstance(subject, CampaignStudy) and change.overlaps(date.min, subject.end)
        return change.source is None or (reads_it and change.source != "spend")

    def settles_on(self, subject: Subject, last_click: date | None) -> date | None:
        from liftline.metrics.observations import MOST_DAYS_LATE
        from liftline.studies.settings import CampaignStudy

        if not isinstance(subject, CampaignStudy):
            return None
        return subject.end + timedelta(MOST_DAYS_LATE)

    def check(self, subject: Subject, project: Project) -> None:
        from liftline.studies.kinds import KINDS

        KINDS[type(subject)].check(subject, project.root)
