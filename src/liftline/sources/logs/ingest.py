"""Finds new, changed and deleted files of one source, and parses each content once."""

import logging
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from posixpath import dirname

import duckdb

from liftline.common.errors import InputError
from liftline.common.fingerprint import code_fingerprint, fingerprint
from liftline.common.progress import progress
from liftline.common.secrets import without_credentials
from liftline.engine.workspace import Workspace
from liftline.project.project import Problem
from liftline.sources import reading
from liftline.sources.logs.contents import describe
from liftline.sources.logs.needed_columns import missing_column
from liftline.sources.logs.parsing import Parse, try_hash, try_parse
from liftline.sources.logs.vanished.kept import vanished_files
from liftline.sources.logs.vanished.retention import Files
from liftline.sources.reading import LogFile, discover
from liftline.sources.reading.paths import path_columns
from liftline.sources.schema import KINDS, SourceKind
from liftline.sources.settings import Source
from liftline.store.manifest import Change, SourceState, StoredLog, TrackedFile

logger = logging.getLogger(__name__)

_ACCESS = {"path", "storage_options"}
"""The settings that find a file, and play no part in reading it."""
_VANISHED = (
    "have vanished, as when a folder is not mounted; "
    "if they are gone for good, name them to `liftline keep` or `liftline forget`"
)
_LAST_RESULTS_STAY = ". The last results that need it stay."


@dataclass
class _Found:
    """A file that a block of settings matches, on its way into the store."""

    file: LogFile
    source: Source
    block: int
    known: TrackedFile | None
    content_hash: str = ""
    refusal: str | None = None


class Ingest:
    def __init__(self, workspace: Workspace, kind: SourceKind) -> None:
        self._workspace = workspace
        self._kind = kind
        self._state = workspace.manifest.sources.setdefault(kind, SourceState())
        settings = workspace.project.settings
        self._sources = settings.sources.blocks(kind)
        self._erased = workspace.manifest.erased_ids
        self._paths = [without_credentials(source.path) for source in self._sources]
        self._settings = [
            fingerprint(
                source.model_dump(exclude=_ACCESS, exclude_defaults=True), settings.timezone
            )
            for source in self._sources
        ]
        reader = code_fingerprint(
            Path(reading.__file__).parent, Path(__file__).parents[1] / "presets"
        )
        self._readings = [fingerprint(each, settings.start, reader) for each in self._settings]
        self._known = self._in_todays_blocks(self._state.files)

    def run(self) -> list[Problem]:
        """Updates the source's state. A refused file keeps its last good version."""
        found, problems, unlisted = self._discover()
        self._hash(list(found.values()))
        self._parse(list(found.values()))
        present = {key: self._track(entry) for key, entry in found.items()}
        listed = {key: file for key, file in self._known.items() if key not in unlisted}
        kept, unmounted = vanished_files(
            self._workspace, self._kind, listed, present, self._settings
        )
        if unmounted:
            problems.append(self._unmounted(sorted(file.name for file in unmounted.values())))
            unlisted |= unmounted
        files = unlisted | present | kept
        self._note_changes(files)
        self._state.files = files
        self._state.logs = self._state.live_logs()
        self._state.is_unreachable = any(file.log for file in unlisted.values())
        if self._workspace.reprocess and self._sources:
            for day in self._workspace.reprocess.days():
                self._state.reprocessed[day] = self._state.reprocessed.get(day, 0) + 1
        refused = {file.name: file.refusal for file in files.values() if file.refusal}
        return problems + [Problem(self._kind, name, why) for name, why in refused.items()]

    def _unmounted(self, names: list[str]) -> Problem:
        message = f"{names[0]}: all the files of its folder {_VANISHED}{_LAST_RESULTS_STAY}"
        return Problem(self._kind, dirname(names[0]), message)

    def _in_todays_blocks(self, files: Files) -> Files:
        """Blocks may be reordered or get a new path. One that is removed counts as past the end."""
        paths, old_paths = self._paths, {file.path for file in files.values()}
        edited = [block for block, path in enumerate(paths) if path not in old_paths]
        moved = {}
        for key, file in files.items():
            blocks = [block for block, path in enumerate(paths) if path == file.path] or edited
            block = file.block if file.block in blocks else min(blocks, default=len(paths))
            path = paths[block] if blocks else file.path
            moved[key] = file.model_copy(update={"block": block, "path": path})
        return moved

    def _discover(self) -> tuple[dict[str, _Found], list[Problem], Files]:
        """Also gives the known files of blocks that could not be listed: they are not deleted."""
        found: dict[str, _Found] = {}
        unlisted: Files = {}
        problems = []
        for block, source in enumerate(self._sources):
            known = {key: file for key, file in self._known.items() if file.block == block}
            try:
                files = self._list(source, known)
            except InputError as error:
                stays = any(file.log for file in known.values())
                message = f"{error} (sources.{self._kind}.path){_LAST_RESULTS_STAY * stays}"
                problems.append(Problem(self._kind, self._paths[block], message))
                unlisted |= known
                continue
            for file in files:
                # Several blocks may read one file, each in its own way.
                key = file.name
                while key in found or key in unlisted:
                    key += "\n"
                found[key] = _Found(file, source, block, self._known.get(key))
        return found, problems, unlisted

    def _list(self, source: Source, known: Files) -> list[LogFile]:
        files = discover(self._workspace.project.root, source)
        if not files and not source.is_pattern:
            raise InputError(f"{source.path}: no such file")
        if not files and any(file.log and not file.gone for file in known.values()):
            raise InputError(f"{source.path}: all its files {_VANISHED}")
        if not files and not known:
            logger.warning("No file matches sources.%s.path", self._kind)
        return files

    def _is_reprocessed(self, entry: _Found) -> bool:
        period = self._workspace.reprocess
        if period is None or entry.known is None or entry.known.log is None:
            return False
        days = self._state.logs[entry.known.log].contents.days
        return not days or any(period.holds(day) for day in days)

    def _hash(self, found: list[_Found]) -> None:
        changed = []
        for entry in found:
            known = entry.known if not self._is_reprocessed(entry) else None
            if known and known.stamp and known.stamp == entry.file.stamp and not known.refusal:
                entry.content_hash = known.content_hash
            else:
                changed.append(entry)
        hashes = self._workspace.compute.map(try_hash, [e.file for e in changed], light=True)
        for entry, result in zip(changed, hashes, strict=True):
            if isinstance(result, InputError):
                entry.refusal = str(result)
            else:
                entry.content_hash = result

    def _key(self, entry: _Found) -> str:
        return fingerprint(
            entry.content_hash, self._readings[entry.block], path_columns(entry.file.name)
        )

    def _parse(self, found: list[_Found]) -> None:
        waiting: dict[str, list[_Found]] = {}
        for entry in found:
            key = self._key(entry)
            if not entry.refusal and (key not in self._state.logs or self._is_reprocessed(entry)):
                waiting.setdefault(key, []).append(entry)
        if not waiting:
            return
        tasks = [self._task(entries[0]) for entries in waiting.values()]
        results = self._workspace.compute.map(try_parse, tasks, light=True)
        parsed = list(progress(results, len(tasks), f"Reading {self._kind} files"))
        stamps = {(e.file.name, e.file.stamp) for e in self._discover()[0].values()}
        for (key, entries), result in zip(waiting.items(), parsed, strict=True):
            file = entries[0].file
            if (file.name, file.stamp) not in stamps:
                result = InputError(f"{file.name}: changed while it was read; run again")
            if isinstance(result, InputError):
                for entry in entries:
                    entry.refusal = str(result).replace(file.name, entry.file.name, 1)
            elif not self._is_stored(key, result):
                self._state.logs[key] = result

    def _task(self, entry: _Found) -> Parse:
        manifest, settings = self._workspace.manifest, self._workspace.project.settings
        manifest.last_log_id += 1
        return Parse(
            entry.file,
            entry.source,
            self._kind,
            settings.timezone,
            settings.start,
            manifest.last_log_id,
            self._erased,
            self._workspace.data,
        )

    def _is_stored(self, key: str, log: StoredLog) -> bool:
        """A backfill keeps a sound copy, which open warehouses still view, over an equal one."""
        if key not in self._state.logs:
            return False
        db, data = self._workspace.db, self._workspace.data
        try:
            return describe(db, data, self._kind, self._state.logs[key].file) == log.contents
        except duckdb.Error:
            return False

    def _track(self, entry: _Found) -> TrackedFile:
        refusal = entry.refusal or self._lacks_column(entry)
        log: str | None = self._key(entry)
        settings = self._settings[entry.block]
        if refusal:
            log, settings = (entry.known.log, entry.known.settings) if entry.known else (None, "")
        return TrackedFile(
            name=entry.file.name,
            stamp=entry.file.stamp,
            content_hash=entry.content_hash,
            promised_day=entry.file.promised_day,
            block=entry.block,
            path=self._paths[entry.block],
            log=log,
            settings=settings,
            refusal=refusal and self._erased.redact_message(refusal),
        )

    def _lacks_column(self, entry: _Found) -> str | None:
        if not KINDS[self._kind].names_experiments:
            return None
        cause = missing_column(self._state.logs[self._key(entry)], self._workspace.project)
        return cause and f"{entry.file.name}: {cause}"

    def _note_changes(self, files: Files) -> None:
        for key in sorted(files.keys() | self._state.files.keys()):
            before, after = (
                f.log if f else None for f in (self._state.files.get(key), files.get(key))
            )
            if before != after:
                change = self._change(key.strip(), before, after, files.get(key))
                self._workspace.manifest.changes.append(change)

    def _change(
        self, name: str, before: str | None, after: str | None, file: TrackedFile | None
    ) -> Change:
        verb = "arrived" if not before else "changed" if after else "was deleted"
        old, new = (self._state.logs[key].contents.days if key else {} for key in (before, after))
        days = [day for day in old.keys() | new.keys() if old.get(day) != new.get(day)]
        days = days or [(file and file.promised_day) or date.max]
        logs = [self._state.logs[key] for key in (before, after) if key]
        named = sorted({experiment for log in logs for experiment in log.contents.experiments})
        return Change(f"{name} {verb}", min(days), max(days), self._kind, tuple(named))
