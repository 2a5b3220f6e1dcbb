"""Finds the history that goes although no name does: by log rotation, or a rolling export."""

from collections import Counter
from collections.abc import Mapping
from datetime import date
from functools import cached_property
from statistics import median_high

from liftline.common.sql import literal
from liftline.engine.workspace import Workspace
from liftline.sources.logs.stored import stored_rows
from liftline.sources.logs.tables.names import is_table_day
from liftline.sources.logs.vanished.parts import moment_column, store_part
from liftline.sources.logs.vanished.retention import STRAGGLERS, is_most
from liftline.sources.logs.vanished.series import undated, unnumbered
from liftline.sources.schema import KINDS, SourceKind, stored_types
from liftline.store.manifest import StoredLog, TrackedFile

_TELLING_OVERLAP = 10
"""So many rows in common show that two versions of a file are windows on one log."""

_MOVEMENT = """
    with was as (select min(moment) as since, max(moment) as until from old where day >= $old_day),
    now as (select min(moment) as since, max(moment) as until from new where day >= $new_day),
    late as (select count(*) as size from new, was where moment <= until),
    overlap as (
        select count(*) as size, count(*) filter (key in (select key from new)) as repeated,
            count(*) filter (moment in (select moment from new)) as same_times
        from old, now where moment >= since
    )
    select now.since::varchar, overlap.size, repeated,
        now.until > was.until and 4 * late.size < (select count(*) from old),
        -- A log that only grows, less a first row that was a test, has not moved on.
        now.until > was.until and (
            $new_day > $old_day
            or 2 * (epoch(now.since) - epoch(was.since)) >= epoch(now.until) - epoch(was.until)
        ),
        -- A corrected time zone moves both ends alike, and by less than a day.
        epoch(now.since) - epoch(was.since) >= 86400 or (
            2 * same_times >= overlap.size
            and epoch(now.since) - epoch(was.since) <> epoch(now.until) - epoch(was.until)
        )
    from was, now, late, overlap
"""


class Overwritten:
    """The files of one source that have another content than at the last run."""

    def __init__(
        self,
        workspace: Workspace,
        kind: SourceKind,
        known: Mapping[str, TrackedFile],
        present: Mapping[str, TrackedFile],
    ) -> None:
        self._workspace = workspace
        self._kind: SourceKind = kind
        self._stored = workspace.manifest.sources[kind].logs
        self._known, self._present = known, present
        self._changed = {
            key
            for key in known.keys() & present.keys()
            if known[key].content_hash != present[key].content_hash and not is_table_day(known[key])
        }

    def lost_versions(self) -> dict[str, TrackedFile]:
        """Each as a vanished file, under a name of its own."""
        moved_on = {self._known[key].content_hash for key in self._changed}
        held = {file.content_hash for file in self._present.values()}
        lost = {}
        for key in sorted(self._changed):
            old, new = self._known[key], self._present[key]
            if old.content_hash in held:
                continue
            if new.content_hash in moved_on:
                version = _renamed(old, "rotated")
            elif part := self._left_behind(old, new):
                # If the settings changed too, the export's earlier parts have that refused.
                changes = {"log": part, "content_hash": part, "gone": True, "settings": ""}
                version = _renamed(old, "overwritten").model_copy(update=changes)
            else:
                continue
            lost[key.replace(old.name, version.name)] = version
        return lost

    def _left_behind(self, old: TrackedFile, new: TrackedFile) -> str | None:
        """Stores the rows that an export has moved past. A correction leaves none."""
        if not old.log or not new.log or old.log == new.log or not self._is_only_name(old):
            return None
        has_rolled = any(name.startswith(f"{old.name} (overwritten ") for name in self._known)
        before, after = self._stored[old.log], self._stored[new.log]
        if not before.rows or (not has_rolled and old.settings not in ("", new.settings)):
            return None
        if not after.rows:
            return old.log if has_rolled else None
        if not (condition := self._passed_rows(before, after, has_rolled)):
            return None
        part = store_part(self._workspace, self._kind, old.log, condition, [after])
        return part if self._stored[part].rows else None

    def _is_only_name(self, file: TrackedFile) -> bool:
        """One of a dated or numbered series stands for the same period in every version."""
        return undated(file.name) == file.name and self._series[unnumbered(file.name)] == 1

    @cached_property
    def _series(self) -> Counter[str]:
        return Counter(map(unnumbered, {file.name for file in self._known.values()}))

    def _passed_rows(self, before: StoredLog, after: StoredLog, has_rolled: bool) -> str | None:
        old_day, new_day = _first_day(before), _first_day(after)
        if before.contents.days[old_day] == after.contents.days.get(old_day):
            return None
        moment, key = moment_column(self._kind), f"hash({KINDS[self._kind].same_row})"
        old, new = (
            f"select day, {moment} as moment, {key} as key "
            f"from ({stored_rows(self._workspace.data, [log], stored_types(self._kind))})"
            for log in (before, after)
        )
        [(start, overlap, repeated, is_next, has_moved, keeps_times)] = self._workspace.db.execute(
            f"with old as ({old}), new as ({new}) from ({_MOVEMENT})",
            {"old_day": old_day, "new_day": new_day},
        ).fetchall()
        is_history = has_rolled or repeated >= _TELLING_OVERLAP or self._is_most_of(before, old_day)
        is_absent = f"{key} not in (select key from ({new}))"
        if not is_history:
            return None
        if 2 * repeated < overlap:
            if is_next:  # The next batch, with a few late rows.
                return is_absent
            if not keeps_times:
                return None
        return f"{moment} < {literal(start)} and {is_absent}" if has_moved or has_rolled else None

    def _is_most_of(self, log: StoredLog, day: date) -> bool:
        others = {file.log for key, file in self._present.items() if key not in self._changed}
        days = (self._stored[key].contents.days for key in others if key)
        return is_most(log.contents.days[day].rows, sum(d[day].rows for d in days if day in d))


def _first_day(log: StoredLog) -> date:
    rows = {day: held.rows for day, held in log.contents.days.items()}
    least = STRAGGLERS * median_high([*rows.values(), max(rows.values())])
    return min(day for day in rows if rows[day] >= least)


def _renamed(file: TrackedFile, how: str) -> TrackedFile:
    version = (file.log or file.content_hash)[:8]
    return file.model_copy(update={"name": f"{file.name} ({how} {version})"})
