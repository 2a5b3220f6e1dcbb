"""Settles what becomes of the rows of files that are gone. The next run publishes it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from liftline.common.errors import InputError, UsageError
from liftline.common.secrets import without_credentials
from liftline.project.project import Project
from liftline.sources.logs.tables.names import MAY_BE_GONE, is_table_day
from liftline.sources.reading import discover
from liftline.sources.reading.files import is_remote
from liftline.sources.schema import LOGS, SourceKind
from liftline.store.locks import locked
from liftline.store.manifest import Change, Manifest, SourceState
from liftline.store.store import Store


class _Tracked(NamedTuple):
    kind: SourceKind
    key: str


def forget(project: Project, paths: Sequence[str]) -> int:
    """Drops their rows. Gives how many files that was."""
    with _gone_files(project, paths) as (manifest, chosen):
        for kind, key in chosen:
            state = manifest.sources[kind]
            file = state.files.pop(key)
            days = state.logs[file.log].contents.days if file.log else {}
            if first_day := min(days, default=file.promised_day):
                change = Change(f"{file.name} was forgotten", first_day, source=kind)
                manifest.changes.append(change)
    return len(chosen)


def keep(project: Project, paths: Sequence[str]) -> int:
    """Accepts that they are gone, and that their rows do not follow today's settings."""
    with _gone_files(project, paths) as (manifest, chosen):
        for kind, key in chosen:
            file = manifest.sources[kind].files[key]
            file.settings = ""
            if is_table_day(file):
                file.stamp = MAY_BE_GONE
            else:
                file.gone = True
    return len(chosen)


@contextmanager
def _gone_files(
    project: Project, paths: Sequence[str]
) -> Iterator[tuple[Manifest, list[_Tracked]]]:
    with locked(project.root):
        store = Store(project.root)
        names = {
            _Tracked(kind, key): file.name
            for kind in LOGS
            for key, file in store.manifest.sources.get(kind, SourceState()).files.items()
        }
        listed = {kind: _listed(project, kind) for kind in LOGS}
        chosen: set[_Tracked] = set()
        for path in paths:
            spellings = _spellings(project.root, path)
            named = [one for one, name in names.items() if any(_names(s, name) for s in spellings)]
            gone = {one for one in named if names[one] not in listed[one.kind]}
            if not gone:
                cause = "it is still there" if named else "no log file of this project has the name"
                raise UsageError(
                    f"{path}: {cause}. `ingest_log.gone` marks the files that are gone."
                )
            chosen |= gone
        yield store.manifest, sorted(chosen)
        store.commit()


def _listed(project: Project, kind: SourceKind) -> set[str]:
    """A table's days never count: those that it still has are simply read again."""
    names: set[str] = set()
    for source in project.settings.sources.blocks(kind):
        with suppress(InputError):
            files = discover(project.root, source) if source.path else []
            names.update(file.name for file in files)
    return names


def _spellings(root: Path, path: str) -> list[str]:
    """A local path may start from the project or from the current folder."""
    if is_remote(path):
        return [without_credentials(path).rstrip("/")]
    places = (os.path.normpath(start / path) for start in (root, Path.cwd()))
    return [Path(place).as_posix().removeprefix(f"{root.as_posix()}/") for place in places]


def _names(path: str, file: str) -> bool:
    """A file's name also stands for its rotated and overwritten versions."""
    inside = (f"{path}/", f"{path} (rotated ", f"{path} (overwritten ")
    return file == path or file.startswith(inside) or fnmatchcase(file, path)
