"""The query that types a log's rows and gives each its fate: kept, filtered or rejected."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from liftline.common.days import FIRST_REAL_DAY, LAST_REAL_DAY
from liftline.common.sql import identifier, literal
from liftline.sources.reading import moments, numbers
from liftline.sources.reading.conventions import Conventions
from liftline.sources.reading.layout import Layout, lay_out
from liftline.sources.reading.mapping import INSTANT, as_id
from liftline.sources.reading.people import device, person
from liftline.sources.reading.reasons import not_a_date, quoting
from liftline.sources.reading.rows import TEXT, Request, Rows
from liftline.sources.reading.totals import hints_at_total, holds_units, is_sum, is_total_label
from liftline.sources.schema import COLUMNS, KINDS, Grain, SourceKind
from liftline.sources.settings import MARKET_PREFIX, Source

UNWANTED = "fate in ('unwanted', 'anonymous')"
ANONYMOUS = "fate = 'anonymous'"
UNDATED = "fate = 'undated'"
FILTERED = "fate in ('unwanted', 'anonymous', 'early', 'undated')"
REJECTED = f"not {FILTERED}"

_IS_BARE_DATE = "strlen(iso) = 10"
_TIME_UNITS = r"(?i)yy|utc|gmt|iso|date|time|epoch|^[(\[]|^[A-Z]{1,3}T$"
_LABEL_COLUMNS = 3
"""Reports label a total in one of their first columns."""


@dataclass(frozen=True)
class LogQuery(ABC):
    rows: Rows
    layout: Layout
    timezone: str
    """The project's zone, which defines a day."""
    clock_zone: str
    """The zone of times that carry none."""
    start: date
    conventions: Conventions | None = None
    """Without them, only what programs write is read, which is much the cheaper."""
    dates_zone: str | None = None
    """The zone whose midnights are dates, in a file that writes them so."""
    is_slashed: bool = False
    """Whether every time is presumed to be like `2026/3/1 8:30`."""

    def texts(self, *, only_wanted: bool = False) -> str:
        """Our columns as text, and the attributes under their places: a0, a1, …"""
        layout = self.layout
        cells = [f"{value.text} as {_text(name)}" for name, value in layout.ours.items()]
        cells += [f"{value.text} as a{n}" for n, value in enumerate(layout.attributes.values())]
        cells += [f"{identifier(name)} as {label}" for label, name in self._labels().items()]
        is_wanted = "true" if only_wanted else layout.is_wanted
        cells += [f"{is_wanted} as _is_wanted", f"{layout.failure} as _failure", "_line"]
        cells.append(f"{self._typed_moment() or 'null'} as _typed_moment")
        return self.rows.select(", ".join(cells), layout.is_wanted if only_wanted else "true")

    def _typed_moment(self) -> str | None:
        """Spelling a typed time out and reading it again would be half of the cost."""
        time = self.layout.ours[self.layout.time]
        is_plain = KINDS[self.layout.kind].grain is Grain.EVENT and not self.conventions
        if is_plain and self.is_slashed and not self.dates_zone:
            return moments.placed(moments.slashed_time(time.text), self.clock_zone)
        if not is_plain or self.dates_zone or time.type not in ("TIMESTAMP", INSTANT):
            return None
        moment = time.sql if time.type == INSTANT else moments.placed(time.sql, self.clock_zone)
        return f"case when {time.sql} between '1000-01-02' and '2999-01-01' then {moment} end"

    def written(self, names: list[str]) -> list[str]:
        """The columns of `texts` that hold these of ours, where the file has them as text."""
        return [_text(name) for name in names if self.layout.ours[name].is_written]

    def judged(self, *, only_wanted: bool = False) -> str:
        """Each row's typed values, and its `fate`: NULL, a filter's name or why it is rejected."""
        time = _text(self.layout.time)
        iso = self.conventions.iso(time) if self.conventions else moments.plain_iso(time)
        if self.dates_zone:
            iso = moments.midnight_as_date(iso, self.clock_zone, self.dates_zone)
        moment = self._moment()
        if self._typed_moment():
            # Only a reading with conventions gives reasons, so none needs the text.
            time, iso, moment = "null::varchar", "''", "_typed_moment"
        amounts = "".join(f", {self._amount(n)} as {identifier(n)}" for n in self.layout.amounts)
        # DuckDB would work an id out again wherever it is named.
        ids = "".join(
            f", {as_id(_text(name))} as {identifier(name)}"
            for name in self.layout.ours
            if name.endswith("_id")
        )
        # The feed checks want such conversions counted, which only a thorough reading does.
        anonymous = "'anonymous'" if KINDS[self.layout.kind].holds_orders else "'unwanted'"
        fates = {
            f"not _is_wanted or {self._is_total()} or {self._is_units()}": "'unwanted'",
            "_failure is not null": "_failure",
            f"day is null or day > '{LAST_REAL_DAY}'": not_a_date(self.layout.time, time),
            f"day < '{FIRST_REAL_DAY}'": "'undated'",
            self._is_early(): "'early'",
            self._is_anonymous(): anonymous,
            **self._faults(),
        }
        cases = " ".join(f"when {condition} then {fate}" for condition, fate in fates.items())
        return f"""select *, case {cases} end as fate from (
            select *, {self._day()} as day from (
                select *, {moment} as moment from (
                    select *, {iso} as iso{amounts}{ids}
                    from ({self.texts(only_wanted=only_wanted)})
        )))"""

    def kept(self, file_id: int) -> str:
        """A plain reading stops with an error at the first row that is bad or undated."""
        cells = {"_file": f"{file_id:d}::bigint", "_line": "_line", "day": "day", **self._cells()}
        cells |= {name: f"a{n}" for n, name in enumerate(self.layout.attributes)}
        selection = ", ".join(f"{sql} as {identifier(name)}" for name, sql in cells.items())
        if self.conventions:
            return f"select {selection} from ({self.judged()}) where fate is null"
        # A report's totals are told from all its rows.
        judged = self.judged(only_wanted=KINDS[self.layout.kind].grain is Grain.EVENT)
        is_kept = "if(fate is null, true, if(fate in ('unwanted', 'early'), false, error(fate)))"
        return f"select {selection} from ({judged}) where {is_kept}"

    def early_times(self) -> str:
        cells = f"moment as timestamp, {_IS_BARE_DATE} as _date_only"
        return f"select {cells} from ({self.judged()}) where fate = 'early'"

    def _labels(self) -> dict[str, str]:
        names = [name for name, sql_type in self.rows.types.items() if sql_type == TEXT]
        return {f"_label{n}": name for n, name in enumerate(names[:_LABEL_COLUMNS])}

    def _amount(self, name: str) -> str:
        if self.conventions and self.layout.ours[name].is_written:
            return self.conventions.number(_text(name))
        return numbers.plain_number(_text(name))

    def _currency(self, amount: str) -> str:
        """From its column, or else from the amount's own sign, as in `€12`."""
        ours, texts = self.layout.ours, []
        if "currency" in ours:
            text = _text("currency")
            texts.append(f"if({numbers.is_missing(text)}, null, {text})")
        if self.conventions and amount in ours and ours[amount].is_written:
            texts.append(numbers.currency_sign(_text(amount)))
        return f"coalesce({', '.join(texts)})" if texts else "null::varchar"

    def _is_units(self) -> str:
        if not self.conventions or not self.rows.header_line:
            return "false"
        figures = [_text(name) for name in (self.layout.time, *self.layout.amounts)]
        return f"(_line = {self.rows.header_line + 1} and {self._holds_units(figures)})"

    def _holds_units(self, figures: list[str]) -> str:
        return holds_units(figures)

    def _moment(self) -> str:
        """A bare date names a day of the project's, whatever zone the file's clocks are in."""
        by_clock = moments.instant("iso", self.clock_zone)
        if self.clock_zone == self.timezone:
            return by_clock
        return f"if({_IS_BARE_DATE}, {moments.instant('iso', self.timezone)}, {by_clock})"

    def _day(self) -> str:
        return moments.local_day("moment", self.timezone)

    def _is_early(self) -> str:
        return f"day < '{self.start}'"

    def _is_anonymous(self) -> str:
        return "false"

    @abstractmethod
    def _is_total(self) -> str: ...

    @abstractmethod
    def _faults(self) -> dict[str, str]:
        """For each further condition that rejects a row, the SQL for its reason."""

    @abstractmethod
    def _cells(self) -> dict[str, str]:
        """The SQL for each of our columns."""


class EventQuery(LogQuery):
    def _is_total(self) -> str:
        if not self.conventions:
            return "false"
        has_no_digit = f"coalesce({_text('timestamp')} not similar to '\\d.*', true)"
        return f"(day is null and {has_no_digit} and {hints_at_total(*self._labels())})"

    def _holds_units(self, figures: list[str]) -> str:
        """A word in place of a time may also be an event that is damaged."""
        is_unit = f"regexp_matches({_text('timestamp')}, {literal(_TIME_UNITS)})"
        return f"{holds_units(figures)} and ({is_unit} or {self._person()} is null)"

    def _faults(self) -> dict[str, str]:
        faults = {f"{self._person()} is null": "'user_id is empty'"}
        for name in self.layout.ours:
            text = _text(name)
            if name.endswith("_id"):
                cause = "has lost digits as a float; save ids as text"
                faults[numbers.is_rounded_id(text)] = quoting(name, text, cause)
            elif name in self.layout.amounts:
                is_unread = f"{identifier(name)} is null and not {numbers.is_missing(text)}"
                faults[is_unread] = quoting(name, text, "is not a number")
        return faults

    def _cells(self) -> dict[str, str]:
        cells = {"timestamp": "moment", "_date_only": _IS_BARE_DATE}
        cells |= {name: self._cell(name) for name in COLUMNS[self.layout.kind][1:]}
        if "_converted" in self.layout.ours:
            cells["_converted"] = numbers.plain_number(_text("_converted"))
            cells["_converted_to"] = self._cell("_converted_to")
        return cells | {"user_id": self._person(), "anonymous_id": device(self._cell)}

    def _cell(self, name: str) -> str:
        kind = KINDS[self.layout.kind]
        if name == "currency" and kind.money:
            return self._currency(kind.money)
        if name not in self.layout.ours:
            return f"null::{kind.table.types[name]}"
        return identifier(name) if name in kind.amounts or name.endswith("_id") else _text(name)

    def _is_anonymous(self) -> str:
        """A placeholder says that the tracker knew no id. A blank may be a fault."""
        ids = [_text(name) for name in ("user_id", "anonymous_id") if name in self.layout.ours]
        return f"{self._person()} is null and coalesce({', '.join(ids)}) is not null"

    def _person(self) -> str:
        has_orders = KINDS[self.layout.kind].holds_orders and "conversion_id" in self.layout.ours
        return person(self._cell, may_name_an_order=has_orders)


class ProfileQuery(EventQuery):
    """A row whose time is blank, or a placeholder from long ago, has always held."""

    def _moment(self) -> str:
        return f"if(iso >= '{FIRST_REAL_DAY}', {super()._moment()}, null)"

    def _day(self) -> str:
        is_timeless = f"{numbers.is_missing(_text('timestamp'))} or iso < '{FIRST_REAL_DAY}'"
        return f"if({is_timeless}, date '{FIRST_REAL_DAY}', {super()._day()})"

    def _is_early(self) -> str:
        return "false"

    def _is_anonymous(self) -> str:
        """Such as a lead who has no account yet."""
        return f"({self._person()} is null)"

    def _cells(self) -> dict[str, str]:
        return {"timestamp": "moment", "_date_only": _IS_BARE_DATE, "user_id": self._person()}

    def _person(self) -> str:
        return self._cell("user_id")


class DailyQuery(LogQuery):
    """Rows that are about a day."""

    def _day(self) -> str:
        """A midnight names its day in whatever zone it was written."""
        is_day = "regexp_full_match(iso, '.{10}(.00:00(:00[.0]*)?([Z+-].*)?)?')"
        return f"if({is_day}, try_cast(left(iso, 10) as date), {super()._day()})"


class StandingValueQuery(DailyQuery):
    def _is_early(self) -> str:
        return "false"

    def _is_total(self) -> str:
        """Banks quote no rate on their holidays, and the last one holds."""
        return " and ".join(numbers.is_missing(_text(name)) for name in self.layout.amounts)

    def _faults(self) -> dict[str, str]:
        faults = {}
        for name in KINDS[self.layout.kind].required[1:]:
            if name in self.layout.amounts:
                reason = quoting(name, _text(name), "is not a positive number")
                faults[f"({identifier(name)} > 0) is not true"] = reason
            else:
                faults[f"{_text(name)} is null"] = literal(f"{name} is empty")
        return faults

    def _cells(self) -> dict[str, str]:
        cells = {name: _text(name) for name in self.layout.ours if name != self.layout.time}
        if "currency" in cells:
            cells["currency"] = f"upper({cells['currency']})"
        return cells | {name: identifier(name) for name in self.layout.amounts}


class DailyTotalQuery(DailyQuery):
    def _is_total(self) -> str:
        labels, channel = self._labels(), _text("channel")
        if not self.conventions:
            return "false"
        is_labelled, is_unnamed = is_total_label(channel, *labels), self._is_unnamed()
        amounts = [name for name in self.layout.amounts if name != "jitter"]
        is_note = " and ".join(f"{_text(name)} is null" for name in amounts)
        is_aside = f"{hints_at_total(_text('date'), *labels)} or ({is_note} and {is_unnamed})"
        is_part = f"not {is_unnamed} and not {is_labelled} and day is not null"
        # A blank beside a computed channel is weak evidence, so every amount has to agree.
        telling = ["cost"] if self.layout.ours["channel"].column else amounts
        sums = " and ".join(is_sum(f"coalesce({identifier(n)}, 0)", is_part) for n in telling)
        # A file that has nothing but `total` has a channel of that name.
        has_parts = f"bool_or({is_part}) over ()"
        return f"""({is_labelled} and {has_parts}) or (day is null and ({is_aside}))
            or ({is_unnamed} and {sums})"""

    def _is_unnamed(self) -> str:
        channel = _text("channel")
        texts = [channel] if self.layout.ours["channel"].column else [channel, *self._labels()]
        return f"({' or '.join(f'{text} is null' for text in texts)} or {numbers.is_dash(channel)})"

    def _faults(self) -> dict[str, str]:
        faults = {f"{_text('channel')} is null": "'channel is empty'"}
        if not self.conventions:
            # Rejecting such a row hands the file to the thorough reading, which can tell.
            is_labelled = is_total_label(_text("channel"), *self._labels())
            faults[f"{is_labelled} or {self._is_unnamed()}"] = "'may be a total'"
        earns = " or ".join(f"{identifier(name)} <> 0" for name in self.layout.amounts)
        faults[f"{_text('cost')} is null and ({earns})"] = "'cost is empty'"
        for name in self.layout.amounts:
            text = _text(name)
            is_blank = numbers.is_dash if name == "cost" else numbers.is_missing
            is_unread = f"{identifier(name)} is null and not {is_blank(text)}"
            faults[is_unread] = quoting(name, text, "is not a number")
        return faults

    def _cells(self) -> dict[str, str]:
        amounts = {name: self._reported(name) for name in self.layout.amounts}
        markets = [sql for name, sql in amounts.items() if name.startswith(MARKET_PREFIX)]
        revenue = amounts.get("revenue") or " + ".join(markets) or "null::double"
        cells = {"channel": _text("channel"), "cost": amounts["cost"], "revenue": revenue}
        details = {name: _text(name) for name in self.layout.ours if name.startswith("_")}
        if blanks := [_is_blank(name) for name in amounts if name.startswith("revenue")]:
            details["_revenue_is_blank"] = " and ".join(blanks)
        return cells | amounts | {"currency": self._currency("cost")} | details

    def _reported(self, name: str) -> str:
        """Reports leave an amount blank, or write `--`, where there was none. `n/a` is unknown."""
        if name == "jitter":
            return name
        return f"if({_is_blank(name)}, 0, {identifier(name)})"


_QUERIES: Mapping[Grain, type[EventQuery | DailyTotalQuery | StandingValueQuery]] = {
    Grain.EVENT: EventQuery,
    Grain.PROFILE: ProfileQuery,
    Grain.DAILY_TOTAL: DailyTotalQuery,
    Grain.STANDING_VALUE: StandingValueQuery,
}


def log_query(
    request: Request, rows: Rows, source: Source, kind: SourceKind, timezone: str, start: date
) -> LogQuery:
    layout = lay_out(request, rows, source, kind, start)
    return _QUERIES[KINDS[kind].grain](rows, layout, timezone, source.timezone or timezone, start)


def _is_blank(name: str) -> str:
    return f"({_text(name)} is null or {numbers.is_dash(_text(name))})"


def _text(name: str) -> str:
    return identifier(f"_text_{name}")
