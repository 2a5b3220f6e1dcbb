"""Which of a file's values become which of a log's columns, by the settings and their preset."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from itertools import chain

from liftline.common.errors import InputError
from liftline.common.sql import literal, literals
from liftline.sources.currencies import named_in
from liftline.sources.preset import Shape, load_preset
from liftline.sources.reading.mapping import ABSENT, Mapper, Value, as_id, first_filled, wanted_keys
from liftline.sources.reading.micros import cost_in_units
from liftline.sources.reading.reasons import failure
from liftline.sources.reading.rows import (
    Request,
    Rows,
    distinct_names,
    is_nested,
    key,
    mentioned,
    plain_name,
)
from liftline.sources.refunds import is_refund
from liftline.sources.schema import (
    COLUMNS,
    EXPORTS_OWN,
    KINDS,
    LOGS,
    Grain,
    Kind,
    SourceKind,
    stored_types,
)
from liftline.sources.settings import Source, is_spend_extra

_PATH = r"[^\W\d][\w.]*"
_CONVERTS = re.compile(r"currency|(^|_)(fx|exchange|rate)(_|$)")
"""An expression that uses such a column gives an amount that is already in our currency."""
_ALSO_CALLED = {"currency": ("currency_code",), "date": ("dt", "ds")}
_SPLITS_SPEND = re.compile(
    r"(account|platform|campaign|ad(_?(group|set))?|keyword|creative|placement|network|device"
    r"|country|region|market|hour|age|gender)(_?(name|id))?"
    r"|(アカウント|キャンペーン|広告グループ|広告|キーワード|デバイス)名?|캠페인|광고그룹|키워드"
)


@dataclass(frozen=True)
class Layout:
    kind: SourceKind
    ours: Mapping[str, Value]
    """Our columns that the file can give."""
    attributes: Mapping[str, Value]
    is_wanted: str = "true"
    """SQL that is false for the rows that the settings leave out."""
    failure: str = ABSENT.sql
    """SQL for the reason that a row's expressions failed, if they did."""

    @property
    def time(self) -> str:
        return COLUMNS[self.kind][0]

    @property
    def amounts(self) -> list[str]:
        return [n for n in self.ours if n in KINDS[self.kind].amounts or is_spend_extra(n)]


def attribute_column(name: str, kind: SourceKind = "clicks") -> str:
    """The column that holds a file's attribute of this name, such as a factor or a segment."""
    plain = key(name)
    return f"source_{plain}" if plain in (*LOGS[kind].columns, *stored_types(kind)) else plain


def wanted_columns(source: Source, kind: SourceKind) -> frozenset[str]:
    shape = _shape(source, kind)
    ours = [name for name in COLUMNS[kind] if name not in source.columns | source.computed]
    names = [*ours, *source.columns.values(), *chain(*shape.columns.values())]
    return wanted_keys(source, names).union(*map(mentioned, chain(*shape.computed.values())))


def lay_out(request: Request, rows: Rows, source: Source, kind: SourceKind, start: date) -> Layout:
    designer = _Designer(request, Mapper(request, rows), source, _shape(source, kind), kind, start)
    try:
        return designer.layout(rows)
    except InputError:
        # JSON has no header, so a day without such events lacks their keys too.
        if not rows.is_sparse or (rows.count and designer.wants_any_of(rows)):
            raise
    return Layout(kind, dict.fromkeys(COLUMNS[kind], ABSENT), {}, is_wanted="false")


def _shape(source: Source, kind: SourceKind) -> Shape:
    return load_preset(source.preset).sources[kind] if source.preset else Shape()


@dataclass(frozen=True)
class _Designer:
    request: Request
    mapper: Mapper
    source: Source
    shape: Shape
    kind: SourceKind
    start: date

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]

    def layout(self, rows: Rows) -> Layout:
        stated = self._stated()
        values = self._from_preset(stated) | stated
        if nested := [name for name, value in values.items() if is_nested(value.type)]:
            raise self.request.refusal(f"'{nested[0]}' is nested; pick a value from it, as in a.b")
        ours = self._ours(values)
        self._require(ours)
        ours = self._with_currency(ours, stated)
        if self.shape.may_have_micros and "cost" not in stated and ours["cost"].column == "cost":
            ours["cost"] = cost_in_units(self.request, rows, ours)
        where = self.mapper.where()
        failures = {"where": where} | {f"computed.{name}": stated[name] for name in stated}
        if self.traits.grain is Grain.DAILY_TOTAL:
            ours |= self._details(ours)
        is_wanted = " and ".join([where.sql, *self._conditions(values | ours)])
        return Layout(self.kind, ours, self._attributes(values, ours), is_wanted, failure(failures))

    def wants_any_of(self, rows: Rows) -> bool:
        values = self._from_preset({})
        if self.source.columns or self.source.computed:
            values = dict.fromkeys(self.shape.needs, Value("''")) | values
        is_wanted = " and ".join([self.mapper.where().sql, *self._conditions(values)])
        query = f"from ({rows.select(f'{is_wanted} as is_wanted')}) where is_wanted limit 1"
        return bool(self.request.db.execute(query).fetchall())

    def _stated(self) -> dict[str, Value]:
        columns = self.source.columns
        found = {ours: value for ours in columns if (value := self.mapper.at(columns[ours]))}
        if absent := [ours for ours in columns if ours not in found]:
            keys = ", ".join(f"{ours}: …" for ours in absent)
            raise self.mapper.missing([columns[n] for n in absent], f"mend `columns: {{{keys}}}`")
        return {plain_name(ours): value for ours, value in found.items()} | self.mapper.computed()

    def _from_preset(self, stated: Mapping[str, Value]) -> dict[str, Value]:
        values = {}
        for ours, names in self.shape.columns.items():
            if found := next(filter(None, map(self.mapper.column_like, names)), None):
                values[ours] = found
        for ours, texts in self.shape.computed.items():
            if ours not in stated and (bound := list(filter(None, map(self._alternative, texts)))):
                values[ours] = first_filled(bound)
        return values

    def _alternative(self, text: str) -> Value | None:
        if re.fullmatch(_PATH, text):
            return self.mapper.at(text)
        for name, term in {"start": f"timestamp '{self.start}'", **self.shape.terms}.items():
            text = text.replace(f"${name}", f"({term})")
        filled = re.sub(
            rf"\$({_PATH})", lambda path: (self.mapper.at(path[1]) or ABSENT).text, text
        )
        return self.mapper.optional(filled)

    def _ours(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """What the settings do not map is taken from the column of the same name."""
        names = list(COLUMNS[self.kind])
        if self.traits.grain is Grain.DAILY_TOTAL:
            maps_revenue = any(name.startswith("revenue") for name in values)
            own = ["jitter"] if maps_revenue else self.mapper.scalar_columns()
            names += filter(is_spend_extra, [*values, *own])
        found = {name: values.get(name) or self._own_column(name) for name in names}
        found |= {name: values.get(name) for name in EXPORTS_OWN}
        ours = {name: value for name, value in found.items() if value}
        if "anonymous_id" in ours and "anonymous_id" not in self.traits.required:
            ours.setdefault("user_id", ABSENT)
        if self.traits.grain is Grain.PROFILE:
            ours.setdefault("timestamp", ABSENT)
        return ours

    def _own_column(self, name: str) -> Value | None:
        """One that merely stands in stays an attribute too."""
        others = filter(None, map(self.mapper.column, _ALSO_CALLED.get(name, ())))
        return self.mapper.column(name) or next((v._replace(column=None) for v in others), None)

    def _require(self, ours: Mapping[str, Value]) -> None:
        # Such a preset keeps only the rows that name an experiment.
        required = (*self.traits.required, *({"experiment"} & set(self.shape.needs)))
        if absent := [name for name in required if name not in ours]:
            keys = ", ".join(f"{name}: THEIRS" for name in absent)
            advice = f"map it with `columns: {{{keys}}}` or `computed`"
            raise self.mapper.missing(absent, f"{advice}, or give `names` if there is no header")

    def _with_currency(
        self, ours: dict[str, Value], stated: Mapping[str, Value]
    ) -> dict[str, Value]:
        """An amount called `total_usd` is in dollars, whatever the column `currency` says."""
        if "revenue" in stated:
            ours = {name: value for name, value in ours.items() if name not in EXPORTS_OWN}
        amount = self.traits.money
        if "currency" in stated or not amount or amount not in ours:
            return ours
        names = mentioned(self.source.computed.get(amount))
        if any(map(_CONVERTS.search, names)):
            return {name: value for name, value in ours.items() if name != "currency"}
        names.add(self.source.columns.get(amount) or ours[amount].column or "")
        codes = set(filter(None, map(named_in, names)))
        return ours | ({"currency": Value(literal(*codes))} if len(codes) == 1 else {})

    def _details(self, ours: Mapping[str, Value]) -> dict[str, Value]:
        columns = self.mapper.scalar_columns()
        names = sorted(
            name
            for name in columns
            if _SPLITS_SPEND.fullmatch(key(name)) and name != ours["channel"].column
        )
        detail = f"[{', '.join(columns[name].text for name in names)}]::varchar"
        split_by = literal(",".join(map(key, names)))
        return {"_split_by": Value(split_by), "_detail": Value(detail)} if names else {}

    def _conditions(self, values: Mapping[str, Value]) -> Iterator[str]:
        for name in self.shape.needs:
            value = values.get(name, ABSENT).text
            yield f"{as_id(value) if name.endswith('_id') else value} is not null"
        if self.shape.needs_user:
            ids = (as_id(values.get(name, ABSENT).text) for name in ("user_id", "anonymous_id"))
            # A shop's server may send a refund with nothing but its order's id.
            refund = is_refund(values.get("event", ABSENT).text, "null::double")
            is_spared = refund if self.traits.holds_orders else "false"
            order = as_id(values.get("conversion_id", ABSENT).text)
            yield f"coalesce({', '.join(ids)}, if({is_spared}, {order}, null)) is not null"
        event = values.get("event") or self.mapper.column("event")
        if self.source.events and not event:
            raise self.mapper.missing(["event"], "the key `events` needs it")
        if event and (events := self.source.events or self._preset_events()):
            yield f"coalesce({event.text} in {literals(events)}, false)"

    def _preset_events(self) -> tuple[str, ...]:
        """They give way to a `where` that chooses events itself."""
        columns = (self.shape.columns | self.shape.computed).get("event", ())
        return () if mentioned(self.source.where) & set(columns) else self.shape.events

    def _attributes(
        self, values: Mapping[str, Value], ours: Mapping[str, Value]
    ) -> dict[str, Value]:
        if not self.traits.has_attributes:
            return {}
        taken = (*ours, *COLUMNS[self.kind], *EXPORTS_OWN)
        found = [(name, value) for name, value in values.items() if name not in taken]
        used = {value.column for value in chain(values.values(), ours.values())}
        for name, value in self.mapper.scalar_columns().items():
            if name not in used and not any(fnmatchcase(name, glob) for glob in self.shape.hides):
                found.append((f"source_{name}" if name in values else name, value))
        names = distinct_names(attribute_column(name, self.kind) for name, _ in found)
        return dict(zip(names, (value for _, value in found), strict=True))
