"""The kinds of source. Each declares its traits here, and reading and cleaning ask only those."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from liftline.common.tables import Table, day, instant, number, text

SourceKind = Literal["clicks", "conversions", "identities", "users", "spend", "exchange_rates"]


class Grain(Enum):
    """What a row stands for, which decides how it is read and what repeats it."""

    EVENT = auto()
    """Something that a user did, at an instant."""
    DAILY_TOTAL = auto()
    """A channel's amounts on a date. They add up, and a later export replaces them."""
    STANDING_VALUE = auto()
    """Positive numbers that hold from a date, even one before `start`, until their key's next."""
    PROFILE = auto()
    """A user's attributes, which hold from an instant, or always, until the user's next."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    table: Table
    """The cleaned log, whose first column is its time. Attributes come after these columns."""
    grain: Grain
    required: tuple[str, ...]
    """The columns that every file must give."""
    same_row: str
    """The columns that stay the same when a row is exported again with corrections."""
    id_column: str | None = None
    repeats_within: tuple[str, ...] = ()
    """Rows with one id repeat each other only if they are also equal in these."""
    amounts: tuple[str, ...] = ()
    """The columns that are numbers."""
    money: str | None = None
    """The amount whose name or sign may give the row's currency. None if nothing is converted."""
    has_attributes: bool = False
    holds_orders: bool = False
    """Whether rows with one id may be items and refunds, and late rows can favour a variant."""
    hidden: Mapping[str, str] = field(default_factory=dict)
    """The types of the columns that are stored, but are not in the cleaned log."""
    summary: str | None = None
    """A query over `log`, whose rows are the lines that `liftline check` prints."""

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that a file may give."""
        names = [*self.table.columns, *self.hidden]
        return tuple(name for name in names if name not in _DERIVED and not name.startswith("_"))

    @property
    def row_id(self) -> str:
        """SQL for a row's id, if it has one."""
        return self.id_column or "null::varchar"

    @property
    def repeat_key(self) -> str:
        return ", ".join([self.row_id, *self.repeats_within])

    @property
    def names_experiments(self) -> bool:
        return "experiment" in self.table.columns

    @property
    def extra_type(self) -> str:
        """Of the further columns that a file has: attributes, or more amounts."""
        return "DOUBLE" if self.grain is Grain.DAILY_TOTAL else "VARCHAR"


_DERIVED = ("day", "original_revenue")
_BOOKKEEPING = {"_file": "BIGINT", "_line": "BIGINT", "_date_only": "BOOLEAN", "day": "DATE"}

EXPORTS_OWN = {"_converted": "DOUBLE", "_converted_to": "VARCHAR"}
"""The revenue as the export has converted it, and to which currency."""

NO_USER = ""
"""The stored user id of a refund that names only its order."""

_EVENT = {
    "timestamp": instant("When it happened. A bare date is that day's first instant."),
    "day": day("The day in the project's time zone."),
    "user_id": text("The user's id or, before login, the anonymous id."),
    "anonymous_id": text("The anonymous id, where the row has both."),
}

KINDS: Mapping[SourceKind, Kind] = {
    "clicks": Kind(
        table=Table(
            "clicks",
            "One row a click, cleaned and de-duplicated, with its attributes as text.",
            _EVENT
            | {
                "click_id": text("The event's id, if any."),
                "experiment": text("The experiment or campaign."),
                "variant": text("What the user saw."),
            },
        ),
        grain=Grain.EVENT,
        required=("timestamp", "user_id"),
        same_row="timestamp, user_id, experiment",
        id_column="click_id",
        # One page view may enrol in several experiments, and a link may be passed on with its id.
        repeats_within=("user_id", "experiment", "variant"),
        has_attributes=True,
        summary="""select format('{}: {:,}', concat_ws(' / ', experiment, variant), count(*))
            from log group by experiment, variant order by experiment, variant""",
    ),
    "conversions": Kind(
        table=Table(
            "conversions",
            "One row a conversion, cleaned and de-duplicated, with its attributes as text.",
            _EVENT
            | {
                "conversion_id": text("The event's id, if any."),
                "event": text("The kind of conversion."),
                "revenue": number("Its value in the project's currency; negative for a refund."),
                "currency": text("The currency that it was logged in, if the log says."),
                "original_revenue": number("Its value in that currency."),
            },
        ),
        grain=Grain.EVENT,
        required=("timestamp", "user_id"),
        same_row="timestamp, user_id, event",
        id_column="conversion_id",
        amounts=("revenue",),
        money="revenue",
        has_attributes=True,
        holds_orders=True,
        hidden=EXPORTS_OWN,
        summary="""select concat_ws(', ', format('{}: {:,}', coalesce(event, 'events'), count(*)),
            if(count(_unconverted) = 0, format('revenue {:,.2f}', sum(revenue)), 'revenue unknown'))
            from log group by event order by event""",
    ),
    "identities": Kind(
        table=Table("identities", "One row a login.", _EVENT),
        grain=Grain.EVENT,
        required=("timestamp", "user_id", "anonymous_id"),
        same_row="timestamp, user_id",
    ),
    "users": Kind(
        table=Table(
            "user_attributes",
            "One row a user and a time from which their attributes, as text, held.",
            {
                "timestamp": instant("From when the row holds; NULL if it always has."),
                "day": day("That day in the project's time zone, or `start` if that is later."),
                "user_id": text("The user's id."),
            },
        ),
        grain=Grain.PROFILE,
        required=("user_id",),
        same_row="timestamp, user_id",
        has_attributes=True,
        summary="select format('{:,} users', count(distinct user_id)) from log",
    ),
    "spend": Kind(
        table=Table(
            "spend",
            "One row a date and channel, from the last export that holds them.",
            {
                "date": day("The day of the spend."),
                "channel": text("The channel or campaign."),
                "cost": number("What was spent, in the project's currency; NULL without a rate."),
                "revenue": number("The revenue attributed to it, if the files say."),
            },
        ),
        grain=Grain.DAILY_TOTAL,
        required=("date", "channel", "cost"),
        same_row="day, channel",
        amounts=("cost", "revenue"),
        money="cost",
        # The columns, such as the ad group, that split a channel's day, and their values.
        hidden={"currency": "VARCHAR", "_split_by": "VARCHAR", "_detail": "VARCHAR"}
        | {"_revenue_is_blank": "BOOLEAN"}
        | EXPORTS_OWN,
        summary="""select concat_ws(', ',
            if(count(cost) = count(*), format('{}: cost {:,.2f}', channel, sum(cost)), channel),
            format('revenue {:,.2f}', sum(revenue))) from log group by channel order by channel""",
    ),
    "exchange_rates": Kind(
        table=Table(
            "exchange_rates",
            "One row a currency and a date from which its rate holds.",
            {
                "date": day("The first day of the rate. It holds until the currency's next date."),
                "currency": text("The other currency."),
                "rate": number("The project's currency per unit of it."),
            },
        ),
        grain=Grain.STANDING_VALUE,
        required=("date", "currency", "rate"),
        same_row="day, currency",
        id_column="currency",
        repeats_within=("day",),
        amounts=("rate",),
    ),
}

LOGS: Mapping[SourceKind, Table] = {name: kind.table for name, kind in KINDS.items()}

LOG_NAMES = tuple(table.name for table in LOGS.values())

COLUMNS: Mapping[SourceKind, tuple[str, ...]] = {name: kind.columns for name, kind in KINDS.items()}

EVENT_KINDS = tuple(name for name, kind in KINDS.items() if kind.grain is Grain.EVENT)
"""The logs of what users did."""
PERSONAL_KINDS = tuple(name for name, kind in KINDS.items() if "user_id" in kind.table.columns)
"""The logs whose rows have a user."""


def stored_types(kind: SourceKind) -> dict[str, str]:
    """Our columns in a stored log. One may lack those that its file could not fill."""
    given = {name: sql for name, sql in LOGS[kind].types.items() if name != "original_revenue"}
    return given | _BOOKKEEPING | dict(KINDS[kind].hidden)
