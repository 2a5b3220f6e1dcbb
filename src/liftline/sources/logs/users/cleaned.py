"""Each user's attributes over time, as the table `user_attributes`."""

from collections.abc import Collection, Iterator
from datetime import date
from functools import cached_property

from liftline.common.fingerprint import fingerprint
from liftline.common.sql import identifier
from liftline.engine.workspace import Workspace
from liftline.sources.gaps import Gaps
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.logs.users.history import attribute_names
from liftline.sources.schema import KINDS, LOGS, Grain, SourceKind
from liftline.store.partitions import Piece
from liftline.store.relation import among, no_rows


class CleanedUsers(CleanedLog):
    """A row outlasts its day, so a day reads, and depends on, all the rows up to it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "users")
        self._history = self._state.history
        self._days = {d: rows for d, rows in self._history.days.items() if d <= workspace.through}

    def notes(self) -> Iterator[str]:
        yield from self._history.notes

    @cached_property
    def columns(self) -> list[str]:
        return attribute_names(self.logs)

    @cached_property
    def versions(self) -> dict[date, str]:
        versions, so_far = {}, fingerprint(self._history.series)
        for day, rows in sorted(self._days.items()):
            so_far = versions[day] = fingerprint(so_far, day, rows)
        return versions

    def pieces(self) -> dict[str, Piece]:
        """The whole table comes once an era, and then only the ids that an export changed."""
        history = self._history
        if not history.file:
            return {}
        whole = Piece(history.file, None, sum(held.rows for held in history.days.values()))
        changes = {file: Piece(file, None, ids) for file, ids in history.changed_ids.items()}
        return {history.era: whole, **changes}

    def version(self, day: date | None = None) -> str:
        known = [earlier for earlier in self.versions if earlier <= (day or date.max)]
        return self.versions[known[-1]] if known else ""

    def rows(self, day: date) -> int:
        return 0

    @cached_property
    def rows_for_analysts(self) -> dict[date, int]:
        return {day: held.rows for day, held in self._days.items()}

    @cached_property
    def gaps(self) -> Gaps:
        """A day without an export is no gap: the last one holds."""
        return Gaps([], [])

    def select(self, days: Collection[date] | None = None) -> str:
        last = self._workspace.through if days is None else max(days, default=date.min)
        return f"select * from ({self.select_for_analysts()}) where day <= '{last}'"

    def select_among(self, days: Collection[date] | None, column: str, ids: str) -> str:
        return among(self.select(days), column, ids)

    def select_for_analysts(self, days: Collection[date] | None = None) -> str:
        if days is not None:
            return self.select(days)
        if not self._history.file:
            return no_rows(LOGS["users"].types)
        ours = ["_holds_from as timestamp", "day", "user_id"]
        rows = self._workspace.data.scan([self._history.file])
        if len(self._history.series) == 1:
            return f"select {', '.join([*ours, *map(identifier, self.columns)])} from {rows}"
        order = "_holds_from nulls first, _place"
        return f"""
            select {", ".join([*ours, *map(self._carried, self.columns)])} from {rows}
            window so_far as (partition by user_id order by {order} rows unbounded preceding)
            qualify row_number() over (partition by user_id, _holds_from order by _place desc) = 1
        """

    def _carried(self, name: str) -> str:
        """A row of one table says nothing of the columns of another. In a list, a blank counts."""
        owners = [number for number, names in enumerate(self._history.series) if name in names]
        stated = f"if(_series in {owners}, [{identifier(name)}], null)"
        return f"(last_value({stated} ignore nulls) over so_far)[1] as {identifier(name)}"


def cleaned_log(workspace: Workspace, kind: SourceKind) -> CleanedLog:
    is_profile = KINDS[kind].grain is Grain.PROFILE
    return CleanedUsers(workspace) if is_profile else CleanedLog(workspace, kind)
