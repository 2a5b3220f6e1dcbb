"""A source's typed, de-duplicated rows, by day."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from functools import cached_property

from liftline.common import wording
from liftline.common.days import Period
from liftline.common.fingerprint import fingerprint
from liftline.common.sql import identifier, literals
from liftline.engine.workspace import Workspace
from liftline.project.project import Problem
from liftline.sources.gaps import Gaps
from liftline.sources.logs.lateness import incomplete_days, note_arrivals
from liftline.sources.logs.money import Money, misquoted_logs
from liftline.sources.logs.pieces import pieces_of_day
from liftline.sources.logs.placeholders import nobodys_ids, without_placeholders
from liftline.sources.logs.readings import Reader
from liftline.sources.logs.repeats.orders import amended
from liftline.sources.logs.repeats.spend import renamed, untracked_rows
from liftline.sources.logs.stored import stored_rows
from liftline.sources.reading.numbers import Decimal
from liftline.sources.refunds import IS_REFUND
from liftline.sources.schema import (
    EVENT_KINDS,
    EXPORTS_OWN,
    KINDS,
    Grain,
    SourceKind,
    stored_types,
)
from liftline.store.manifest import DayRows, StoredLog
from liftline.store.partitions import Piece
from liftline.store.relation import among, on_days

_NONE_LOST = DayRows(0, "")
_INTERNAL = "_file, _line, _date_only"


class CleanedLog:
    """A day partition is the stored logs' rows of that day, less those that lost to a twin."""

    def __init__(self, workspace: Workspace, kind: SourceKind) -> None:
        self._workspace = workspace
        self._kind = kind
        self._traits = KINDS[kind]
        self._state = workspace.manifest.sources[kind]
        self.logs = list(self._state.live_logs().values())
        # A log whose file is gone is not read again when `start` moves.
        outlasts_its_day = self._traits.grain is Grain.STANDING_VALUE
        self._start = date.min if outlasts_its_day else workspace.project.settings.start
        self._by_day: dict[date, list[StoredLog]] = defaultdict(list)
        self._rows = Counter[date]()
        for log in self.logs:
            for day, stored in log.contents.days.items():
                if self._start <= day <= workspace.through:
                    self._by_day[day].append(log)
                    self._rows[day] += stored.rows - self._lost(log, day).rows
                    self._rows[day] -= self._state.duplicates.nobodys.get(log.id, {}).get(day, 0)

    def _lost(self, log: StoredLog, day: date) -> DayRows:
        return self._state.duplicates.lost.get(log.id, {}).get(day, _NONE_LOST)

    def _new_channels(self, log: StoredLog) -> Collection[str]:
        return self._state.duplicates.channels.get(log.id, {}).values()

    @cached_property
    def _placeholders(self) -> list[str]:
        return nobodys_ids(self._workspace.manifest, self._kind)

    @cached_property
    def money(self) -> Money:
        rates = CleanedLog(self._workspace, "exchange_rates")
        logs = self.logs if self._traits.money else []
        stated = self._workspace.project.settings.currency
        sound = [log for log in rates.logs if log.id not in rates._misquoted] if logs else []
        return Money(stated, logs, rates._counted(sound, "true"), sound)

    @cached_property
    def _misquoted(self) -> dict[int, str]:
        """By log. One such rate leaves the others of its file in doubt too."""
        ours = self._workspace.project.settings.currency
        if not (self._traits.grain is Grain.STANDING_VALUE and self.logs and ours):
            return {}
        return misquoted_logs(self._workspace.db, self._counted(self.logs, "true"), ours)

    def problems(self) -> Iterator[Problem]:
        for file in self._state.files.values() if self._misquoted else ():
            if file.log and (cause := self._misquoted.get(self._state.logs[file.log].id)):
                message = f"{file.name}, {cause}. Until then, none of its rates is used."
                yield Problem(self._kind, file.name, message)

    def notes(self) -> Iterator[str]:
        """What users should know of how the rows were taken."""
        yield from self._state.duplicates.notes
        if self._traits.money:
            rows = self._counted(self.logs, f"day >= '{self._start}'")
            yield from self.money.notes(self._workspace.db, rows, self._traits.amounts)
        for user_id in self._placeholders:
            if any(user_id in log.contents.suspects for log in self.logs):
                yield (
                    f"the user id '{user_id}' is on too many devices or clicks to be a person, "
                    "so the anonymous id stands in for it."
                )
        if count := sum(sum(days.values()) for days in self._state.duplicates.nobodys.values()):
            rows = wording.plural(count, "row")
            refunds = ", or refunds with no user and no known order" * self._traits.holds_orders
            yield f"left out {rows} whose only id is a placeholder{refunds}."

    @cached_property
    def versions(self) -> dict[date, str]:
        """Of each day that has rows, up to the run's day. File names play no part."""
        return {
            day: fingerprint(
                sorted(
                    (log.contents.days[day], self._lost(log, day), log.contents.columns)
                    for log in logs
                ),
                sorted({name for log in logs for name in self._new_channels(log)}),
                self._reading(day),
            )
            for day, logs in sorted(self._by_day.items())
        }

    def pieces(self) -> dict[str, Piece]:
        return self._pieces

    @cached_property
    def _pieces(self) -> dict[str, Piece]:
        pieces: dict[str, Piece] = {}
        for day, logs in self._by_day.items():
            pieces.update(pieces_of_day(day, logs, self._state.duplicates, self._reading(day)))
        return pieces

    def _reading(self, day: date) -> object:
        reprocessed, money = self._state.reprocessed.get(day, 0), self.money.version(day)
        return reprocessed, money, self._placeholders, self._decimal

    def version(self, day: date | None = None) -> str:
        if day is None:
            return fingerprint(self.versions) if self.versions else ""
        return self.versions.get(day, "")

    def rows(self, day: date) -> int:
        return self._rows[day]

    def experiments(self, day: date) -> set[str]:
        """Every experiment that the day's clicks may mention."""
        return {name for log in self._by_day.get(day, ()) for name in log.contents.experiments}

    @cached_property
    def last_mentions(self) -> dict[str, date]:
        """For each experiment, the last day whose clicks may mention it."""
        last_days = {log.id: (d, log) for d in sorted(self._by_day) for log in self._by_day[d]}
        ordered = sorted(last_days.values(), key=lambda pair: pair[0])
        return {name: day for day, log in ordered for name in log.contents.experiments}

    @cached_property
    def columns(self) -> list[str]:
        return sorted({column for log in self.logs for column in log.contents.columns})

    def select(self, days: Collection[date] | None = None) -> str:
        return self._select(*self._logs_on(days))

    def select_among(self, days: Collection[date] | None, column: str, ids: str) -> str:
        """Left to itself, DuckDB works out every row's sign and currency before it tries the id."""
        logs, condition = self._logs_on(days)
        # Only a filter on the id as it was logged spares the scan the other columns.
        logged = self._as_logged(ids) if column == "user_id" and self._placeholders else ""
        counted = among(self._counted(logs, condition, logged), column, ids)
        return self._shaped(counted, logs, condition)

    def _as_logged(self, ids: str) -> str:
        """With every id that a row may have lost to another."""
        found = f"({ids}) union all select unnest({literals(self._placeholders)})"
        duplicates = self._state.duplicates
        if not (duplicates.file and duplicates.has_amended):
            return found
        judged = self._workspace.data.scan([duplicates.file])
        return f"{found} union all select user_id from {judged} where amendment.user_id is not null"

    def _logs_on(self, days: Collection[date] | None) -> tuple[Collection[StoredLog], str]:
        """With the condition that picks the days' rows from them."""
        days = self.versions.keys() & (self.versions if days is None else days)
        logs = {log.id: log for day in sorted(days) for log in self._by_day[day]}.values()
        exact = all(days.issuperset(log.contents.days) for log in logs)
        return logs, "true" if exact else on_days(days)

    @cached_property
    def reader(self) -> Reader:
        """Of what the metrics need of each conversion."""
        project = self._workspace.project
        zone = project.settings.timezone
        return Reader(project.readings, self.columns, zone, self.money.currency, self._decimal)

    @cached_property
    def _decimal(self) -> Decimal | None:
        """The mark that all blocks state. Attributes are stored as they were written."""
        marks = {
            block.decimal for block in self._workspace.project.settings.sources.blocks(self._kind)
        }
        return marks.pop() if len(marks) == 1 and self._traits.holds_orders else None

    @cached_property
    def rows_for_analysts(self) -> dict[date, int]:
        """By day. They see one spend row a channel, where the files may have several."""
        if self._traits.grain is not Grain.DAILY_TOTAL:
            return dict(self._rows)
        query = f"select date, count(*) from ({self.select()}) group by all"
        return dict(self._workspace.db.execute(query).fetchall())

    def select_for_analysts(self, days: Collection[date] | None = None) -> str:
        """These days, or every stored one, without the columns that only Liftline needs."""
        since_start = f"day >= '{self._start}'"
        rows = self._select(self.logs, since_start) if days is None else self.select(days)
        if self._kind not in EVENT_KINDS:
            return rows
        internal = _INTERNAL
        if self._traits.holds_orders:
            internal += ", _unconverted, _is_refund" + ", _readings" * bool(self.reader.readings)
        return f"select * exclude ({internal}) from ({rows})"

    def _select(self, logs: Collection[StoredLog], condition: str) -> str:
        return self._shaped(self._counted(logs, condition), logs, condition)

    def _shaped(self, rows: str, logs: Collection[StoredLog], condition: str) -> str:
        if self._traits.grain is Grain.DAILY_TOTAL:
            return self._as_totals(self._without_untracked(rows))
        if self._traits.grain is Grain.STANDING_VALUE:
            values = ", ".join(map(identifier, self._traits.columns[1:]))
            return f"select day as date, {values} from ({rows})"
        if not self._traits.holds_orders:
            return rows
        return self.reader.added_to(self._as_orders(rows), self._items(logs, condition))

    def _items(self, logs: Collection[StoredLog], condition: str) -> str | None:
        """As they were logged, the rows that may be parts of one order."""
        data, duplicates = self._workspace.data, self._state.duplicates
        if not (duplicates.file and any(log.id in duplicates.lost for log in logs)):
            return None
        judged = f"(from {data.scan([duplicates.file])} where {condition})"
        parts = f"""select _file, _line, fate as _fate, item_price as _price
            from {judged} where fate in ('item', 'kept')"""
        rows = stored_rows(data, logs, self._types, condition)
        return f"select * from ({rows}) join ({parts}) using (_file, _line)"

    def _counted(self, logs: Collection[StoredLog], condition: str, logged_ids: str = "") -> str:
        """The rows that count, with their amounts as they were logged."""
        data, duplicates = self._workspace.data, self._state.duplicates
        rows = stored_rows(data, logs, self._types, condition)
        if logged_ids:
            rows = among(rows, "user_id", logged_ids)
        if duplicates.file and any(log.id in duplicates.lost for log in logs):
            judged = f"(from {data.scan([duplicates.file])} where {condition})"
            lost = f"select _file, _line from {judged} where fate <> 'kept'"
            rows = f"select * from ({rows}) anti join ({lost}) using (_file, _line)"
            if duplicates.has_amended:
                rows = amended(rows, judged)
        return renamed(without_placeholders(rows, self._placeholders), duplicates.channels)

    def _as_orders(self, rows: str) -> str:
        signed = "if(_is_refund, -abs(revenue), revenue)"
        rows = f"from ({rows}) union all by name select false as _is_void where false"
        rows = f"select *, {IS_REFUND} as _is_refund from ({rows})"
        # A log of an earlier release may have an attribute called `original_revenue`.
        replaced = [name for name in ("revenue", "original_revenue") if name in self._types]
        others = f"* exclude ({', '.join(replaced)}, _is_void)"
        net = f"if(_is_void, 0, {signed})"
        rows = f"select {others}, {net} as revenue, {signed} as original_revenue from ({rows})"
        ours = list(self._traits.table.columns)
        first, rest = ", ".join(map(identifier, ours)), ", ".join([*ours, *EXPORTS_OWN])
        rows = self.money.converted(rows, ["revenue"])
        return f"select {first}, * exclude ({rest}) from ({rows})"

    def _without_untracked(self, rows: str) -> str:
        """A channel that never states a revenue has an unknown one."""
        if not (file := self._state.duplicates.file):
            return rows
        names = [identifier(name) for name in self._types if name.startswith("revenue")]
        values = ", ".join(f"if(_is_untracked, null, {name}) as {name}" for name in names)
        marks = untracked_rows(self._workspace.data.scan([file]))
        return f"select * replace ({values}) from ({rows}) left join ({marks}) using (_file, _line)"

    def _as_totals(self, rows: str) -> str:
        """A sum that lacks a part is NULL, not too small."""
        names = [name for name, sql_type in self._types.items() if sql_type == "DOUBLE"]
        names.remove("_converted")
        sums = ", ".join(
            f"if(count(_unconverted) = 0, sum({name}), null) as {name}"
            for name in map(identifier, names)
        )
        rows = self.money.converted(rows, [name for name in names if name != "jitter"])
        return f"select day as date, channel, {sums} from ({rows}) group by day, channel"

    @cached_property
    def _types(self) -> dict[str, str]:
        types = stored_types(self._kind)
        return types | {name: self._traits.extra_type for name in self.columns if name not in types}

    def note_arrivals(self) -> None:
        note_arrivals(self._state.arrivals, self._rows, self._workspace.through)

    @cached_property
    def late_by(self) -> dict[date, int]:
        """As `incomplete_days` gives them. Only late conversions can favour a variant."""
        period = Period(self._workspace.project.settings.start, self._workspace.through)
        return incomplete_days(self._state, period) if self._traits.holds_orders else {}

    @cached_property
    def gaps(self) -> Gaps:
        settings = self._workspace.project.settings
        sources = settings.sources.blocks(self._kind)
        days = Period(settings.start, self._workspace.through).days()
        absent: set[date] = set()
        for block, source in enumerate(sources):
            good = [f for f in self._state.files.values() if f.block == block and f.log]
            if source.promises_days:
                absent |= set(days) - {file.promised_day for file in good}
            elif not source.is_pattern and not good:
                absent |= set(days)
        if all(source.promises_days for source in sources):
            return Gaps(sorted(absent), [])
        return Gaps(sorted(absent), [d for d in days if d not in absent and not self._rows[d]])
