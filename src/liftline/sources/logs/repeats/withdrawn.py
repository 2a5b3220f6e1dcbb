"""Rows that no longer hold: a refund or order that failed, or a cancellation before the payment."""

from liftline.sources.refunds import (
    CANCELLED,
    FAILED,
    IS_CANCELLATION,
    IS_REFUND,
    PAID,
    REFUNDED,
    TELLS_OF_FAILURE,
    UNDER_WAY,
)
from liftline.sources.schema import NO_USER


def marked(rows: str) -> str:
    """Adds `is_withdrawn`, and `is_repriced` where the payment that followed had another amount.

    `is_never_paid` marks the rows of an order whose payment failed for good. Any other payment
    that has failed counts as a cancellation from here on.
    """
    return f"""
    with told as materialized (
        select *, {IS_REFUND} as is_refund, (timestamp, export) as place from ({rows})
    ),
    -- Where its order was called off, a refund's `cancelled` is the order's status and not its own.
    failures as (
        from told as refund where is_refund and (_outcome = '{FAILED}' or (
            _outcome = '{CANCELLED}' and not exists (
                from told where not is_refund and conversion_id = refund.conversion_id
                    and _reversal in ('{CANCELLED}', '{REFUNDED}')
            )
        ))
    ),
    -- A refund that succeeds may fail later, but only an id can show that it is the same one.
    unpaid as (
        select refund._file, refund._line from told as refund semi join failures as failure
            on {_order_or_user("refund")} = {_order_or_user("failure")}
            and refund._content = failure._content
            and coalesce(abs(refund.revenue) = abs(failure.revenue), true)
            and refund.place <= failure.place
            and (refund._outcome is distinct from '{PAID}'
                or (refund.place < failure.place and refund.conversion_id is not null))
        where refund.is_refund
    ),
    -- A failure is the last word unless money moved, or the order was taken up again.
    last_failures as (
        from told as failure
        where not is_refund and _outcome = '{FAILED}' and not {TELLS_OF_FAILURE}
            and (conversion_id is not null or revenue is not null)
            and not exists (
                from told as other where other.conversion_id = failure.conversion_id and if(
                    other.is_refund,
                    not {IS_CANCELLATION},
                    other.user_id = failure.user_id and coalesce(other._item = failure._item, true)
                        and (other._outcome = '{PAID}' or other._reversal <> '{CANCELLED}' or (
                            other._outcome is distinct from '{FAILED}' and other._reversal is null
                            and other.event is not distinct from failure.event
                            and (other.place, other._line) > (failure.place, failure._line)
                        ))
                )
            )
    ),
    never_paid as (
        select _file, _line, true as is_never_paid from (
            select _file, _line from last_failures
            union
            select sent._file, sent._line from told as sent semi join last_failures as failure
                on sent.conversion_id = failure.conversion_id and sent.user_id = failure.user_id
                and sent.event is not distinct from failure.event
                and coalesce(sent._item = failure._item, true)
            where not sent.is_refund
        )
    ),
    -- An attempt that fails beside one that succeeds takes nothing back, in whichever order.
    overtaken as (
        select stop._file, stop._line, bool_and(stop.revenue <> payment.revenue) as is_repriced
        from told as stop join told as payment
            on stop.conversion_id = payment.conversion_id and stop.user_id = payment.user_id
            and stop.event is not distinct from payment.event
            and stop._item is not distinct from payment._item
            and not payment.is_refund and payment._reversal is null
            and payment._outcome in ('{PAID}', '{UNDER_WAY}')
            and (payment.place > stop.place
                or (stop._reversal is null and payment._outcome = '{PAID}'))
        where not stop.is_refund and {_STOPPED} = '{CANCELLED}' group by all
    )
    select * exclude (is_refund, place, is_withdrawn) replace ({_STOPPED} as _reversal),
        coalesce(is_withdrawn, is_never_paid, false) as is_withdrawn
    from told as stop left join (
        select *, true as is_withdrawn from (from unpaid union all by name from overtaken)
    ) using (_file, _line) left join never_paid using (_file, _line)"""


_STOPPED = f"coalesce(stop._reversal, if(stop._outcome = '{FAILED}', '{CANCELLED}', null))"


def _order_or_user(row: str) -> str:
    return f"coalesce('order ' || {row}.conversion_id, 'user ' || {row}.user_id)"


def fates(rows: str) -> str:
    """A refund that failed keeps one row, which is worth nothing."""
    return f"""
        select _file, _line, true as is_withdrawn,
            case
                when is_never_paid then 'unpaid'
                when {IS_REFUND} and row_number() over sendings = 1 then 'kept'
                when is_repriced then 'overruled'
                else 'repeat'
            end as fate
        from ({rows}) as sent where is_withdrawn and user_id <> '{NO_USER}'
        window sendings as (
            partition by {_order_or_user("sent")}, {IS_REFUND}, abs(revenue), _content
            order by timestamp desc, path desc, _line desc
        )"""
