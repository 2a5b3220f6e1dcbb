"""Works out from which day each subject's results are out of date."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from liftline.analysis.catalog import ANALYSES
from liftline.analysis.contract import Analysis
from liftline.errors import InputError
from liftline.fingerprint import code_fingerprint, fingerprint
from liftline.logs.cleaned import CleanedLog
from liftline.reading import content_hash, locate
from liftline.settings.base import Subject
from liftline.settings.experiments import Experiment
from liftline.settings.sources import FileFormat, SourceKind
from liftline.store.manifest import AnalysisState, Computed
from liftline.templates import SQL_FOLDER
from liftline.workspace import Workspace

_BY_NAME = {analysis.name: analysis for analysis in ANALYSES}
_OPERATIONAL = {"sources", "compute", "run_at", "grace_hours"}


def _with_upstream(analysis: Analysis[Any]) -> Iterator[Analysis[Any]]:
    yield analysis
    for name in analysis.after:
        yield from _with_upstream(_BY_NAME[name])


class Staleness:
    """No result uses a later event, so it holds until a day at or before its own changes."""

    def __init__(
        self,
        workspace: Workspace,
        logs: Mapping[SourceKind, CleanedLog],
        analysis: Analysis[Any],
        state: AnalysisState,
    ) -> None:
        self._workspace = workspace
        self._analysis = analysis
        self._state = state
        self._lineage = list({a.name: a for a in _with_upstream(analysis)}.values())
        kinds = sorted({kind for upstream in self._lineage for kind in upstream.sources})
        self.log_versions = _log_versions([logs[kind] for kind in kinds])
        changed = [day for day, _ in self.log_versions.items() ^ state.log_versions.items()]
        if workspace.reprocess:
            changed.append(workspace.reprocess.first)
        self._first_changed = min(changed, default=date.max)
        settings = workspace.project.settings
        unrelated = _OPERATIONAL | ({"fsiw"} if analysis.folder else set())
        self._shared = fingerprint(
            code_fingerprint(Path(__file__).parents[1], SQL_FOLDER),
            settings.model_dump_json(exclude=unrelated),
            [bool(settings.sources.blocks(kind)) for kind in kinds],
        )

    def target(self, subject: Subject) -> Computed:
        forms = {form.path: form for analysis in self._lineage for form in analysis.files(subject)}
        files = [self._content(form) for form in forms.values()]
        settings = fingerprint(self._shared, subject.model_dump_json(), files)
        return Computed(settings, self._workspace.through)

    def _content(self, form: FileFormat) -> str | None:
        """An absent file is for the analysis to report, or to do without."""
        try:
            return content_hash(
                locate(self._workspace.project.root, form.path, form.storage_options)
            )
        except InputError:
            return None

    def first_stale_day(self, subject: Subject, target: Computed) -> date | None:
        """The day from which stored rows must be replaced, if any must."""
        done = self._state.subjects.get(subject.name)
        if done is None or done.settings != target.settings:
            return date.min
        first = min(self._first_changed, done.through + timedelta(days=1))
        if first > target.through:
            return None
        return first if self._analysis.every_day else date.min

    def first_day(self, subject: Subject) -> date:
        """The first day that has results."""
        if self._analysis.every_day and isinstance(subject, Experiment):
            return subject.start
        return self._workspace.through


def _log_versions(logs: list[CleanedLog]) -> dict[date, str]:
    absent = [set(log.gaps.absent) for log in logs]
    empty = [set(log.gaps.empty) for log in logs]
    days = {day for log in logs for day in log.versions}.union(*absent, *empty)
    return {
        day: fingerprint(
            [log.version(day) for log in logs], [day in gaps for gaps in absent + empty]
        )
        for day in sorted(days)
    }
