-- One row a page and day of first click (with its users), then one a conversion of those users.
-- Before the roll-out, the experiment's page counts only users who saw the control.
-- sqlfluff:templater:jinja:context:pages:["lp", "home"]
-- sqlfluff:templater:jinja:context:experiment:lp
-- sqlfluff:templater:jinja:context:control:A
-- sqlfluff:templater:jinja:context:start:2026-03-01
-- sqlfluff:templater:jinja:context:rollout_day:2026-04-01
-- sqlfluff:templater:jinja:context:window_days:7
with first_clicks as (
    select
        clicks.experiment as page,
        clicks._person as person,
        min({
            'timestamp': clicks.timestamp,
            'day': clicks.day,
            'user_id': clicks.user_id,
            'variant': clicks.variant,
            '_date_only': clicks._date_only
        }) as click
    from {{ with_person(ref('clicks')) }} as clicks
    where clicks.experiment in {{ pages | literals }}
    group by all
),

followed as (
    select first_clicks.*
    from first_clicks
    left join {{ ref('enrolments') }} as enrolled
        on first_clicks.page = enrolled.experiment and first_clicks.click.user_id = enrolled.user_id
    where
        first_clicks.page <> {{ experiment | literal }}
        or first_clicks.click.day < {{ start | literal }}::date
        or (first_clicks.click.day < {{ rollout_day | literal }}::date) = coalesce(
            coalesce(enrolled.variant, first_clicks.click.variant) = {{ control | literal }},
            false
        )
),

paired as (
    select
        followed.page,
        followed.person,
        followed.click.day,
        purchases.event,
        purchases.revenue,
        {{ elapsed_days('followed.click', 'purchases') }} as elapsed_days
    from followed
    inner join {{ with_person(ref('conversions')) }} as purchases
        on followed.person = purchases._person
),

stacked as (
    select
        page,
        click.day,
        count(*) as users
    from followed
    group by all

    union all by name

    select
        * exclude (person),
        dense_rank() over (order by page, person) as buyer
    from paired
    where elapsed_days between 0 and {{ window_days }}
)

select * replace (day - {{ start | literal }}::date as day)
from stacked
order by buyer, elapsed_days, event, revenue, page, day
