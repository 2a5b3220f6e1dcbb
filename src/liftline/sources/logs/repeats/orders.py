"""Conversions that share an id: an order's items, its repeats and its refunds."""

from typing import NamedTuple

from liftline.common.sql import Connection
from liftline.sources.logs.money import Money
from liftline.sources.logs.repeats import buyers, taken_back
from liftline.sources.logs.repeats.bursts import gathered
from liftline.sources.logs.repeats.mixed_currencies import in_one_currency
from liftline.sources.refunds import CANCELLED, IS_CANCELLATION, PARTLY_REFUNDED, REFUNDED
from liftline.sources.schema import EXPORTS_OWN

_ITEMISED_SHARE = 0.25
"""If so many of a block's orders with several rows have unequal amounts, its rows are items."""
_RETRIED_WITHIN = "interval 1 hour"
_PLACE = "(timestamp, coalesce(event, ''))"
_ALIKE = """partition by order_key,
    if(
        is_refund, (is_reversal, is_cancellation, coalesce(event, '') ilike '%chargeback%'), null
    ),
    if(is_refund, null, event), if(is_refund, (abs(current_total), current_content), null)"""
"""One refund may be sent under several names, such as `refund.created` and `charge.refunded`."""


class Habits(NamedTuple):
    """What a log's judged rows show of how it is written, which decides its open cases."""

    itemised: tuple[int, ...] = ()
    """The blocks whose rows are items."""
    twins_join: str = buyers.AT_ONCE
    net: tuple[int, ...] = ()
    """The blocks whose totals are already net of the refunds that have rows."""


def habits(db: Connection, judged: str) -> Habits:
    blocks = db.execute(
        f"""select block from {judged} group by block
        having avg(is_uneven::integer) >= {_ITEMISED_SHARE} order by block"""
    ).fetchall()
    [(twins_join,)] = db.execute(buyers.when_twins_join(judged)).fetchall()
    net = db.execute(taken_back.net_blocks(judged)).fetchall()
    return Habits(tuple(b for (b,) in blocks), twins_join, tuple(b for (b,) in net))


def orders_with_alike_items(judged: str) -> str:
    """SQL that counts the orders with alike rows, in blocks whose items have only their prices."""
    return f"""select coalesce(sum(alike), 0) from (
        select count(*) filter (has_copies) as alike, count(*) filter (is_unlabelled) as unlabelled
        from {judged} group by block
        having avg(is_unlabelled::integer) > 0.5
            and unlabelled >= {_ITEMISED_SHARE} * (alike + unlabelled)
    )"""


def same_order(known: Habits, money: Money) -> str:
    rows = f"""select *, block in {list(known.itemised)}::integer[] as is_itemised
        from ({in_one_currency(buyers.with_buyers(known.twins_join), money)})"""
    return taken_back.with_amendments(_with_fates(gathered(_with_reversals(rows))), known.net)


def _with_reversals(rows: str) -> str:
    """A row that is sent again as refunded or cancelled is a refund, of an event of its own.

    A cancellation that is logged as an event keeps its name.
    """
    is_live = f"not is_refund and coalesce(_reversal, '') not in ('{REFUNDED}', '{CANCELLED}')"
    return f"""
    with compared as (
        select *, bool_or(is_refund) over (partition by order_key) as has_refunds,
            {IS_CANCELLATION} as is_cancellation,
            not is_refund and _reversal is not null and coalesce(
                timestamp > min(timestamp) filter ({is_live}) over item
                    or timestamp = min(timestamp) filter ({is_live}) over same_amount,
                false
            ) as is_resent,
            is_cancellation or (is_resent and _reversal <> '{PARTLY_REFUNDED}') as is_reversal
        from ({rows})
        window item as (partition by order_key, event, _item),
            same_amount as (partition by order_key, event, _item, revenue)
    ),
    by_item as (
        select *, is_reversal and _item is not null and row_number() over (
            partition by order_key, _item, is_reversal order by timestamp, path, _line
        ) = 1 as is_items_first
        from compared
    )
    select * replace (
            is_refund or is_reversal as is_refund, if(is_reversal and is_resent, '', event) as event
        ),
        if(is_reversal and is_resent and event is not null, 'refund', null) as new_event,
        sum(revenue) filter (is_items_first) over (partition by order_key order by timestamp)
            as items_reversed,
        _reversal = '{PARTLY_REFUNDED}' and not has_refunds
            and bool_or(_reversal is null) over (partition by order_key) as lacks_refund
    from by_item
    """


def _total(amount: str) -> str:
    """Decimals add up to the same in any order."""
    is_paid = "is_item and not (is_partly_undone and _reversal is not null)"
    items = f"sum(try_cast({amount} as decimal(28, 9))) filter ({is_paid}) over lines"
    return f"if(adds_up, {items}, first({amount}) over lines)"


def _with_fates(rows: str) -> str:
    return f"""
    -- A sending is what one export says of an order's event at one time.
    with sent as (
        select *, dense_rank() over (order by order_key, event, is_refund, timestamp, export)
            as sending
        from ({rows})
    ),
    copied as (
        select *, _status = first(_status) over item as is_latest,
            row_number() over (copies order by logged_at, path, _line) as copy,
            count(*) over copies as copies
        from sent
        window item as (partition by sending, _content order by path desc, _line desc),
            copies as (partition by sending, _content, _status, revenue)
    ),
    -- Within one, an item counts once, and under its last status. But where items have only
    -- their prices, two may be alike. A retry would have repeated them all.
    versions as (
        select *, is_latest and (copy = 1 or amounts = 'per_row' or coalesce(
            amounts = '' and min(copies) over lines = 1
                and min(_content) over lines = max(_content) over lines
                and min(revenue) over lines < max(revenue) over lines,
            false
        )) as is_item
        from copied window lines as (partition by sending)
    ),
    shapes as (
        select sending, bool_or(is_itemised) as is_itemised, min(amounts) as amounts,
            min(_content) as first_content, min(_status) as first_status,
            min(_content) = max(_content) as is_unlabelled,
            min(amounts) = '' and min(copies) > 1 and count(revenue) > 0 as has_copies,
            count(*) filter (_reversal in ('{REFUNDED}', '{CANCELLED}')) > 0
                and bool_or(_reversal is null) and not bool_or(has_refunds) as is_partly_undone,
            count(revenue) > 1 as has_items, min(revenue) < max(revenue) as is_uneven
        from versions where is_item group by sending
    ),
    readings as (
        select * exclude (is_itemised, amounts),
            amounts in ('per_item', 'per_row') or (amounts = '' and (is_uneven or is_itemised))
                as adds_up,
            amounts = '' and has_items and not adds_up as is_doubtful
        from shapes
    ),
    totals as (
        select *, row_number() over lines = 1 as is_head,
            {_total("revenue")} as total, {_total("_converted")} as converted_total
        from versions join readings using (sending)
        window lines as (
            partition by sending order by is_item desc, revenue is null, _reversal is not null,
                logged_at, path desc, _line desc
            rows between unbounded preceding and unbounded following
        )
    ),
    -- A later export corrects an earlier one. After that the first sending stands, except that
    -- refunds that differ in amount or content are different refunds.
    corrected as (
        select *, export = max(export) over moment as is_current,
            arg_max(total, export) over moment as current_total,
            max(total) over moment as highest_total,
            arg_max(first_content, export) over moment as current_content,
            arg_max(first_status, export) over moment as current_status
        from totals window moment as (partition by order_key, event, is_refund, timestamp)
    ),
    -- So are equal ones that are too far apart for a retry, while the order can cover them.
    spaced as (
        select *, timestamp - lag(timestamp) over alike > {_RETRIED_WITHIN}
                and current_status = first(current_status) over alike as is_further,
            max(current_total) filter (not is_refund) over (partition by order_key)
                / nullif(abs(current_total), 0) as times_covered
        from corrected window alike as ({_ALIKE} order by timestamp)
    ),
    occasions as (
        select *, if(is_refund and times_covered >= 1, least(
            count(*) filter (is_further) over ({_ALIKE} order by timestamp),
            floor(times_covered + 1e-9) - 1
        ), 0) as occasion
        from spaced
    ),
    ranked as (
        select *, is_current and {_PLACE} = min({_PLACE}) over resent as stands,
            arg_min(current_total, timestamp) over resent as first_total,
            -- An order may be sent before its amount is known.
            arg_min({{total: total, converted: converted_total, currency: currency}}, timestamp)
                filter (is_current and is_head and total <> 0 and not is_refund) over resent
                as stated
        from occasions window resent as ({_ALIKE}, occasion)
    ),
    filled as (
        select *, stands and coalesce(total, 0) = 0 and stated is not null as is_filled,
            coalesce(stated.total, first_total) as standing_total
        from ranked
    )
    select * replace (
            if(is_filled, stated.total, total) as total,
            if(is_filled, stated.converted, converted_total) as converted_total,
            if(is_filled, stated.currency, currency) as currency
        ), case
        when stands and is_head then 'kept'
        when stands and is_item and (adds_up or revenue is null or is_doubtful) then 'item'
        when stands and not adds_up and revenue <> total then 'overruled'
        when stands and not is_item and not bool_or(is_item) over twins then 'overruled'
        when total is not null and total is distinct from standing_total then 'overruled'
        else 'repeat'
    end as fate
    from filled window twins as (partition by sending, _content, revenue)
    """


def amended(rows: str, judged: str) -> str:
    """An order's row gets the sum of its items, and a refund what it lacks of its order.

    `_is_void` marks the rows that their status makes worth nothing.
    """
    names = ("user_id", "event", "revenue", "currency", *EXPORTS_OWN)
    values = ", ".join(f"coalesce(_amendment.{name}, {name}) as {name}" for name in names)
    device = "if(_amendment.user_id is null, anonymous_id, _amendment.anonymous_id)"
    return f"""
        select * exclude (_amendment) replace ({values}, {device} as anonymous_id)
        from ({rows}) left join (
            select _file, _line, amendment as _amendment, is_void as _is_void from {judged}
            where amendment is not null or is_void
        ) using (_file, _line)"""
