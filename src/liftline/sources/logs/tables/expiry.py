"""Tells a table's retention, which takes its oldest rows, from deletions that are meant."""

import logging
from collections.abc import Container, Mapping
from datetime import timedelta
from statistics import median_high

from liftline.common import wording
from liftline.common.errors import InputError
from liftline.engine.workspace import Workspace
from liftline.sources.logs.tables.extracts import Extracts
from liftline.sources.logs.tables.names import MAY_BE_GONE, by_day, day_named, is_table_day
from liftline.sources.logs.vanished.retention import STRAGGLERS, Files
from liftline.sources.reading.databases.tables import Day
from liftline.sources.schema import EVENT_KINDS, SourceKind
from liftline.store.manifest import StoredLog, TrackedFile

logger = logging.getLogger(__name__)

_TELLING_LOSS = 10
"""Fewer rows off the start of the first day may be a test's, deleted by hand."""
_ALL_VANISHED = (
    "{0}: all its rows have vanished, as when a table is being rebuilt; "
    "if they are gone for good, run `liftline keep {0}` or `liftline forget {0}`"
)
_KEEPING = (
    "Keeping the rows of %s that the table no longer has, from %s on. `liftline forget` drops them."
)


def settle_expiry(
    workspace: Workspace,
    kind: SourceKind,
    block: int,
    extracts: Extracts,
    known: Files,
    present: Files,
) -> tuple[Files, Files]:
    """The known and the present files, once the block's expired days count as vanished files.

    The known days that the table has lost in any other way are struck off.
    """
    settings, stored = workspace.project.settings, workspace.manifest.sources[kind].logs
    promises_days = settings.sources.blocks(kind)[block].promises_days
    first_day = settings.start - timedelta(promises_days)
    before, after = by_day(known, block), by_day(present, block)
    before = {day: file for day, file in before.items() if day is None or day >= first_day}
    expired = _expired_days(workspace, kind, before, after, extracts.presumed)
    if promises_days:  # A day's own table was dropped.
        expired += [day for day in before.keys() - after.keys() - {*expired} if before[day].log]
    if newly := [before[day] for day in sorted(filter(None, expired)) if not before[day].gone]:
        checked = (file for day, file in after.items() if day not in extracts.presumed)
        has_rows = any(file.refusal or stored[str(file.log)].rows for file in checked)
        if not has_rows and any(file.stamp != MAY_BE_GONE for file in newly):
            raise InputError(_ALL_VANISHED.format(extracts.folder))
        logger.info(_KEEPING, wording.plural(len(newly), "day"), newly[0].name)

    def is_ours(file: TrackedFile) -> bool:
        return file.block == block and is_table_day(file)

    # A day that was read again, and is whole, takes the place of its kept rows.
    known = {
        key: file
        for key, file in known.items()
        if not is_ours(file) or key in present or (file.gone and day_named(file.name) not in after)
    }
    for day in expired:
        file = before[day]
        key = next((k for k, other in present.items() if other is after.get(day)), file.name)
        changes = {"gone": True, "name": key.strip(), "stamp": extracts.stamps.get(day, file.stamp)}
        known[key] = file.model_copy(update=changes)
    present = {
        k: f for k, f in present.items() if not is_ours(f) or day_named(f.name) not in expired
    }
    return known, present


def _expired_days(
    workspace: Workspace,
    kind: SourceKind,
    before: Mapping[Day, TrackedFile],
    after: Mapping[Day, TrackedFile],
    presumed: Container[Day],
) -> list[Day]:
    """The days whose stored rows must stay, since the table no longer has them all."""
    stored = workspace.manifest.sources[kind].logs
    logs = {day: stored[file.log] for day, file in before.items() if day and file.log}
    days = sorted(day for day, log in logs.items() if log.rows and day not in presumed)
    usual = median_high([logs[day].rows for day in days] or [0])
    expired: list[Day] = []
    is_oldest, has_retention = True, any(file.gone for file in before.values())
    for day in days:
        old, was, now = logs[day], before[day], after.get(day)
        new = stored[now.log] if now and now.log else None
        has_changed = not now or (now.content_hash != was.content_hash and not now.refusal)
        if has_changed and (is_oldest or was.gone):
            if new is None or new.rows_read <= STRAGGLERS * old.rows_read:
                expired.append(day)
                continue
            least = 1 if expired or has_retention else _TELLING_LOSS
            least = least if was.gone else max(least, (old.rows - new.rows) // 2)
            if kind in EVENT_KINDS and _lost_at_start(workspace, old, new) >= least:
                expired.append(day)
        # A few rows with a mistaken date may outlive the days after them.
        is_oldest = is_oldest and old.rows < STRAGGLERS * usual
    return expired


def _lost_at_start(workspace: Workspace, old: StoredLog, new: StoredLog) -> int:
    """Retention by the hour cuts into a day."""
    was, now = (workspace.data.scan([log.file]) for log in (old, new))
    [(rows,)] = workspace.db.execute(
        f"select count(*) from {was} where timestamp < (select min(timestamp) from {now})"
    ).fetchall()
    return int(rows)
