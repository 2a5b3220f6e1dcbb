"""SQL for how a day's buyers match the clicks of that day and the week before."""

from liftline.sources.feeds.figures.counts import by_name
from liftline.sources.logs.placeholders import may_mean_nobody
from liftline.store.day_figures import LOOKBACK_DAYS


def with_clicks(conversions: str, clicks: str, links: str) -> str:
    """A user's ids are the one on the conversion, and those that a recent login ties to it."""
    recently = f"between buyers.day - {LOOKBACK_DAYS} and buyers.day"
    return f"""
        with buyers as materialized (
            -- A number is quicker to group by than an id.
            select day, user_id, row_number() over () as buyer, max(timestamp) as latest,
                bool_or(_date_only) as is_undated, count_if(anonymous_id is null) as rows
            from ({conversions}) group by day, user_id
        ),
        links as (
            select day, unnest([user_id, anonymous_id]) as one,
                unnest([anonymous_id, user_id]) as other
            from ({links})
        ),
        ids as (
            select *, user_id as id from buyers
            union all
            select buyers.*, other from buyers join links on one = user_id and links.day {recently}
        ),
        -- `age` is NULL if all of the clicks came later than the conversions.
        seen as materialized (
            select buyers.day, buyer, clicks.experiment,
                min(if(clicks.timestamp <= latest or is_undated, buyers.day - clicks.day, null))
                    as age
            from ({clicks}) as clicks
            join ids as buyers on clicks.user_id = buyers.id and clicks.day {recently}
            group by all
        ),
        matches as (
            select day, count(age) as matched, count_if(age = 0) as fresh,
                count_if(age = {LOOKBACK_DAYS}) as ageing
            from (select day, min(age) as age from seen group by day, buyer) group by day
        ),
        fresh as ({by_name("fresh_by_experiment", "from seen where age = 0", "experiment")}),
        early as ({by_name("early_by_experiment", "from seen where age is null", "experiment")}),
        nameless as (
            select day, sum(rows) as nameless
            from (from buyers where rows > 1 and ({may_mean_nobody("user_id")}))
            anti join seen using (buyer)
            group by day
        )
        from (
            select day, count(*) as users,
                [min(length(user_id)), max(length(user_id))] as id_lengths
            from buyers group by day
        )
        left join matches using (day) left join fresh using (day) left join early using (day)
        left join nameless using (day)
    """
