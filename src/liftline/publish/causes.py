"""What has changed since the last publication, and which subjects it bears on."""

from collections.abc import Mapping
from datetime import date
from functools import cache, partial

from liftline.common.fingerprint import fingerprint
from liftline.common.folders import SETTINGS_FILE
from liftline.common.secrets import without_credentials
from liftline.engine.catalog import ANALYSES
from liftline.engine.workspace import Workspace
from liftline.project.features import SUBJECT_KINDS
from liftline.publish.changed_rows import touches
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.schema import SourceKind
from liftline.sources.settings import FileFormat

_SHOWN = 5


class Causes:
    def __init__(self, workspace: Workspace, logs: Mapping[SourceKind, CleanedLog]) -> None:
        self._touches = cache(partial(touches, workspace, logs))
        self._project = project = workspace.project
        self._manifest = workspace.manifest
        self._versions = {SETTINGS_FILE: fingerprint(project.settings.model_dump_json())}
        for folder, subjects in project.subjects.items():
            for name, subject in subjects.items():
                self._versions[_file(folder, name)] = fingerprint(subject.model_dump_json())
                for path, form in self._own_files(folder, name).items():
                    self._versions[path] = workspace.content_version(form) or ""

    def of(self, folder: str, name: str, day: date, closely: bool = False) -> str:
        """What may have restated the subject's results for that day, or nothing.

        Late rows restate a little every day, so only news is worth looking into `closely`.
        """
        if (subject := self._project.subjects[folder].get(name)) is None:
            return ""
        file, before = _file(folder, name), self._manifest.published.settings
        causes = [
            f"{path} changed"
            for path in (file, *self._own_files(folder, name), SETTINGS_FILE)
            if before.get(path, self._versions[path]) != self._versions[path]
        ]
        changes = [
            change
            for change in reversed(self._manifest.changes)
            if change.first_day <= day
            and file in (change.awaited_by or [file])
            and SUBJECT_KINDS[folder].is_affected(subject, change)
        ]
        if closely and folder == "experiments" and len(causes) + len(changes) > 1:
            own = [change for change in changes if self._touches(change, name)]
            changes = own if own or causes else changes
        causes += dict.fromkeys(change.text for change in changes)
        if len(causes) > _SHOWN:
            causes[_SHOWN:] = [f"and {len(causes) - _SHOWN:,} more"]
        return "; ".join(causes)

    def mark_published(self) -> None:
        """A subject that failed has yet to show the effect of these changes, and only it has."""
        manifest = self._manifest
        failed = {
            _file(analysis.folder, name)
            for analysis in ANALYSES
            if analysis.folder and (state := manifest.analyses.get(analysis.name))
            for name, computed in state.subjects.items()
            if computed is None
        }
        manifest.changes = [
            change._replace(awaited_by=tuple(sorted(waiting)))
            for change in dict.fromkeys(manifest.changes)
            if (waiting := failed.intersection(change.awaited_by or failed))
        ]
        kept = {file: old for file, old in manifest.published.settings.items() if file in failed}
        manifest.published.settings = self._versions | kept

    def _own_files(self, folder: str, name: str) -> dict[str, FileFormat]:
        subject = self._project.subjects[folder][name]
        analyses = (analysis for analysis in ANALYSES if analysis.folder == folder)
        forms = (form for analysis in analyses for form in analysis.files(subject))
        return {
            without_credentials(form.path) or f"the rows of {name}'s query": form for form in forms
        }


def _file(folder: str, name: str) -> str:
    return f"{folder}/{name}.yaml"
