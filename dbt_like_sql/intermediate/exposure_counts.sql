-- One row a day, experiment, variant, set of segment values, unit, exclusion and screening.
select
    day,
    experiment,
    variant,
    segments,
    unit,
    exclusion,
    outcome,
    has_row,
    unreadable,
    count(*) as users
from {{ ref('screened_exposures') }}
where outcome <> 'crossed'
group by all
