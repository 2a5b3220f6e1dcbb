-- One row a span of days in which a user's record stood still, for the users who have several.
-- A conversion that came to light late starts a new span, so no past day is told of it.
with turning_points as (
    select distinct
        experiment,
        user_id,
        unit,
        unnest([day, known_late_on]) as valid_from
    from {{ ref('paired_conversions') }}
    where known_late_on is not null
)

select
    *,
    lead(valid_from) over (
        partition by experiment, user_id, unit order by valid_from
    ) as valid_until
from turning_points
