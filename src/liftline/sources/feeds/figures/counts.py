"""SQL for what one source's rows show by themselves."""

from collections.abc import Iterator, Mapping, Sequence

from liftline.common.sql import identifier, literal
from liftline.sources.schema import LOGS

_MOST_NAMES = 200
"""Experiments and events are counted by name up to this many a day, the commonest first."""
_FEWEST_WITH_A_VALUE, _COMMON = 5, 0.03
"""An attribute's value is counted if this many rows have it, and this share of them."""
_NEVER_JUDGED = ("day", "timestamp", "user_id", "original_revenue")


def hours_and_columns(rows: str, columns: Sequence[str], timezone: str) -> str:
    filled = {
        name: f"{identifier(name)} <> ''"
        for name in columns
        if not name.startswith("_") and name not in _NEVER_JUDGED
    }
    if "_unconverted" in columns:
        # An amount that lacks only its exchange rate is still in the feed.
        filled["revenue"] = "revenue <> 0 or _unconverted is not null"
    counts = ", ".join(f"count_if({condition})" for condition in filled.values())
    totals = {name: f"sum(counts[{place}])::bigint" for place, name in enumerate(filled, 1)}
    # Every zone is whole quarters of an hour from UTC, and to convert each row is slow.
    return f"""
        with quarters as (
            select day, {_hour("min(timestamp)", timezone)} as hour, count(*) as found,
                [{counts}] as counts
            from ({rows}) group by day, epoch_us(timestamp) // 900_000_000
        ),
        days as (
            select day, sum(found) as rows, list((hour, found)) as by_hour,
                {_map_without_zeros(totals)} as filled
            from quarters group by day
        )
        select day, rows, rows as users, filled,
            [coalesce(list_sum([q[2] for q in by_hour if q[1] = h]), 0) for h in range(24)] as hours
        from days
    """


def experiments(clicks: str, timezone: str) -> str:
    last_hour = _hour("max(timestamp)", timezone)
    return by_name("experiments", clicks, "experiment", f"[count(*), {last_hour}]")


def declared(shown: str) -> str:
    in_period = f"from ({shown}) where in_period"
    return by_name("declared", in_period, "experiment", "[count(variant), count(*)]")


def conversions(rows: str, columns: Sequence[str]) -> Iterator[str]:
    yield by_name("events", rows, "event")
    valued = f"select day, coalesce(event, '') as event, revenue from ({rows}) where revenue <> 0"
    sizes = "quantile_disc(ln(abs(revenue)), [0.1, 0.5, 0.9])"
    yield by_name("amounts", valued, "event", f"[count(*), count_if(revenue > 0)] || {sizes}")
    yield _sameness(rows)
    ours = LOGS["conversions"].columns
    if attributes := [name for name in columns if name not in ours and not name.startswith("_")]:
        yield _common_values(rows, attributes)


def spend(rows: str, columns: Sequence[str]) -> str:
    totals = {
        name: f"fsum({identifier(name)} order by channel)"
        for name in columns
        if name == "cost" or name.startswith("revenue")
    }
    return f"""
        select date, count(*) as rows, count(*) as users, {_map_without_zeros(totals)} as totals
        from ({rows}) group by date
    """


def by_name(figure: str, rows: str, column: str, value: str = "count(*)") -> str:
    """A map a day, from each of the column's commonest names to an aggregate."""
    return f"""
        select day, map(list(name order by name), list(value order by name)) as {identifier(figure)}
        from (
            select day, {column} as name, {value} as value
            from ({rows}) where {column} is not null group by day, {column}
            qualify row_number() over (partition by day order by count(*) desc, {column})
                <= {_MOST_NAMES}
        )
        group by day
    """


def _sameness(conversions: str) -> str:
    return f"""
        with valued as materialized (
            select day, user_id, event, revenue from ({conversions}) where revenue <> 0
        ),
        by_amount as (select day, count(*) as rows from valued group by day, revenue),
        alike as (select day, user_id, event, revenue, count(*) as rows from valued group by all),
        by_user as (select day, max(rows) as most from alike group by day, user_id),
        amounts as (
            select day, [sum(rows) - max(rows), sum(rows)] as varied_amounts
            from by_amount group by day
        ),
        users as (
            select day, [count_if(most = 1), count(*)] as unrepeated from by_user group by day
        )
        from amounts join users using (day)
    """


def _common_values(conversions: str, attributes: Sequence[str]) -> str:
    labels = ", ".join(f"{literal(f'`{name}` ')} || {identifier(name)}" for name in attributes)
    common = f"""
        with rows as materialized (select day, [{labels}] as labels from ({conversions}))
        select day, label, count(*) as found
        from (select day, unnest(labels) as label from rows)
        join (select day, count(*) as total from rows group by day) using (day)
        group by day, label, total
        having found >= greatest({_FEWEST_WITH_A_VALUE}, {_COMMON} * total)
    """
    return by_name("values", common, "label", "any_value(found)")


def _hour(moment: str, timezone: str) -> str:
    return f"hour(timezone({literal(timezone)}, {moment}))"


def _map_without_zeros(values: Mapping[str, str]) -> str:
    entries = ", ".join(f"({literal(name)}, {value})" for name, value in values.items())
    return f"map_from_entries([entry for entry in [{entries}] if entry[2] <> 0])"
