"""Amounts of one order can be added, or taken from each other, only in one currency."""

from liftline.common.sql import literal
from liftline.sources.logs.money import Money
from liftline.sources.refunds import IS_CANCELLATION


def in_one_currency(rows: str, money: Money) -> str:
    """Restates the rows of each order that `is_mixed` in its first currency.

    Their worth in ours goes with them, as an export's own would. If one of them has no rate, all
    take its currency, so that the order is NULL with that reason.
    """
    if not money.converts:
        return f"select *, false as is_mixed from ({rows})"
    ours = literal(money.currency)
    worth = money.converted("select *, revenue as logged from compared where is_mixed", ["revenue"])
    return f"""
    with filled as (
        select * replace (if(
            currency is null and (is_refund or _reversal is not null),
            first(currency) over by_time,
            currency
        ) as currency), first(currency) over by_time as first_currency,
            first((_file, _line)) over by_time = (_file, _line) as is_first_amount
        from ({rows})
        window by_time as (
            partition by order_key
            order by is_refund, coalesce(revenue, 0) = 0, timestamp, path, _line
        )
    ),
    -- A refund that states its amount needs no sum, and is converted as it was logged.
    compared as materialized (
        select *, if(revenue <> 0, coalesce({money.code}, {ours}), null) as code,
            coalesce(min(code) over whole < max(code) over whole, false) and (
                min(code) filter (not is_refund) over whole
                    < max(code) filter (not is_refund) over whole
                or bool_or(revenue is null or _reversal is not null or {IS_CANCELLATION}) over whole
            ) is true as is_mixed
        from filled window whole as (partition by order_key)
    ),
    valued as (
        select *, min(currency) filter (_unconverted is not null) over whole as unrated,
            max(revenue / logged) filter (is_first_amount) over whole as first_rate
        from ({worth}) window whole as (partition by order_key)
    )
    select * exclude (code, first_currency, is_first_amount) from (
        from compared where not is_mixed
        union all by name
        select * exclude (logged, unrated, first_rate, _unconverted) replace (
            if(unrated is null, round(revenue / first_rate, 9), logged) as revenue,
            coalesce(unrated, first_currency, {ours}) as currency,
            if(unrated is null, revenue, null) as _converted,
            if(unrated is null, {ours}, '') as _converted_to
        )
        from valued
    )"""
