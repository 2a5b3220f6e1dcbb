"""Tells a table's retention, which takes its oldest rows, from deletions that are meant."""

import logging
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from statistics import median_high
from tempfile import TemporaryDirectory

from liftline.common import wording
from liftline.common.days import Period
from liftline.common.errors import InputError
from liftline.engine.workspace import Workspace
from liftline.sources.logs.stored import stored_rows
from liftline.sources.logs.tables.days import open_days
from liftline.sources.logs.tables.extracts import Extracts
from liftline.sources.logs.tables.names import MAY_BE_GONE, by_day, day_named, is_table_day
from liftline.sources.logs.vanished.retention import STRAGGLERS, Files
from liftline.sources.reading.databases.extract import digest
from liftline.sources.reading.databases.tables import Day
from liftline.sources.schema import EVENT_KINDS, KINDS, SourceKind, stored_types
from liftline.sources.settings import Source
from liftline.store.manifest import StoredLog, TrackedFile

logger = logging.getLogger(__name__)

_TELLING_LOSS = 10
"""Fewer rows off the start of the first day may be a test's, deleted by hand."""
_FURTHEST_MOVE = timedelta(7)
"""Further on, rows that are new may simply be late."""
_HISTORY, _TELLING_DAYS = timedelta(7), 2
"""A week before the start that has the rows of so many usual days is more than stragglers."""
_ALL_VANISHED = (
    "{0}: all its rows have vanished, or nearly, as when a table is being rebuilt; "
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
    source = settings.sources.blocks(kind)[block]
    first_day = settings.start - timedelta(source.promises_days)
    before, after = by_day(known, block), by_day(present, block)
    before = {day: file for day, file in before.items() if day is None or day >= first_day}
    losses = _Losses(workspace, kind, before, after)
    unlisted = before.keys() - after.keys() if source.promises_days else ()
    dropped = {day for day in unlisted if before[day].log}  # A day's own table.
    expired = dropped.union(losses.expired_days(extracts.presumed))
    if newly := [before[day] for day in expired if not before[day].gone]:
        had = {day: stored[str(before[day].log)].rows for day in expired}
        has_rows = any(
            file.refusal or stored[str(file.log)].rows > STRAGGLERS * had.get(day, 0)
            for day, file in after.items()
            if day not in extracts.presumed
        )
        if any(file.stamp != MAY_BE_GONE for file in newly):
            if not has_rows:
                raise InputError(_ALL_VANISHED.format(extracts.folder))
            if expired != dropped and losses.spare_older_rows(source):
                expired = dropped
    if names := [before[day].name for day in _oldest_first(expired) if not before[day].gone]:
        logger.info(_KEEPING, wording.plural(len(names), "day"), names[0])

    def is_ours(file: TrackedFile) -> bool:
        return file.block == block and is_table_day(file)

    # A day that was read again, and is whole, takes the place of its kept rows.
    known = {
        key: file
        for key, file in known.items()
        if not is_ours(file) or key in present or (file.gone and day_named(file.name) not in after)
    }
    for day in _oldest_first(expired):
        file = before[day]
        key = next((k for k, other in present.items() if other is after.get(day)), file.name)
        changes = {"gone": True, "name": key.strip(), "stamp": extracts.stamps.get(day, file.stamp)}
        known[key] = file.model_copy(update=changes)
    present = {
        k: f for k, f in present.items() if not is_ours(f) or day_named(f.name) not in expired
    }
    return known, present


def _oldest_first(days: Iterable[Day]) -> list[Day]:
    return sorted(days, key=lambda day: day or date.min)


@dataclass(frozen=True)
class _Losses:
    """A table's days at the last run, and now."""

    workspace: Workspace
    kind: SourceKind
    before: Mapping[Day, TrackedFile]
    after: Mapping[Day, TrackedFile]

    def expired_days(self, presumed: Container[Day]) -> list[Day]:
        """The days whose stored rows must stay, since the table no longer has them all."""
        sizes = {day: self._log(file).rows for day, file in self.before.items() if file.log}
        # The users, and the rates from before the start, have no day. They count as the oldest.
        if self.kind in EVENT_KINDS:
            sizes.pop(None, None)
        days = _oldest_first(day for day in sizes if sizes[day] and day not in presumed)
        usual = median_high([sizes[day] for day in days] or [0])
        expired: list[Day] = []
        is_oldest, has_retention = True, any(file.gone for file in self.before.values())
        for day in days:
            was, now = self.before[day], self.after.get(day)
            has_changed = not now or (now.content_hash != was.content_hash and not now.refusal)
            if has_changed and (is_oldest or was.gone):
                is_emptied = self._is_emptied(day, has_retention)
                is_lost = is_emptied or self._is_cut(day, has_retention or bool(expired))
                if is_lost and not self._has_moved(day):
                    expired.append(day)
                    if is_emptied:
                        continue
            # A few rows with a mistaken date may outlive the days after them.
            is_oldest = is_oldest and sizes[day] < STRAGGLERS * usual
        return expired

    def spare_older_rows(self, source: Source) -> bool:
        """Whether the table still has the week before the start, which retention takes first."""
        if self.kind not in EVENT_KINDS or any(file.gone for file in self.before.values()):
            return False
        project, db = self.workspace.project, self.workspace.db
        week = Period(project.settings.start - _HISTORY, project.settings.start - timedelta(1))
        with (
            TemporaryDirectory(dir=self.workspace.store.spill_folder) as scratch,
            open_days(project, source, self.kind, week.last, week) as table,
        ):
            found = table.read([*week.days()], db, Path(scratch))
            older = sum(digest(db, path).rows for day, path in found.items() if day)
        sizes = [self._log(file).rows_read for day, file in self.before.items() if day and file.log]
        return older > _TELLING_DAYS * median_high(filter(None, sizes))

    def _log(self, file: TrackedFile) -> StoredLog:
        return self.workspace.manifest.sources[self.kind].logs[str(file.log)]

    def _rows(self, files: Mapping[Day, TrackedFile], days: Iterable[Day]) -> str:
        logs = [self._log(files[day]) for day in days]
        return f"({stored_rows(self.workspace.data, logs, stored_types(self.kind))})"

    def _is_edited(self, day: Day) -> bool:
        """A new query or zone may well choose far fewer rows, or start the first day later."""
        return self.before[day].settings not in ("", self.after[day].settings)

    def _is_emptied(self, day: Day, has_retention: bool) -> bool:
        if day not in self.after or not self.after[day].log:
            return True
        share = 0 if self._is_edited(day) and not has_retention else STRAGGLERS
        return self._log(self.after[day]).rows_read <= share * self._log(self.before[day]).rows_read

    def _is_cut(self, day: Day, has_retention: bool) -> bool:
        """Retention by the hour takes the start of a day."""
        if self.kind not in EVENT_KINDS or (self._is_edited(day) and not has_retention):
            return False
        was, now = self.before[day], self.after[day]
        least = 1 if has_retention else _TELLING_LOSS
        if not was.gone:
            least = max(least, (self._log(was).rows - self._log(now).rows) // 2)
        [(lost,)] = self.workspace.db.execute(
            f"select count(*) from {self._rows(self.before, [day])} "
            f"where timestamp < (select min(timestamp) from {self._rows(self.after, [day])})"
        ).fetchall()
        return int(lost) >= least

    def _has_moved(self, day: Day) -> bool:
        """Whether half of the rows that the day has lost are still there, under a later time.

        Keeping them would count them twice. They are known by their ids, or else by all having
        moved as far, as when a zone is mended.
        """
        if self.kind not in EVENT_KINDS or day is None or self.before[day].gone:
            return False
        changed = [
            other
            for other in Period(day, day + _FURTHEST_MOVE).days()
            if (old := self.before.get(other)) and (new := self.after.get(other))
            if old.log and new.log not in (old.log, None)
        ]

        def only_in(these: str, those: str) -> str:
            return f"""select user_id, coalesce({KINDS[self.kind].row_id}, '') as id, timestamp,
                    row_number() over (partition by user_id, id order by timestamp) as turn
                from {these} anti join {those} using (user_id, timestamp)"""

        was, now = self._rows(self.before, changed), self._rows(self.after, changed)
        found = self.workspace.db.execute(
            f"""
            with lost as ({only_in(self._rows(self.before, [day]), now)}),
                gained as ({only_in(now, was)})
            select 1 from lost join gained using (user_id, id, turn)
            group by if(id = '', epoch_us(gained.timestamp) - epoch_us(lost.timestamp), 0)
            having 2 * count(*) >= (select count(*) from lost)
            """
        )
        return bool(found.fetchall())
