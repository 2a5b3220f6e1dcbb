"""Which of a file's values become which of a log's columns."""

from collections.abc import Mapping
from dataclasses import dataclass

from liftline.reading.mapping import ABSENT, Mapper, Value, failure, first_filled, wanted_keys
from liftline.reading.rows import Request, Rows, distinct_names, is_nested, plain_name
from liftline.settings.preset import Shape, load_preset
from liftline.settings.sources import Source, SourceKind
from liftline.sql import literals

OURS: Mapping[SourceKind, tuple[str, ...]] = {
    "clicks": ("timestamp", "user_id", "anonymous_id", "click_id", "experiment", "variant"),
    "conversions": ("timestamp", "user_id", "anonymous_id", "conversion_id", "event", "revenue"),
    "identities": ("timestamp", "user_id", "anonymous_id"),
    "spend": ("date", "channel", "cost", "revenue"),
}
_REQUIRED: Mapping[SourceKind, tuple[str, ...]] = {
    "clicks": ("timestamp", "user_id", "experiment"),
    "conversions": ("timestamp", "user_id"),
    "identities": ("timestamp", "user_id", "anonymous_id"),
    "spend": ("date", "channel", "cost", "revenue"),
}
_ADDED = ("day", "_file", "_line", "_date_only")
_MARKET = "revenue_"


@dataclass(frozen=True)
class Layout:
    kind: SourceKind
    ours: Mapping[str, Value]
    """Our columns that the file can give."""
    attributes: Mapping[str, Value]
    is_wanted: str
    """SQL that is false for the rows that the settings leave out."""
    failure: str
    """SQL for the reason that a row's expressions failed, if they did."""

    @property
    def time(self) -> str:
        return OURS[self.kind][0]

    @property
    def amounts(self) -> list[str]:
        if self.kind == "spend":
            return [name for name in self.ours if name not in ("date", "channel")]
        return [name for name in self.ours if name == "revenue"]


def attribute_column(name: str, kind: SourceKind = "clicks") -> str:
    """The column that holds a file's attribute of this name, such as a factor or a segment."""
    plain = plain_name(name)
    return f"source_{plain}" if plain in (*OURS[kind], *_ADDED) else plain


def wanted_columns(source: Source, kind: SourceKind) -> frozenset[str]:
    shape = _shape(source, kind)
    ours = [name for name in OURS[kind] if name not in source.columns | source.computed]
    names = [*ours, *source.columns.values(), *(n for ns in shape.columns.values() for n in ns)]
    return wanted_keys(source, names, (text for ts in shape.computed.values() for text in ts))


def lay_out(request: Request, rows: Rows, source: Source, kind: SourceKind) -> Layout:
    mapper, shape = Mapper(request, rows), _shape(source, kind)
    is_blank = rows.is_sparse and not rows.count
    stated = {} if is_blank else _stated(mapper, source)
    values = _preset_values(mapper, shape, stated) | stated
    used = {value.column for value in values.values()}
    columns = mapper.scalar_columns()
    markets = [name for name in [*values, *columns] if name.startswith(_MARKET) or name == "jitter"]
    names = dict.fromkeys([*OURS[kind], *(markets if kind == "spend" else ())])
    for name in names:
        own = mapper.column(name)
        if name not in values and own and (name in _REQUIRED[kind] or own.column not in used):
            values[name] = own
    ours = {name: values[name] for name in names if name in values}
    if not (is_blank or (rows.is_sparse and shape.needs)):
        _require(mapper, kind, ours)
    if nested := [name for name, value in values.items() if is_nested(value.type)]:
        raise request.refusal(f"'{nested[0]}' is nested; pick one value from it with `computed`")
    where = Value("true") if is_blank else mapper.where()
    extra = {name: value for name, value in values.items() if name not in names}
    used = {value.column for value in values.values()}
    others = {name: value for name, value in columns.items() if name not in used}
    return Layout(
        kind,
        {name: ABSENT for name in _REQUIRED[kind] if name != "revenue"} | ours,
        _attributes(kind, extra, others if shape.attributes else {}),
        " and ".join(_conditions(mapper, source, shape, values, where)),
        failure({"where": where} | {f"computed.{name}": stated[name] for name in stated}),
    )


def _shape(source: Source, kind: SourceKind) -> Shape:
    return load_preset(source.preset).sources[kind] if source.preset else Shape()


def _stated(mapper: Mapper, source: Source) -> dict[str, Value]:
    named = source.columns.items()
    values = {ours.strip().lower(): mapper.named(ours, theirs) for ours, theirs in named}
    return values | mapper.computed()


def _preset_values(mapper: Mapper, shape: Shape, stated: Mapping[str, Value]) -> dict[str, Value]:
    values = {}
    for ours, names in shape.columns.items():
        if found := next(filter(None, map(mapper.column, names)), None):
            values[ours] = found
    for ours, expressions in shape.computed.items():
        if ours not in stated and (bound := list(filter(None, map(mapper.optional, expressions)))):
            values[ours] = first_filled(bound)
    return values


def _require(mapper: Mapper, kind: SourceKind, ours: Mapping[str, Value]) -> None:
    present = set(ours)
    if "anonymous_id" in ours and kind != "identities":
        present.add("user_id")
    if any(name.startswith(_MARKET) for name in ours):
        present.add("revenue")
    for name in _REQUIRED[kind]:
        if name not in present:
            raise mapper.missing(
                name,
                f"map it with `columns: {{{name}: THEIRS}}` or `computed`, "
                "or give `names` if there is no header",
            )


def _conditions(
    mapper: Mapper, source: Source, shape: Shape, values: Mapping[str, Value], where: Value
) -> list[str]:
    conditions = [f"({where.failed or 'false'} or coalesce({where.sql}, false))"]
    conditions += [f"{values.get(name, ABSENT).text} is not null" for name in shape.needs]
    event = values.get("event") or mapper.column("event")
    if source.events and not event:
        raise mapper.missing("event", "the key `events` needs it")
    if event and (events := source.events or shape.events):
        conditions.append(f"coalesce({event.text} in {literals(events)}, false)")
    return conditions


def _attributes(
    kind: SourceKind, stated: Mapping[str, Value], others: Mapping[str, Value]
) -> dict[str, Value]:
    if kind not in ("clicks", "conversions"):
        return {}
    names = [attribute_column(name, kind) for name in stated]
    names += [f"source_{name}" if name in stated else attribute_column(name, kind) for name in others]
    values = [*stated.values(), *others.values()]
    return dict(zip(distinct_names(names), values, strict=True))
