"""The days of a log that live results read. A table is asked for them again at every run."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from liftline.common.settings import Subject
from liftline.engine.workspace import Workspace
from liftline.project.feature import SubjectKind
from liftline.project.features import SUBJECT_KINDS
from liftline.sources.schema import EVENT_KINDS, SourceKind
from liftline.store.manifest import Change

_SETTLING = timedelta(30)
"""A result is live for this long after the last day that it reads."""


@dataclass(frozen=True)
class NeededDays:
    workspace: Workspace
    kind: SourceKind

    def __contains__(self, day: object) -> bool:
        if not isinstance(day, date):
            return False
        change = Change("", day, day, self.kind)
        return day >= self._weighted_from or any(
            feature.is_affected(subject, change) for feature, subject in self._live_subjects
        )

    @cached_property
    def _live_subjects(self) -> list[tuple[SubjectKind, Subject]]:
        """One that has no results yet is live too, however long ago it ended."""
        through, states = self.workspace.through, self.workspace.manifest.analyses.values()
        computed = {name for state in states for name, done in state.subjects.items() if done}
        latest_log = "conversions" if self.kind in EVENT_KINDS else self.kind
        recent = Change("", through - _SETTLING, through, latest_log)
        return [
            (SUBJECT_KINDS[folder], subject)
            for folder, subjects in self.workspace.project.subjects.items()
            for name, subject in subjects.items()
            if name not in computed or SUBJECT_KINDS[folder].is_affected(subject, recent)
        ]

    @cached_property
    def _weighted_from(self) -> date:
        fsiw = self.workspace.project.settings.fsiw
        if fsiw is None:
            return date.max
        days = fsiw.span + fsiw.longest_window + fsiw.backtest_days
        return self.workspace.through - timedelta(days)
