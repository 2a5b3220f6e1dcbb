"""A caller's tables of clicks and conversions, as the SQL models take them."""

from collections.abc import Sequence
from datetime import date

from liftline.api.data import column
from liftline.common.errors import InputError
from liftline.common.sql import Connection, identifier, literal
from liftline.common.wording import listed
from liftline.engine.models.units import as_unit
from liftline.metrics.metric import Metric
from liftline.sources.logs.readings import Reader
from liftline.sources.reading import attribute_column
from liftline.sources.reading.midnights import at_midnight, dates_zone
from liftline.sources.reading.rows import key
from liftline.sources.refunds import IS_REFUND

EXPERIMENT = "test"

_OPTIONAL_TEXT = ("event", "currency", "conversion_id", "anonymous_id")
_NAMES_AN_EXPERIMENT = ("experiment", "experiment_id", "experiment_key", "experiment_name")


def clicks_sql(db: Connection, as_of: date, unit: str | None, timezone: str) -> str:
    variant = f"{column(db, 'clicks', 'variant')}::varchar"
    _refuse_several_experiments(db)
    cells = [f"'{EXPERIMENT}' as experiment", f"{variant} as variant"]
    cells += [f"{as_unit(column(db, 'clicks', unit))} as unit"] if unit else []
    rows = f"{_events(db, 'clicks', as_of, cells, timezone)} and {variant} <> ''"
    blank = f"select count(*) from ({rows}) where unit is null"
    if unit and (count := db.execute(blank).fetchall()[0][0]):
        raise InputError(f"{count:,} of the clicks have no {unit}; fill it in, or leave them out")
    return rows


def conversion_columns(db: Connection) -> dict[str, str]:
    """Quoted, by their names without case or spacing, as a file's are read."""
    return {key(name): identifier(name) for name in db.table("conversions").columns}


def conversions_sql(db: Connection, as_of: date, metrics: Sequence[Metric], timezone: str) -> str:
    """With refunds negative, and with what the metrics read."""
    given = conversion_columns(db)
    others = given.keys() - {"timestamp", "user_id", "revenue", *_OPTIONAL_TEXT}
    attributes = {attribute_column(name, "conversions"): given[name] for name in sorted(others)}
    texts = {name: given.get(name, "null") for name in _OPTIONAL_TEXT} | attributes
    cells = [
        f"nullif(trim({theirs}::varchar), '') as {identifier(ours)}"
        for ours, theirs in texts.items()
    ]
    cells.append(f"nullif({given.get('revenue', 'null')}::double, 'nan') as revenue")
    events = _events(db, "conversions", as_of, cells, timezone)
    signed = "if(_is_refund, -abs(revenue), revenue)"
    rows = f"""
        select * replace ({signed} as revenue), {signed} as original_revenue
        from (select *, {IS_REFUND} as _is_refund from ({events}))
    """
    readings = list(dict.fromkeys(reading for metric in metrics for reading in metric.readings))
    currency = _sole_currency(db, rows) if "currency" in given else None
    reader = Reader(readings, ["timestamp", *attributes], timezone, currency)
    for fault in reader.unknown_columns(readings):
        raise InputError(fault)
    return reader.added_to(rows)


def ids_never_match(db: Connection, clicks: str, conversions: str) -> bool:
    """Of the two queries: there are conversions, and none is of a user who clicked."""
    matched = f"select bool_or(user_id in (select user_id from ({clicks}))) from ({conversions})"
    return db.execute(matched).fetchall()[0][0] is False


def last_logged_day(db: Connection) -> date | None:
    """Of either table, even if that is after `as_of`."""
    times = "select timestamp::timestamptz as time from {}".format
    query = f"select max(time)::date from ({times('clicks')} union all {times('conversions')})"
    last: date | None = db.execute(query).fetchall()[0][0]
    return last


def _refuse_several_experiments(db: Connection) -> None:
    """Pooled, one test's `A` would be taken for another's."""
    for name in db.table("clicks").columns:
        if key(name) in _NAMES_AN_EXPERIMENT:
            values = f"select distinct nullif(trim({identifier(name)}::varchar), '') from clicks"
            found = sorted(f"'{value}'" for (value,) in db.execute(values).fetchall() if value)
            if len(found) > 1:
                raise InputError(
                    f"the clicks are of several experiments: {listed(found)}. Pass the rows of "
                    f"one, or drop the column `{name}` if they are one test"
                )


def _events(db: Connection, table: str, as_of: date, cells: Sequence[str], timezone: str) -> str:
    """The connection's time zone defines a day."""
    user, time = column(db, table, "user_id"), column(db, table, "timestamp")
    blank = f"select count(*) from {table} where {user} is null or {time} is null"
    if count := db.execute(blank).fetchall()[0][0]:
        raise InputError(f"{count:,} of the {table} have no user_id or no timestamp")
    is_number = f"select can_cast_implicitly({time}, 0::double) from {table} limit 1"
    if db.execute(is_number).fetchone() == (True,):
        raise InputError(
            f"the {table}' timestamps are numbers; make them times, as "
            "`pandas.to_datetime(column, unit='s', utc=True)` does for epoch seconds"
        )
    user_id = "user_id::varchar"
    if db.table(table).select(user).types[0] in ("DOUBLE", "FLOAT"):
        # pandas turns whole numbers into these once their column has had a blank.
        user_id = f"regexp_replace({user_id}, '[.]0$', '')"
    rows = f"""
        select {user_id} as user_id, timestamp::timestamptz as timestamp,
            len(timestamp::varchar) = 10 as _date_only, {", ".join(cells)}
        from {table}
    """
    if zone := dates_zone(db, rows, timezone, timezone):
        is_date = f"not _date_only and {at_midnight(zone)}"
        named_day = f"timezone({literal(zone)}, timestamp)::date::timestamptz"
        rows = f"""
            select * replace (
                if({is_date}, {named_day}, timestamp) as timestamp,
                _date_only or {is_date} as _date_only
            ) from ({rows})
        """
    return f"select *, timestamp::date as day from ({rows}) where timestamp::date <= '{as_of}'"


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
