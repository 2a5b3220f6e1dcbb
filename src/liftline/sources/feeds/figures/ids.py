"""SQL for what a day's ids show: users who are spelt in two ways, and order numbers that skip."""

from collections.abc import Collection
from datetime import date
from math import isqrt

from liftline.sources.logs.cleaned import CleanedLog
from liftline.store.day_figures import LOOKBACK_DAYS

_SAMPLED_IDS, _PAIRS, _SAMPLED_ORDERS = 20_000, 500, 2_000
_AFFIX = r"^(.*[:|]|[a-z]+\d?(\.\d+)?[-_.]|[a-z]+)|\.0$"
"""As in `auth0|7`, `web-7`, `GA1.2.7`, `u7` and `7.0`."""


def spellings(conversions: str, clicks: CleanedLog, links: str, days: Collection[date]) -> str:
    """Two ids are spellings of one if they differ in case and punctuation, or one has an affix."""
    # Both logs are sampled, so a larger day needs more of each to give as many pairs.
    sizes = {day: max(_SAMPLED_IDS, isqrt(_PAIRS * clicks.rows(day))) for day in days}
    strides = " ".join(f"when '{d}' then {clicks.rows(d) // n + 1}" for d, n in sizes.items())
    most = " ".join(f"when '{day}' then {size}" for day, size in sizes.items())
    return f"""
        with clicked as materialized (
            select distinct day, user_id from ({clicks.select(days)})
            where hash(timestamp, user_id) % (case day {strides} end)::ubigint = 0
        ),
        converted as (select day, count(*) as rows from ({conversions}) group by day),
        buyers as materialized (
            select distinct day, user_id from ({conversions}) join converted using (day)
            where hash(day, user_id) % (rows // case day {most} end + 1)::ubigint = 0
        ),
        logins as materialized ({links}),
        pairs as (
            select buyer.day, buyer.user_id, bool_or(buyer.user_id = click.user_id) as is_alike,
                max(length(core)) as length
            from ({_cores("buyers")}) as buyer join ({_cores("clicked")}) as click using (day, core)
            anti join logins
                on least(logins.user_id, anonymous_id) = least(buyer.user_id, click.user_id)
                and greatest(logins.user_id, anonymous_id) = greatest(buyer.user_id, click.user_id)
                and logins.day between buyer.day - {LOOKBACK_DAYS} and buyer.day
            where (buyer.is_whole or click.is_whole) and core <> ''
            group by all
        )
        select day, [count(*) filter (is_alike), count(*)] as spelt_alike,
            quantile_disc(length, 0.5) filter (not is_alike) as respelt_length
        from pairs group by day
    """


def _cores(rows: str) -> str:
    return f"""
        select *, ltrim(regexp_replace(
            if(is_whole, lower(user_id), regexp_replace(lower(user_id), '{_AFFIX}', '')),
            '[[:punct:]]', '', 'g'
        ), '0') as core
        from (select *, unnest([true, false]) as is_whole from {rows})"""


def numbering(conversions: str, recent: str) -> str:
    """`recent` holds these days and the week before each."""
    return rf"""
        with sampled as (
            select day, unnest(arg_min(conversion_id, hash(conversion_id), {_SAMPLED_ORDERS})) as id
            from (select distinct day, conversion_id from ({conversions}) where not _is_refund)
            where conversion_id is not null group by day
        ),
        earlier as (
            select day, id, regexp_extract(id, '\d{{1,18}}$') as digits,
                left(id, length(id) - length(digits))
                    || lpad((try_cast(digits as bigint) - 1)::varchar, length(digits)::integer, '0')
                    as previous
            from sampled
        )
        select day, [count(*) filter (exists (
            from ({recent}) as seen where seen.conversion_id = previous
                and seen.day between earlier.day - {LOOKBACK_DAYS} and earlier.day
        )), count(*)] as numbered
        from earlier group by day
    """
