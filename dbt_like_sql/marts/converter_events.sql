-- One row an attributed conversion, for each span of days in which its user's record stood still.
-- A conversion that came to light late starts a new span, so no past day is told of it.
with turning_points as (
    select distinct
        experiment,
        user_id,
        unnest([day, known_late_on]) as valid_from
    from {{ ref('attributed_conversions') }}
    where known_late_on is not null
),

spans as (
    select
        *,
        lead(valid_from) over (partition by experiment, user_id order by valid_from) as valid_until
    from turning_points
)

select
    conversions.*,
    spans.valid_until,
    departures.crossed_on,
    departures.merged_on,
    coalesce(spans.valid_from, conversions.day) as valid_from
from {{ ref('attributed_conversions') }} as conversions
left join spans on conversions.experiment = spans.experiment and conversions.user_id = spans.user_id
left join {{ ref('departures') }} as departures
    on conversions.experiment = departures.experiment and conversions.user_id = departures.user_id
where conversions.known_late_on is null or conversions.known_late_on <= spans.valid_from
