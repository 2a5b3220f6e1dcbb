"""Money that is paid back comes off once, whether a row, a status or a lower total tells of it."""

from liftline.sources.refunds import CANCELLED, FAILED, IS_REFUND, REFUNDED

_FEWEST_EMPTIED, _TIMES_AS_MANY = 3, 3
_FAR_MORE = 1.5
"""A refund may exceed its order by tax and shipping, but not by this factor."""
_IS_PAID_BACK = "fate = 'kept' and is_refund and not is_reversal"


def net_blocks(judged: str) -> str:
    """SQL for the blocks in which an order that is refunded in full says zero, not its price."""
    return f"""
        select block from {judged} group by block
        having count(*) filter (share_left = 0) >= greatest(
            {_FEWEST_EMPTIED}, {_TIMES_AS_MANY} * count(*) filter (abs(share_left - 1) < 1e-6)
        ) order by block"""


def with_amendments(rows: str, net: tuple[int, ...]) -> str:
    """The fates of orders' rows, and what those that count have in place of their own values.

    A refund that gives no amount is of what is left of the order, and in its currency. A reversal
    says how much has been taken back in all, so it adds only what no other row has.
    """
    return f"""
    with judged as materialized ({rows}),
    purchases as ({_purchases(net)}),
    priced as (
        select judged.*, purchases.* exclude (order_key, timestamp, head),
            coalesce(head = (_file, _line), false) as is_order,
            sum(coalesce(abs(total), price)) filter ({_IS_PAID_BACK}) over before as paid_back,
            sum(coalesce(abs(total), price)) filter ({_IS_PAID_BACK}) over whole as ever_paid_back,
            if(
                is_reversal and fate = 'kept' and not (is_cancellation and price is null),
                least(greatest(coalesce(abs(nullif(total, 0)), price), items_reversed), price),
                null
            ) - coalesce(ever_paid_back, 0) as reversed
        from judged left join purchases
            on judged.order_key = purchases.order_key and judged.timestamp >= purchases.timestamp
        window whole as (partition by judged.order_key),
            before as (whole order by judged.timestamp, total is null, path, _line
                rows between unbounded preceding and 1 preceding)
    ),
    refunded as (
        select *, case
            when is_reversal then least(greatest(max(reversed) over earlier, 0) - reversed, 0)
            when is_refund then coalesce(total, price - least(price, coalesce(paid_back, 0)))
            else if(is_order, price, total)
        end as amount,
        case
            when is_reversal and not is_cancellation and fate = 'kept' and amount > -1e-9
                then 'repeat'
            when fate = 'overruled' and netted > 0 and abs(total - price) < 0.005 then 'repeat'
            else fate
        end as final_fate,
        is_order and netted > 0 as is_restored,
        is_refund and price is not null as is_priced
        from priced window earlier as (
            partition by order_key order by timestamp, not is_cancellation
            range unbounded preceding exclude group
        )
    )
    select _file, _line, final_fate as fate, is_contested, pair, is_reversal, is_restored,
        is_mixed,
        case when is_partly_undone and _reversal is not null then 0 when is_mixed then revenue end
            as item_price,
        case
            when is_doubtful and fate = 'kept' then 'totals'
            when may_be_item then 'seconds'
            when lacks_refund then 'partly'
        end as doubt,
        if(is_order, share_left, null) as share_left,
        is_order and given_back > {_FAR_MORE} * price as is_overdrawn,
        has_copies and fate = 'kept' as has_copies,
        if(is_head and has_items, is_uneven, null) as is_uneven,
        if(is_head and is_uneven, is_unlabelled, null) as is_unlabelled,
        case when final_fate = 'kept' and (
            has_items or is_filled or is_partly_undone or is_priced or is_restored
            or is_cancellation or is_mixed or buyers_id is not null
        ) then {{
            user_id: buyers_id,
            anonymous_id: device,
            event: new_event,
            revenue: amount,
            currency: coalesce(currency, if(is_refund, paid_in, null)),
            _converted: coalesce(
                if(is_reversal, null, converted_total),
                if(is_refund, converted_price * amount / nullif(price, 0), null)
            ),
            _converted_to: coalesce(_converted_to, if(is_refund, target, null))
        }} end as amendment
    from refunded
    """


def _purchases(net: tuple[int, ...]) -> str:
    """Each order's row and price. `netted` is what the export had already taken off that price."""
    return f"""
    with heads as (
        select order_key, unnest(arg_max(
            {{
                head: (_file, _line), stated: total, highest: highest_total, block: block,
                is_marked: _reversal is not null, paid_in: currency,
                converted_price: converted_total, target: _converted_to
            }},
            (total, timestamp, event)
        )), min(timestamp) as timestamp
        from judged where fate = 'kept' and not is_refund and total is not null group by order_key
    ),
    refunds as (
        select order_key, max(so_far) as given_back, list(so_far) as steps
        from (
            select order_key, sum(abs(total)) over (
                partition by order_key order by judged.timestamp, path, _line
            ) as so_far
            from judged join heads using (order_key)
            where {_IS_PAID_BACK} and total <> 0 and converted_price is null
                and coalesce(currency = paid_in, true)
        )
        group by order_key
    )
    select order_key, timestamp, head, paid_in, converted_price, target, given_back,
        stated / given_back as share_left,
        coalesce(case
            when list_min([abs(highest - stated - step) for step in steps]) < 0.005
                then highest - stated
            when is_marked and given_back > {_FAR_MORE} * stated then given_back
            when block in {list(net)}::integer[] then given_back
        end, 0) as netted,
        if(netted > 0, round(stated + netted, 9), stated) as price
    from heads left join refunds using (order_key)
    """


def with_voids(judged: str) -> str:
    """An order whose status says refunded or cancelled is worth nothing, unless a refund says so.

    A refund that has an id of its own, or none, is taken to be for such an order of its user's.
    A refund that failed is worth nothing too, as is an event that tells of a failed payment.
    """
    return f"""
    with rated as materialized (select *, {IS_REFUND} as is_refund from ({judged})),
    marked as (from rated where is_withdrawn is null),
    loose as (
        select user_id from marked as refund where is_refund and not exists (
            from marked where not is_refund and conversion_id = refund.conversion_id
        )
    )
    select * exclude (is_refund), coalesce(
        fate = 'kept' and (is_withdrawn or (not is_refund and case
            when _reversal in ('{REFUNDED}', '{CANCELLED}')
                then user_id not in (from loose) and not exists (
                    from marked as other where other.conversion_id = rated.conversion_id
                        and (other.is_refund or (other.fate = 'kept' and other.is_reversal))
                )
            when _outcome = '{FAILED}' then not exists (
                from marked as other where other.conversion_id = rated.conversion_id
                    and other.user_id = rated.user_id
                    and (other.is_refund or coalesce(other._outcome, '') <> '{FAILED}')
                    and (other.is_refund or other._reversal is null)
            )
        end)),
        false
    ) as is_void
    from rated
    """
