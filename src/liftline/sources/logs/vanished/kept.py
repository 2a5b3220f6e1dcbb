"""Carries the rows of vanished files along, and refuses settings that they cannot follow."""

import logging
from collections.abc import Sequence
from datetime import date

from liftline.common import wording
from liftline.common.errors import LiftlineError
from liftline.common.folders import SETTINGS_FILE
from liftline.common.sql import row_hash
from liftline.engine.workspace import Workspace
from liftline.sources.logs.stored import stored_rows
from liftline.sources.logs.tables.names import day_named, is_table_day
from liftline.sources.logs.vanished.overwritten import Overwritten
from liftline.sources.logs.vanished.retention import Files, Retention, Vanished
from liftline.sources.reading.paths import date_in
from liftline.sources.schema import KINDS, Grain, SourceKind, stored_types
from liftline.store.manifest import TrackedFile

logger = logging.getLogger(__name__)


def vanished_files(
    workspace: Workspace, kind: SourceKind, known: Files, present: Files, settings: Sequence[str]
) -> Vanished:
    """`settings` has a fingerprint for each block."""
    absent = _absent(workspace, known, present)
    is_table = KINDS[kind].grain is Grain.PROFILE
    if not is_table:
        absent |= Overwritten(workspace, kind, known, present).lost_versions()
    unmounted: Files = {}
    contents = {file.content_hash for file in known.values() if file.log and not file.refusal}
    kept = {key: f for key, f in absent.items() if f.block >= len(settings) and f.gone}
    if stranded := [file for file in kept.values() if file.settings]:
        raise _refusal(kind, stranded)
    for block, current in enumerate(settings):
        here = {key: file for key, file in present.items() if file.block == block}
        arrived = {
            k: f for k, f in here.items() if f.content_hash not in contents and not f.refusal
        }
        # A file's new version stands for its old one, and for no other file.
        new_names = [f for key, f in arrived.items() if key not in known or not known[key].log]
        retention = Retention(workspace, kind, [*here.values()], [*arrived.values()], new_names)
        judge = _dated_exports if is_table else retention.judge
        files, away = judge({key: f for key, f in absent.items() if f.block == block})
        unmounted |= away
        kept |= files
        if here and all(file.refusal for file in here.values()):
            continue  # Their refusals say better what is wrong with the settings.
        for earlier in sorted({file.settings for file in files.values()} - {"", current}):
            witnesses = {key: file for key, file in known.items() if file.settings == earlier}
            if not _read_the_same(workspace, kind, witnesses, here):
                raise _refusal(kind, [f for f in files.values() if f.settings == earlier])
        for file in files.values():
            file.settings = current
    was_kept = {key for key, file in known.items() if file.gone}
    if newly := sorted(file.name for key, file in kept.items() if key not in was_kept):
        logger.info(
            "Keeping the rows of %s, from %s on. `liftline forget` drops them.",
            wording.plural(len(newly), "vanished file"),
            newly[0],
        )
    return Vanished(kept, unmounted)


def _dated_exports(absent: Files) -> Vanished:
    """Each is the only record of how a table stood on its day, or before it was emptied."""
    kept = {
        key: file.model_copy(update={"gone": True, "refusal": None})
        for key, file in absent.items()
        if file.log and (file.promised_day or date_in(file.name) or is_table_day(file))
    }
    return Vanished(kept, {})


def _absent(workspace: Workspace, known: Files, present: Files) -> Files:
    """A file that is still there, but that the settings no longer match, is left out on purpose."""
    names = {file.name for file in present.values()}
    return {
        key: file
        for key, file in known.items()
        if file.name not in names
        and (file.gone or not (workspace.project.root / file.name).is_file())
    }


def _read_the_same(workspace: Workspace, kind: SourceKind, before: Files, after: Files) -> bool:
    """Whether the files that were read before and after a change show that it alters no row.

    A new attribute alters none: the kept rows have it blank.
    """
    stored = workspace.manifest.sources[kind].logs
    old, new = (
        {
            day_named(f.name) if is_table_day(f) else f.content_hash: stored[f.log]
            for f in files.values()
            if f.log and not f.refusal
        }
        for files in (before, after)
    )
    # A new query gives other contents, so days are matched by date. The later ones still move.
    days = sorted(day for day in old.keys() & new.keys() if isinstance(day, date) and old[day].rows)
    for day in (None, *days[len(days) // 2 + 1 :]) if days else ():
        old.pop(day, None)
    both = [[logs[content] for content in old.keys() & new.keys()] for logs in (old, new)]
    other = KINDS[kind].extra_type
    types = {name: other for log in both[0] for name in log.contents.columns} | stored_types(kind)
    values = row_hash({name: types[name] for name in types if name not in ("_file", "_line")})
    digests = [
        workspace.db.execute(
            f"select sum({values}) from ({stored_rows(workspace.data, logs, types)})"
        ).fetchall()[0][0]
        for logs in both
    ]
    return digests[0] is not None and digests[0] == digests[1]


def _refusal(kind: SourceKind, files: Sequence[TrackedFile]) -> LiftlineError:
    first = min(file.name for file in files)
    return LiftlineError(
        f"{SETTINGS_FILE}: the change to sources.{kind} or `timezone` is refused: it cannot be "
        f"applied to the kept rows of {wording.plural(len(files), 'vanished file')}, from {first} "
        "on. Undo it, or restore the files. Or name them, or their folder, to `liftline keep`, "
        "which leaves their rows as they were read, or to `liftline forget`, which drops them."
    )
