"""Whose order a conversion is, where rows with one order id have several user ids."""

from liftline.sources.refunds import IS_REFUND
from liftline.sources.schema import NO_USER

_PEOPLE_OF_A_PLACEHOLDER = 3
"""An id that so many people share names no order."""
_TELLING_BITS = 11
"""What five different amounts tell, or a dozen of two prices."""
_AT_ONCE = "interval 1 hour"
AT_ONCE, EVER, NEVER = "at once", "ever", "never"
"""When two users' rows with one order id and amount are one order."""

CONTESTING_USERS = f"""
    select distinct unnest(list(distinct user_id)) from candidates
    where conversion_id is not null and user_id <> '{NO_USER}'
    group by conversion_id having count(distinct user_id) between 2 and {_PEOPLE_OF_A_PLACEHOLDER}
"""
"""The few users whose logins decide whether two rows are one order."""


def when_twins_join(judged: str) -> str:
    """SQL for one of the three. Two shops that share numbers agree in amount only by chance."""
    return f"""
        select case
            when avg(pair.agrees::integer) < 0.5 then '{NEVER}'
            when entropy(pair.amount) * count(pair.amount) >= {_TELLING_BITS}
                and 2 * avg(pair.agrees::integer) > 1 + 0.5 ** entropy(pair.amount) then '{EVER}'
            when 2 * count(distinct pair.amount) >= count(*) filter (pair.agrees) then '{AT_ONCE}'
            else '{NEVER}'
        end
        from (select distinct conversion_id, pair from {judged} where pair is not null)"""


def orders_that_may_be_twins(judged: str) -> str:
    """SQL that counts those that agree, but in an amount that would be the same in any case."""
    return f"""
        select if(avg(pair.agrees::integer) < 0.5, 0, count(*) filter (pair.is_open))
        from (select distinct conversion_id, pair from {judged} where pair is not null)"""


def with_buyers(joins: str) -> str:
    """The candidates that have an id, with their `order_key` and any ids that they should have."""
    is_one = {EVER: "agrees", AT_ONCE: "agrees and is_at_once", NEVER: "false"}[joins]
    return f"""
    with counted as (
        select *, {IS_REFUND} as is_refund,
            count(distinct nullif(user_id, '{NO_USER}')) over (partition by conversion_id) as ids
        from candidates where conversion_id is not null
    ),
    linked as (
        select counted.*, coalesce(
            if(ids <= {_PEOPLE_OF_A_PLACEHOLDER}, links.user_id, null), counted.user_id
        ) as person, person in (select user_id from links) as is_account
        from counted left join links on counted.user_id = links.anonymous_id
    ),
    claims as (
        select conversion_id, event, person, min(timestamp) as claimed_at, min(_shop) as shop,
            nullif(max(revenue), 0) as most, sum(revenue::decimal(38, 2)) as total,
            min(anonymous_id) as device, bool_or(is_account) as has_logged_in,
            (not has_logged_in, length(person), person) as rank
        from linked
        where ids between 2 and {_PEOPLE_OF_A_PLACEHOLDER} and not is_refund
            and coalesce(revenue, 0) < 1e30
        group by conversion_id, event, person
    ),
    -- The browser and the server each send the order, under the id that they know. That ties the
    -- two ids as a login does, and the one that has logged in, or else the shorter, is the user's.
    pairs as (
        select conversion_id, event, arg_min(person, rank) as account,
            coalesce(min(device), arg_max(person, rank) filter (not has_logged_in)) as device,
            coalesce(min(most) = max(most) or min(total) = max(total), true) as agrees,
            max(claimed_at) - min(claimed_at) <= {_AT_ONCE} as is_at_once,
            {is_one} as is_one,
            {{
                agrees: agrees,
                amount: if(agrees, max(most), null),
                is_open: agrees and is_at_once and not is_one
            }} as pair
        from claims group by conversion_id, event
        having count(*) = 2 and count(distinct shop) < 2
    ),
    owned as (
        select linked.* replace (if(is_one, account, person) as person), pair,
            if(is_one, account, null) as account, if(is_one, device, null) as device
        from linked left join pairs on linked.conversion_id = pairs.conversion_id
            and linked.event is not distinct from pairs.event and not is_refund
    ),
    -- A refund that the shop sends under an id of its own, or none, is its order's one buyer's.
    buyers as (
        select conversion_id, min(person) as buyer, min(timestamp) as bought_at,
            arg_min(coalesce(account, user_id), (timestamp, user_id)) as buyers_id
        from owned where not is_refund group by conversion_id having min(person) = max(person)
    ),
    adopted as (
        select owned.* replace (coalesce(buyer, person) as person),
            coalesce(buyers_id, account) as buyers_id
        from owned left join buyers on owned.conversion_id = buyers.conversion_id
            and is_refund and person <> buyer and timestamp >= bought_at
    )
    -- What each of a person's ids says of an order is an export of its own.
    select * replace (2 * export + (user_id = person)::integer as export),
        ids between 2 and {_PEOPLE_OF_A_PLACEHOLDER} as is_contested,
        (conversion_id, person, case
            when count(distinct person) over (partition by conversion_id)
                >= {_PEOPLE_OF_A_PLACEHOLDER} then timestamp
        end) as order_key
    from adopted where person <> '{NO_USER}'
    """
