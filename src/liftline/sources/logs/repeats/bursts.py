"""An order's items may be logged one by one, seconds apart and even in different files."""

_LONGEST_GAP = "interval 1 minute"
_TO_ADD_AN_ITEM = "interval 1 hour"
"""A new item, such as an offer after the payment, is no retry, so it may come this much later."""
_SENDER = "order_key, event, is_refund, block, user_id"
_SURELY_ITEMS = 3
"""So many amounts within a burst are no corrections."""


def gathered(rows: str) -> str:
    """Gives each item the `timestamp` and `export` of its order's first. `logged_at` is its own.

    `may_be_item` marks a row that could as well correct the amount before it.
    """
    return f"""
    with spaced as (
        select *, timestamp as logged_at, dense_rank() over (order by {_SENDER}) as sender,
            _item is not null and count(_item) over sent = count(*) over sent
                and timestamp = min(timestamp) over (partition by {_SENDER}, _item) as is_new_item,
            timestamp - lag(timestamp) over sent as gap,
            coalesce(gap > if(is_new_item, {_TO_ADD_AN_ITEM}, {_LONGEST_GAP}), true) as is_first
        from ({rows}) window sent as (partition by {_SENDER} order by timestamp)
    ),
    bursts as (
        select *, max(timestamp) filter (is_first) over sent as began,
            coalesce(_item, hash(revenue)) as piece
        from spaced window sent as (partition by sender order by timestamp)
    ),
    -- Exports that have no item in common continue each other.
    continued as (
        select * replace (if(
            count(_item) over burst = count(*) over burst
                and count(distinct _item) over burst = count(distinct (_item, export)) over burst,
            max(export) over burst,
            export
        ) as export)
        from bursts window burst as (partition by sender, began)
    ),
    compared as (
        select *, min(timestamp) over burst as first_at,
            count(distinct piece) filter (_item is not null or revenue <> 0) over burst as pieces,
            count(_item) over burst > 0 as is_labelled,
            _content = first(_content) over burst as is_like_the_first,
            -- A retry may differ in its attributes, and is then no further item.
            not is_refund and amounts <> 'per_order' and _status = first(_status) over burst
                and min(timestamp) over alike = min(timestamp) over same_piece
                and _content = first(_content) over alike as is_news
        from continued
        window burst as (partition by sender, began, export order by timestamp, path, _line
                rows between unbounded preceding and unbounded following),
            same_piece as (partition by sender, began, export, piece),
            alike as (partition by sender, began, export, piece, revenue
                order by timestamp, path, _line)
    ),
    decided as (
        select *, is_news and (pieces > 1 or amounts = 'per_row') and if(
            is_labelled,
            _item is not null,
            amounts <> '' or (is_like_the_first and (is_itemised or pieces >= {_SURELY_ITEMS}))
        ) as joins
        from compared
    )
    select * replace (if(joins, first_at, timestamp) as timestamp),
        is_news and pieces > 1 and not (joins or is_labelled) and timestamp > first_at
            as may_be_item
    from decided
    """
