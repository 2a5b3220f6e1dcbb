"""A caller's tables of clicks and conversions, as the SQL models take them."""

from collections.abc import Sequence
from datetime import date

from liftline.api.data import column
from liftline.common.errors import InputError
from liftline.common.sql import Connection, identifier
from liftline.engine.models.units import as_unit
from liftline.metrics.metric import Metric
from liftline.sources.logs.readings import Reader
from liftline.sources.reading import attribute_column
from liftline.sources.refunds import IS_REFUND

EXPERIMENT = "test"

_OPTIONAL_TEXT = ("event", "currency", "conversion_id", "anonymous_id")


def clicks_sql(db: Connection, as_of: date, unit: str | None) -> str:
    variant = f"{column(db, 'clicks', 'variant')}::varchar"
    cells = [f"'{EXPERIMENT}' as experiment", f"{variant} as variant"]
    cells += [f"{as_unit(column(db, 'clicks', unit))} as unit"] if unit else []
    rows = f"{_events(db, 'clicks', as_of, cells)} and {variant} <> ''"
    blank = f"select count(*) from ({rows}) where unit is null"
    if unit and (count := db.execute(blank).fetchall()[0][0]):
        raise InputError(f"{count:,} of the clicks have no {unit}; fill it in, or leave them out")
    return rows


def conversions_sql(db: Connection, as_of: date, metrics: Sequence[Metric], timezone: str) -> str:
    """With refunds negative, and with what the metrics read."""
    given = db.table("conversions").columns
    others = set(given) - {"timestamp", "user_id", "revenue", *_OPTIONAL_TEXT}
    attributes = {attribute_column(name, "conversions"): name for name in sorted(others)}
    texts = {name: name for name in _OPTIONAL_TEXT} | attributes
    cells = [
        f"nullif({identifier(theirs) if theirs in given else 'null'}::varchar, '') "
        f"as {identifier(ours)}"
        for ours, theirs in texts.items()
    ]
    cells.append(f"nullif({'revenue' if 'revenue' in given else 'null'}::double, 'nan') as revenue")
    signed = "if(_is_refund, -abs(revenue), revenue)"
    rows = f"""
        select * replace ({signed} as revenue), {signed} as original_revenue
        from (select *, {IS_REFUND} as _is_refund from ({_events(db, "conversions", as_of, cells)}))
    """
    readings = list(dict.fromkeys(reading for metric in metrics for reading in metric.readings))
    currency = _sole_currency(db, rows) if "currency" in given else None
    reader = Reader(readings, ["timestamp", *attributes], timezone, currency)
    for fault in reader.unknown_columns(readings):
        raise InputError(fault)
    return reader.added_to(rows)


def _events(db: Connection, table: str, as_of: date, cells: Sequence[str]) -> str:
    """The connection's time zone defines a day."""
    user, time = column(db, table, "user_id"), column(db, table, "timestamp")
    blank = f"select count(*) from {table} where {user} is null or {time} is null"
    if count := db.execute(blank).fetchall()[0][0]:
        raise InputError(f"{count:,} of the {table} have no user_id or no timestamp")
    return f"""
        select user_id::varchar as user_id, timestamp::timestamptz as timestamp,
            timestamp::timestamptz::date as day, len(timestamp::varchar) = 10 as _date_only,
            {", ".join(cells)}
        from {table} where timestamp::timestamptz::date <= '{as_of}'
    """


def _sole_currency(db: Connection, rows: str) -> str | None:
    """There are no exchange rates here, so revenue must be in one."""
    found = db.execute(
        f"select upper(currency), bool_or(revenue <> 0) from ({rows}) "
        "where currency is not null group by 1 order by 1"
    ).fetchall()
    earned = [code for code, has_revenue in found if has_revenue]
    if len(earned) > 1:
        raise InputError(
            f"the conversions' revenue is in {', '.join(earned[:5])}; convert it "
            "to one currency and drop the column `currency`, or drop `revenue`"
        )
    return next(iter(earned or [code for code, _ in found]), None)
