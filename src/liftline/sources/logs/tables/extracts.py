"""Reads those days of one block's table that may have changed, and lists them all as files."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from liftline.common.errors import InputError
from liftline.engine.workspace import Workspace
from liftline.sources.logs.tables.days import UNKNOWN, open_days
from liftline.sources.logs.tables.names import day_name, stamp
from liftline.sources.reading import LogFile
from liftline.sources.reading.databases.extract import digest
from liftline.sources.reading.databases.tables import Day
from liftline.sources.schema import SourceKind
from liftline.sources.settings import Source
from liftline.store.manifest import TrackedFile

_RECENT = timedelta(14)
"""Late rows mostly fall in it, so it is read again even when no result is live."""


@dataclass(frozen=True)
class Extracts:
    folder: str
    """What the days' names start with."""
    files: dict[Day, LogFile]
    """Those that were not read again have no `url`."""
    stamps: dict[Day, str]
    """Of the days that the table lists, with rows or without."""
    presumed: set[Day]
    """The days of which nothing is known today: they were neither read nor shown to be whole."""
    other_rows_share: float
    """Of all the rows, those that belong to no day."""

    def form(self, file: LogFile, source: Source) -> Source:
        """Rows without a time all land in one extract, but are a share of the whole table."""
        if file is not self.files.get(None) or not self.other_rows_share:
            return source
        allowed = min(source.max_bad_rows / self.other_rows_share, 1)
        return source.model_copy(update={"max_bad_rows": allowed})


@dataclass(frozen=True)
class Extractor:
    workspace: Workspace
    kind: SourceKind
    source: Source
    folder: str
    known: Mapping[Day, TrackedFile]
    is_parsed: Callable[[TrackedFile], bool]
    """Whether its stored rows are what reading its content would give today."""
    needed: Container[date]
    """The days that a live result reads."""

    def extract(self, scratch: Path) -> Extracts:
        """All of them, or InputError: a table that fails half way changes nothing."""
        workspace = self.workspace
        with open_days(workspace.project, self.source, self.kind, workspace.through) as table:
            versions = table.versions(list(self.known))
            stamps = {day: stamp(table.place, version) for day, version in versions.items()}
            stale = [day for day in versions if self._is_stale(day, versions[day], stamps[day])]
            paths = table.read(stale, workspace.db, scratch) if stale else {}
            if table.reads_everything and stale:
                stale = list(versions)
        standing = versions.keys() - stale - paths.keys()
        rows = dict.fromkeys(paths, 0)
        files = {}
        for day, path in paths.items():
            rows[day], content = digest(workspace.db, path)
            if rows[day] or self._is_listed_when_empty(day):
                # A day that was not listed came with the others, and is of their version.
                version = stamps.get(day, stamps.get(None, ""))
                files[day] = self._file(day, str(path), version, content)
        for day in standing:
            if not (known := self.known[day]).gone:
                files[day] = self._file(day, "", known.stamp, known.content_hash)
                rows[day] = workspace.manifest.sources[self.kind].logs[str(known.log)].rows_read
        if not files and not self.known:
            raise InputError(f"{self.folder}: none of the tables that it names is there")
        presumed = {day for day in standing if versions[day] == UNKNOWN or day not in files}
        share = rows.get(None, 0) / max(sum(rows.values()), 1)
        return Extracts(self.folder, files, stamps, presumed, share)

    def _is_stale(self, day: Day, version: str, stamp: str) -> bool:
        known, backfill = self.known.get(day), self.workspace.reprocess
        if known is None or known.stamp != stamp or not (known.gone or self.is_parsed(known)):
            return True
        if backfill and day and backfill.holds(day):
            return True
        return version == UNKNOWN and (
            day is None or day in self.needed or day >= self._recent_from
        )

    @cached_property
    def _recent_from(self) -> date:
        """After a pause, the days that were recent at the last run were not yet complete."""
        last_read = max(filter(None, self.known), default=date.max)
        return min(self.workspace.through, last_read) - _RECENT

    def _is_listed_when_empty(self, day: Day) -> bool:
        start = self.workspace.project.settings.start
        return day is None or day in self.known or start <= day <= self.workspace.through

    def _file(self, day: Day, url: str, stamp: str, content: str) -> LogFile:
        promised = day if self.source.promises_days else None
        return LogFile(day_name(self.folder, day), url, 0, stamp, promised, digest=content)
