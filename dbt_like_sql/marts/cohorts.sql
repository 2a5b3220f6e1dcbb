-- One row a group of users who enrolled alike and, if they left, left alike.
with departed as (
    select
        experiment,
        enrolled_on as day,
        variant,
        segments,
        unit,
        crossed_on,
        merged_on,
        excluded_on,
        count(*) as users
    from {{ ref('departures') }}
    group by all
),

movements as (
    select * exclude (exclusion, outcome, has_row, unreadable) from {{ ref('exposure_counts') }}
    where outcome = 'enrolled'
    union all by name
    select * from departed
    union all by name
    select
        * exclude (crossed_on, merged_on, excluded_on, users),
        -users as users
    from departed
)

select
    experiment,
    day,
    variant,
    segments,
    unit,
    crossed_on,
    merged_on,
    excluded_on,
    sum(users)::bigint as users
from movements
group by all
having sum(movements.users) > 0
