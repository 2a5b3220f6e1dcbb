"""Gives the rows that may repeat one another their fates, and stores them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from liftline.common.sql import identifier, literals
from liftline.engine.workspace import Workspace
from liftline.sources.logs.money import Money
from liftline.sources.logs.placeholders import (
    is_nobodys,
    nobodys_ids,
    without_placeholders,
)
from liftline.sources.logs.repeats import buyers, events, orders, taken_back, withdrawn
from liftline.sources.logs.repeats.origins import Origin, with_origins
from liftline.sources.logs.repeats.search import candidate_types
from liftline.sources.logs.stored import event_logs, stored_rows
from liftline.sources.refunds import CANCELLED, IS_REFUND, REFUNDED
from liftline.sources.schema import EVENT_KINDS, KINDS, NO_USER, Grain, SourceKind, stored_types


@dataclass(frozen=True)
class Judge:
    workspace: Workspace
    kind: SourceKind
    origins: Sequence[Origin]
    money: Money

    def store(self, found: Sequence[str], earlier: str | None, is_extended: bool) -> str:
        """`found` holds whole groups of candidates, and `earlier` those judged before.

        If the logs are only `is_extended`, the earlier fates stand, but for the groups that were
        found again, those whose users a new login may have joined, and those with money paid back
        or in several currencies.
        """
        scan = self.workspace.data.scan
        sources = [f"from {scan([file])}" for file in found]
        habits = self._habits(earlier) if earlier else orders.Habits()
        standing = None
        if earlier and is_extended:
            groups = [f"select _group from {scan([file])}" for file in found]
            is_open = "is_contested"
            if KINDS[self.kind].holds_orders:
                is_open += f" or is_mixed or {IS_REFUND}"
                is_open += f" or _reversal in ('{REFUNDED}', '{CANCELLED}')"
            groups.append(f"select _group from {scan([earlier])} where {is_open}")
            is_touched = f"_group in ({' union '.join(groups)})"
            sources.append(f"from {scan([earlier])} where {is_touched}")
            standing = f"from {scan([earlier])} where not {is_touched}"
        elif earlier:
            sources.append(f"from {scan([earlier])}")
        file = self._write(sources, habits, standing)
        if (shown := self._habits(file)) != habits:
            file = self._write([f"from {scan([file])}"], shown)
        return file

    def _write(self, sources: list[str], habits: orders.Habits, standing: str | None = None) -> str:
        columns = ", ".join(map(identifier, candidate_types(self.kind)))
        rows = " union all ".join(f"select {columns} from ({source})" for source in sources)
        stored = with_origins(f"select distinct on (_file, _line) * from ({rows})", self.origins)
        people = self._people("from stored") if self.kind in EVENT_KINDS else "from stored"
        tables = f"stored as materialized ({stored})"
        if KINDS[self.kind].holds_orders:
            marked = withdrawn.marked(f"({people}) union all by name ({self._nobodys_refunds()})")
            tables += f""", claimed as materialized ({marked}),
                candidates as (from claimed where not is_withdrawn)
            """
            tables += f", links as ({self._links(tables)})"
        else:
            tables += f", candidates as materialized ({people})"
        fates = " union all by name ".join(f"({rule})" for rule in self._rules(habits))
        # A row that is nobody's gets no fate. It stays, in case its id proves to be a person's.
        query = f"""
            with {tables}
            select {columns}, block, fates.* exclude (_file, _line)
            from stored left join ({fates} union all by name select false as is_contested) as fates
                using (_file, _line)
        """
        query = taken_back.with_voids(query) if KINDS[self.kind].holds_orders else query
        query = f"({standing}) union all by name ({query})" if standing else query
        return self.workspace.data.write(self.workspace.db, "duplicates", query)[0]

    def _rules(self, habits: orders.Habits) -> list[str]:
        kind = KINDS[self.kind]
        if kind.grain is Grain.STANDING_VALUE:
            return [events.same_value(kind)]
        without_ids = events.alike_in_two_files(kind)
        if not kind.holds_orders:
            return [without_ids, events.same_event(kind)]
        return [without_ids, orders.same_order(habits, self.money), withdrawn.fates("from claimed")]

    def _people(self, rows: str) -> str:
        return without_placeholders(rows, self._placeholders)

    @cached_property
    def _placeholders(self) -> list[str]:
        return nobodys_ids(self.workspace.manifest, self.kind)

    def _nobodys_refunds(self) -> str:
        """Their order's id may yet say whose they are."""
        return f"""select * replace ('{NO_USER}' as user_id) from stored
            where {is_nobodys(self._placeholders)} and conversion_id is not null and {IS_REFUND}"""

    def _links(self, tables: str) -> str:
        """The logins that bear on an order. The logs are searched only if there can be any."""
        users = self.workspace.db.execute(f"with {tables} {buyers.CONTESTING_USERS}").fetchall()
        ids = f"(select unnest({literals(user for (user,) in users)}))"
        is_theirs = f"anonymous_id is not null and (anonymous_id in {ids} or user_id in {ids})"
        logs = event_logs(self.workspace.manifest) if users else []
        rows = stored_rows(self.workspace.data, logs, stored_types("identities"), is_theirs)
        return f"""
            select anonymous_id, arg_min(user_id, (timestamp, user_id)) as user_id
            from ({self._people(rows)}) group by all
        """

    def _habits(self, judged: str) -> orders.Habits:
        if not KINDS[self.kind].holds_orders:
            return orders.Habits()
        return orders.habits(self.workspace.db, self.workspace.data.scan([judged]))
