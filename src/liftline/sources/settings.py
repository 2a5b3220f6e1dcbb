"""Where the logs are, and how their columns map to Liftline's."""

import re
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, field_validator, model_validator

from liftline.common.settings import Names, Settings, UnknownKeyError, one_or_many
from liftline.sources.preset import load_preset
from liftline.sources.schema import COLUMNS, KINDS, Grain, SourceKind

MARKET_PREFIX = "revenue_"

DATE_FIELD = re.compile(r"\{date(?::([^{}]+))?\}")
ISO_DAY = "%Y-%m-%d"

_DATABASE_URL = re.compile(r"(postgres(ql)?|sqlite|duckdb)(\+\w+)?://")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def is_spend_extra(name: str) -> bool:
    return name.startswith(MARKET_PREFIX) or name == "jitter"


def known_zone(name: str) -> str:
    if name != "UTC" and name not in available_timezones():
        raise ValueError(f"'{name}' is no time zone; use an IANA name, such as Asia/Tokyo")
    return name


def _single_expression(text: str) -> str:
    import duckdb

    try:
        # Alone it cannot close our brackets, and inside them it cannot carry an alias.
        duckdb.SQLExpression(text)
        duckdb.SQLExpression(f"(\n{text}\n)")
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].partition("Error: ")[2]
        raise ValueError(f"`{text[:80]}` is not one SQL expression: {cause[:120]}") from error
    return text


Expression = Annotated[str, Field(max_length=20_000), AfterValidator(_single_expression)]


class FileFormat(Settings):
    """How to read one file of rows, or a query's."""

    path: str = ""
    """A file or a Delta table, relative to the project, or a URL that fsspec opens."""
    connection: str = Field("", repr=False)
    """In place of `path`, a database's URL. `${NAME}` in it is read from the environment."""
    query: str = Field("", max_length=200_000)
    """A SELECT in that database's SQL. In a source, `{date}` has it run for each day."""
    changed_at: str | None = None
    """The query's column of when each row last changed. Only days that moved are read again."""
    encoding: str = "utf-8"
    """The text encoding, such as cp932. A byte-order mark overrides it."""
    separator: str | None = None
    """The character between fields, or `tab` or `space`. By default the header shows it."""
    quoted: bool = True
    """Whether a field that starts with `"` runs to the closing `"`."""
    ragged: bool = False
    """Whether rows may end early or run on. Missing fields are blank; further ones are ignored."""
    names: tuple[str, ...] = ()
    """The column names, in order, for a file with no header."""
    sheet: str | None = None
    """The sheet of a workbook. By default, the one that has the columns."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark. Needed only where the file's numbers leave it open, as 1.234 can."""
    date_format: str | None = None
    """`day_first`, `month_first`, or a strptime format such as `%d/%m/%Y %H:%M`."""
    computed: dict[str, Expression] = {}
    """Ours: a DuckDB expression over their columns."""
    where: Expression | None = None
    """A DuckDB condition over their columns; other rows are counted and left out."""
    storage_options: dict[str, Any] = {}
    """Options for fsspec. `${NAME}` in a value is read from the environment."""

    @model_validator(mode="after")
    def _one_way_to_the_rows(self) -> Self:
        if self.path and (self.connection or self.query or self.changed_at):
            raise ValueError("give `path`, or `connection` and `query` with any `changed_at`")
        if not self.path and not (self.connection and self.query.strip()):
            absent = "query" if self.connection else "connection" if self.query else "path"
            raise ValueError(f"the key '{absent}' is required")
        if _DATABASE_URL.match(self.path):
            raise ValueError("a database goes under `connection`, with a `query`")
        if DATE_FIELD.search(self.query) and not isinstance(self, Source):
            raise ValueError("query: {date} is for a source's logs; here all rows are read at once")
        return self

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError) as error:
            raise ValueError(f"'{name}' is no text encoding; try utf-8, cp932 or cp1252") from error
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, name: str | None) -> str | None:
        if name is None:
            return None
        mark = _SEPARATOR_NAMES.get(name, name)
        if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
            raise ValueError(f"'{name}' is no separator; give one character, `tab` or `space`")
        return mark

    @field_validator("date_format")
    @classmethod
    def _known_format(cls, form: str | None) -> str | None:
        if form not in (None, "day_first", "month_first") and "%y" not in str(form).lower():
            raise ValueError(f"'{form}' is not day_first, month_first or a format like %d/%m/%Y")
        return form

    @property
    def label(self) -> str:
        """What messages call it."""
        return self.path or "query"

    @property
    def is_encoding_presumed(self) -> bool:
        """Whether a preset chose it. Platforms offer UTF-8 downloads too."""
        return False


class Source(FileFormat):
    """Files of one shape. `path` may be a glob; `{date}` in it promises a file for every day."""

    preset: str | None = None
    """A known export, such as `ga4` or `google_ads`. The block's other keys override it."""
    columns: dict[str, str] = {}
    """Ours: theirs, where the names differ. `a.b` reaches into a nested column."""
    timezone: Annotated[str, AfterValidator(known_zone)] | None = None
    """The zone of these files' timestamps that carry none, if it is not the project's."""
    events: Names = ()
    """The names of the events to keep, in place of the preset's choice."""
    amounts: Literal["per_item", "per_row", "per_order"] | None = None
    """Where an order has several rows: they add up (`per_row`: alike ones too), or are totals."""
    platform: str | None = None
    """For spend. Blocks with one platform share their channels; those with different ones never."""
    # It changes no row as read, so it is left out of the dump that says when to parse again.
    first_rows: Literal["same_day", "next_day"] | None = Field(None, exclude=True)
    """For users: when a user's first row holds from, if it has only a date. By default next day."""
    max_bad_rows: float = Field(0.01, ge=0, le=1)
    """A file is refused whole when more than this share of its rows is rejected."""

    @model_validator(mode="before")
    @classmethod
    def _with_preset_format(cls, block: Any) -> Any:
        if isinstance(block, dict) and block.get("preset") and isinstance(block["preset"], str):
            return load_preset(block["preset"]).format | block
        return block

    @field_validator("path", "query")
    @classmethod
    def _whole_dates(cls, text: str) -> str:
        forms = "".join(form or ISO_DAY for form in DATE_FIELD.findall(text))
        if forms and set(re.findall("%(.?)", forms)) != set("Ymd"):
            raise ValueError("a date needs %Y, %m and %d, as in {date:%Y%m%d}")
        return text

    @field_validator("query")
    @classmethod
    def _quoted_dates(cls, query: str) -> str:
        if re.search(r"[=<>]\s*\{date\}(?=[\s);]|$)", query):
            raise ValueError("write '{date}' in quotes, or SQL takes 2026-03-01 for a subtraction")
        return query

    @model_validator(mode="after")
    def _one_origin_each(self) -> Self:
        if twice := sorted(self.columns.keys() & self.computed.keys()):
            raise ValueError(f"'{twice[0]}' is under both columns and computed; keep one")
        return self

    @property
    def is_encoding_presumed(self) -> bool:
        return bool(self.preset) and self.encoding == load_preset(str(self.preset)).format.get(
            "encoding"
        )

    @property
    def promises_days(self) -> bool:
        return bool(DATE_FIELD.search(self.path or self.query))

    @property
    def is_pattern(self) -> bool:
        """Whether the path stands for any number of files, so that finding none is no fault."""
        return self.promises_days or any(mark in self.path for mark in "*?[")


def _check_names(kind: SourceKind, names: list[str]) -> None:
    """Any other name makes an attribute, so a mistyped `revenue` would go unnoticed."""
    unmapped = [name for name in COLUMNS[kind] if name not in names]
    has_extras = KINDS[kind].grain is Grain.DAILY_TOTAL
    for name in names:
        if name in (*COLUMNS[kind], "event") or (has_extras and is_spend_extra(name)):
            continue
        if not KINDS[kind].has_attributes or get_close_matches(name, unmapped, cutoff=0.85):
            raise ValueError(
                f"{kind}: in columns or computed, {UnknownKeyError(name, COLUMNS[kind])}"
            )


Blocks = Annotated[tuple[Source, ...], one_or_many(Source)]


class Sources(Settings):
    clicks: Blocks = ()
    """Who saw which variant, and when."""
    conversions: Blocks = ()
    """Purchases and other outcomes."""
    identities: Blocks = ()
    """Logins that link an anonymous id to a user id."""
    users: Blocks = ()
    """`user_id` and attributes. With `timestamp`, the row in force at a user's first click."""
    spend: Blocks = ()
    """Daily cost, and optionally revenue, by channel."""
    exchange_rates: Blocks = ()
    """`date`, `currency` and `rate`: ours per unit of it, from that date until its next."""

    @model_validator(mode="after")
    def _blocks_fit(self) -> Self:
        for kind in COLUMNS:
            for block in self.blocks(kind):
                _check_names(kind, [name.lower() for name in block.columns | block.computed])
                if block.preset and kind not in (kinds := load_preset(block.preset).sources):
                    raise ValueError(
                        f"the preset {block.preset} reads {', '.join(kinds)}, not {kind}"
                    )
        return self

    def blocks(self, kind: SourceKind) -> tuple[Source, ...]:
        blocks: tuple[Source, ...] = getattr(self, kind)
        return blocks
