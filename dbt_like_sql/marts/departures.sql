-- One row an enrolment that ceased to count, with the day of each cause.
select
    experiment,
    user_id,
    day as enrolled_on,
    variant,
    segments,
    unit,
    crossed_on,
    merged_on,
    excluded_on
from {{ ref('user_records') }}
where entry = 'departure'
