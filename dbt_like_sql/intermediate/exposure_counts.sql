-- One row a day, experiment, variant, set of segment values, unit and exclusion.
select
    day,
    experiment,
    variant,
    segments,
    unit,
    exclusion,
    count(*) as users
from {{ ref('exposures') }}
where outcome <> 'crossed'
group by all
