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
        count(*) as users
    from {{ ref('departures') }}
    group by all
),

movements as (
    select * exclude (exclusion) from {{ ref('exposure_counts') }}
    where variant is not null
    union all by name
    select * from departed
    union all by name
    select
        * exclude (crossed_on, merged_on, users),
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
    sum(users)::bigint as users
from movements
group by all
having sum(movements.users) > 0
