"""The query that types a log's rows and gives each its fate: kept, filtered or rejected."""

from dataclasses import dataclass
from datetime import date

from liftline.reading import moments, numbers
from liftline.reading.conventions import Conventions
from liftline.reading.layout import OURS, Layout
from liftline.reading.mapping import Value, quoting
from liftline.reading.rows import TEXT, Rows
from liftline.reading.totals import holds_total_label, is_total_label
from liftline.sql import identifier, literals

KEPT = "fate is null"
UNWANTED = "fate = 'unwanted'"
FILTERED = "fate in ('unwanted', 'early')"
REJECTED = "fate not in ('unwanted', 'early')"

_LAST_DAY = "date '2199-12-31'"
_NO_ID = ("(not set)", "null", "NULL", "\\N")
_TOTAL_TOLERANCE = 0.005
"""Reports round each row, so their totals are near the sum but not always at it."""


@dataclass(frozen=True)
class LogQuery:
    rows: Rows
    layout: Layout
    timezone: str
    start: date
    conventions: Conventions | None = None
    """Without them, only what programs write is read, which is much the cheaper."""

    def texts(self) -> str:
        """Our columns as text, and the attributes under their places: a0, a1, …"""
        layout = self.layout
        cells = [f"{value.text} as {_text(name)}" for name, value in layout.ours.items()]
        cells += [f"{value.text} as a{n}" for n, value in enumerate(layout.attributes.values())]
        return f"""select _line, {", ".join(cells)}, {layout.is_wanted} as _is_wanted,
            {layout.failure} as _failure, {self._has_total_label()} as _has_total_label
        from ({self.rows.sql})"""

    def written(self, names: list[str]) -> list[str]:
        """The columns of `texts` that hold these of ours, where the file has them as text."""
        return [_text(name) for name in names if self.layout.ours[name].type in (TEXT, "JSON")]

    def judged(self) -> str:
        """Each row's typed values, and its `fate`: NULL, a filter's name or why it is rejected."""
        layout, zone = self.layout, self.timezone
        time = _text(layout.time)
        iso = self.conventions.iso(time) if self.conventions else moments.plain_iso(time)
        amounts = "".join(
            f", {self._amount(name, layout.ours[name])} as {identifier(name)}"
            for name in layout.amounts
        )
        if layout.kind == "spend":
            day = f"if({time} similar to '[0-9.]{{9,}}', {moments.local_day('moment', zone)}, try_cast(left(iso, 10) as date))"
        else:
            day = moments.local_day("moment", zone)
        return f"""select *, case {" ".join(self._fates())} end as fate from (
            select *, {day} as day from (
                select *, {moments.instant("iso", zone)} as moment from (
                    select *, {iso} as iso{amounts} from ({self.texts()})
        )))"""

    def kept(self, file_id: int) -> str:
        cells = [f"{file_id:d}::bigint as _file", "_line", "day"]
        cells += self._spend_cells() if self.layout.kind == "spend" else self._event_cells()
        cells += [f"a{n} as {identifier(name)}" for n, name in enumerate(self.layout.attributes)]
        return f"select {', '.join(cells)} from ({self.judged()}) where {KEPT}"

    def _amount(self, name: str, value: Value) -> str:
        if self.conventions and value.type in (TEXT, "JSON"):
            return self.conventions.number(_text(name))
        return numbers.plain_number(_text(name))

    def _has_total_label(self) -> str:
        """Logs are long and seldom have totals, so their cells are searched only when in doubt."""
        if self.layout.kind != "spend" and not self.conventions:
            return "false"
        texts = [name for name, sql_type in self.rows.types.items() if sql_type == TEXT][:3]
        if self.layout.kind == "spend":
            return " or ".join(["false", *(is_total_label(identifier(name)) for name in texts)])
        return " or ".join(["false", *(holds_total_label(identifier(name)) for name in texts)])

    def _fates(self) -> list[str]:
        layout = self.layout
        time = _text(layout.time)
        what = "a date" if layout.kind == "spend" else "a date and time"
        unread = quoting(layout.time, time, f"is not {what}; if it is one, set `date_format`")
        fates = {
            f"not _is_wanted or {self._is_total()}": "'unwanted'",
            "_failure is not null": "_failure",
            f"day is null or day > {_LAST_DAY}": unread,
            f"day < date '{self.start}'": "'early'",
        }
        if layout.kind == "spend":
            fates[f"{_text('channel')} is null"] = "'channel is empty'"
        else:
            fates[f"{self._person()} is null"] = "'user_id is empty'"
        for name in layout.amounts:
            is_given = f"not {numbers.is_missing(_text(name))}"
            if name == "cost":
                is_given = f"coalesce({_text(name)} not similar to '-+|[–—]', true)"
            fates[f"{identifier(name)} is null and {is_given}"] = quoting(
                name, _text(name), "is not a number"
            )
        return [f"when {condition} then {fate}" for condition, fate in fates.items()]

    def _is_total(self) -> str:
        time = _text(self.layout.time)
        if self.layout.kind != "spend":
            return "(day is null and _has_total_label)"
        channel = _text("channel")
        is_unnamed = f"coalesce({channel} similar to '-+', true)"
        sums = [
            f"abs(cost - sum(cost) filter (not {is_unnamed} and not _has_total_label "
            f"and day is not null) over ({window})) <= {_TOTAL_TOLERANCE} * abs(cost)"
            for window in ("", "partition by day")
        ]
        is_note = " and ".join(f"{_text(name)} is null" for name in self.layout.amounts)
        return f"""_has_total_label or {is_total_label(channel)}
            or (day is null and ({holds_total_label(time)} or ({is_note} and {is_unnamed})))
            or ({is_unnamed} and ({" or ".join(sums)}))"""

    def _id(self, name: str) -> str:
        if name not in self.layout.ours:
            return "null::varchar"
        return f"case when {_text(name)} not in {literals(_NO_ID)} then {_text(name)} end"

    def _person(self) -> str:
        return f"coalesce({self._id('user_id')}, {self._id('anonymous_id')})"

    def _event_cells(self) -> list[str]:
        anonymous = self._id("anonymous_id")
        cells = {
            "timestamp": "moment",
            "_date_only": "strlen(iso) = 10",
            "user_id": self._person(),
            "anonymous_id": f"case when {anonymous} <> {self._id('user_id')} then {anonymous} end",
        }
        for name in OURS[self.layout.kind][3:]:
            if name == "revenue":
                cells[name] = name if name in self.layout.ours else "null::double"
            elif name.endswith("_id") or name not in self.layout.ours:
                cells[name] = self._id(name)
            else:
                cells[name] = _text(name)
        return [f"{sql} as {identifier(name)}" for name, sql in cells.items()]

    def _spend_cells(self) -> list[str]:
        """Reports leave an amount blank, or write `--`, where there was none."""
        amounts = {name: f"coalesce({identifier(name)}, 0)" for name in self.layout.amounts}
        markets = [sql for name, sql in amounts.items() if name.startswith("revenue_")]
        cells = {
            "channel": _text("channel"),
            "cost": "",
            "revenue": " + ".join([*markets, "0::double"]),
        } | amounts
        if "jitter" in cells:
            cells["jitter"] = "jitter"
        return [f"{sql} as {identifier(name)}" for name, sql in cells.items()]


def _text(name: str) -> str:
    return identifier(f"_text_{name}")
