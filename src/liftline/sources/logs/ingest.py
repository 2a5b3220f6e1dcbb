"""Finds new, changed and deleted files of one source, and parses each content once."""

import logging
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from posixpath import dirname
from tempfile import TemporaryDirectory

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
from liftline.sources.logs.parsing import Parse, in_batches, try_hash, try_parse
from liftline.sources.logs.tables.expiry import settle_expiry
from liftline.sources.logs.tables.extracts import Extractor, Extracts
from liftline.sources.logs.tables.names import (
    by_day,
    day_name,
    day_named,
    is_table_day,
    query_folder,
)
from liftline.sources.logs.vanished.kept import vanished_files
from liftline.sources.logs.vanished.retention import Files
from liftline.sources.reading import LogFile, discover
from liftline.sources.reading.databases.address import shown
from liftline.sources.reading.paths import path_columns
from liftline.sources.schema import KINDS, SourceKind
from liftline.sources.settings import Source
from liftline.store.manifest import Change, SourceState, StoredLog, TrackedFile

logger = logging.getLogger(__name__)

_ACCESS = {"path", "storage_options", "connection", "changed_at"}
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


def _identity(source: Source) -> str:
    if source.query:
        return f"query {fingerprint(shown(source.connection), source.query)}"
    return without_credentials(source.path)


class Ingest:
    def __init__(self, workspace: Workspace, kind: SourceKind, needed: Container[date]) -> None:
        """A table is asked again for the `needed` days, unless it tells which have changed."""
        self._needed = needed
        self._tables: dict[int, Extracts] = {}
        self._workspace = workspace
        self._kind = kind
        self._state = workspace.manifest.sources.setdefault(kind, SourceState())
        settings = workspace.project.settings
        self._sources = settings.sources.blocks(kind)
        self._erased = workspace.manifest.erased_ids
        self._paths = list(map(_identity, self._sources))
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
        with TemporaryDirectory(dir=self._workspace.store.spill_folder) as scratch:
            found, problems, unlisted = self._discover(Path(scratch))
            self._hash(list(found.values()))
            self._parse(list(found.values()))
        present = {key: self._track(entry) for key, entry in found.items()}
        listed = {key: file for key, file in self._known.items() if key not in unlisted}
        for block, extracts in self._tables.items():
            try:
                listed, present = settle_expiry(
                    self._workspace, self._kind, block, extracts, listed, present
                )
            except InputError as error:
                problems.append(self._outage(block, error))
                unlisted |= self._in_block(block)
                listed, present = (
                    {key: file for key, file in files.items() if file.block != block}
                    for files in (listed, present)
                )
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
            name = file.name
            if blocks and self._sources[block].query and is_table_day(file):
                key = name = day_name(query_folder(self._kind, block), day_named(name))
            moved[key] = file.model_copy(update={"block": block, "path": path, "name": name})
        return moved

    def _in_block(self, block: int) -> Files:
        return {key: file for key, file in self._known.items() if file.block == block}

    def _outage(self, block: int, error: InputError) -> Problem:
        stays = any(file.log for file in self._in_block(block).values())
        is_query = bool(self._sources[block].query)
        setting = f"sources.{self._kind}.{'query' if is_query else 'path'}"
        name = query_folder(self._kind, block) if is_query else self._paths[block]
        return Problem(self._kind, name, f"{error} ({setting}){_LAST_RESULTS_STAY * stays}")

    def _discover(self, scratch: Path) -> tuple[dict[str, _Found], list[Problem], Files]:
        """Also gives the known files of blocks that could not be listed: they are not deleted."""
        found: dict[str, _Found] = {}
        unlisted: Files = {}
        problems = []
        for block, source in enumerate(self._sources):
            try:
                files = self._list(block, scratch)
            except InputError as error:
                problems.append(self._outage(block, error))
                unlisted |= self._in_block(block)
                continue
            for file in files:
                # Several blocks may read one file, each in its own way.
                key = file.name
                while key in found or key in unlisted:
                    key += "\n"
                form = self._tables[block].form(file, source) if file.digest else source
                found[key] = _Found(file, form, block, self._known.get(key))
        return found, problems, unlisted

    def _list(self, block: int, scratch: Path) -> list[LogFile]:
        source, known = self._sources[block], self._in_block(block)
        if source.query:
            return self._extract(block, query_folder(self._kind, block), scratch)
        files = discover(self._workspace.project.root, source)
        if files and files[0].is_delta_table:
            return self._extract(block, files[0].name, scratch)
        if not files and not source.is_pattern:
            raise InputError(f"{source.path}: no such file, or a missing or empty folder")
        if not files and any(file.log and not file.gone for file in known.values()):
            raise InputError(f"{source.path}: all its files {_VANISHED}")
        if not files and not known:
            logger.warning("No file matches sources.%s.path", self._kind)
        return files

    def _extract(self, block: int, folder: str, scratch: Path) -> list[LogFile]:
        source, known = self._sources[block], by_day(self._known, block)
        self._tables[block] = Extractor(
            self._workspace, self._kind, source, folder, known, self._is_parsed, self._needed
        ).extract(scratch)
        return sorted(self._tables[block].files.values(), key=lambda file: file.name)

    def _is_parsed(self, file: TrackedFile) -> bool:
        is_current = file.log == self._log_key(file.content_hash, file.block, file.name)
        return is_current and not file.refusal and not self._is_reprocessed(file)

    def _is_reprocessed(self, known: TrackedFile | None) -> bool:
        period = self._workspace.reprocess
        if period is None or known is None or known.log is None:
            return False
        days = self._state.logs[known.log].contents.days
        return not days or any(period.holds(day) for day in days)

    def _hash(self, found: list[_Found]) -> None:
        changed = []
        for entry in found:
            known = entry.known if not self._is_reprocessed(entry.known) else None
            if entry.file.digest:
                entry.content_hash = entry.file.digest
            elif known and known.stamp and known.stamp == entry.file.stamp and not known.refusal:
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
        return self._log_key(entry.content_hash, entry.block, entry.file.name)

    def _log_key(self, content: str, block: int, name: str) -> str:
        return fingerprint(content, self._readings[block], path_columns(name))

    def _parse(self, found: list[_Found]) -> None:
        waiting: dict[str, list[_Found]] = {}
        for entry in found:
            key = self._key(entry)
            if not entry.refusal and (
                key not in self._state.logs or self._is_reprocessed(entry.known)
            ):
                waiting.setdefault(key, []).append(entry)
        if not waiting:
            return
        tasks = [self._task(entries[0]) for entries in waiting.values()]
        batches = self._workspace.compute.map(try_parse, [*in_batches(tasks)], light=True)
        results = chain.from_iterable(batches)
        parsed = list(progress(results, len(tasks), f"Reading {self._kind} files"))
        stamps = self._stamps({entry.block for entry in found if not entry.file.digest})
        for (key, entries), result in zip(waiting.items(), parsed, strict=True):
            file = entries[0].file
            if not file.digest and (file.name, file.stamp) not in stamps:
                result = InputError(f"{file.name}: changed while it was read; run again")
            if isinstance(result, InputError):
                for entry in entries:
                    entry.refusal = str(result).replace(file.name, entry.file.name, 1)
            elif not self._is_stored(key, result):
                self._state.logs[key] = result

    def _stamps(self, blocks: set[int]) -> set[tuple[str, str]]:
        stamps: set[tuple[str, str]] = set()
        for block in blocks:
            with suppress(InputError):
                files = discover(self._workspace.project.root, self._sources[block])
                stamps.update((file.name, file.stamp) for file in files)
        return stamps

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
        was, now = (key and self._state.logs[key].file for key in (before, after))
        return Change(f"{name} {verb}", min(days), max(days), self._kind, tuple(named), (was, now))
