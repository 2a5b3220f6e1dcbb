-- One row a day, experiment, variant, set of segment values and exclusion.
select
    day,
    experiment,
    variant,
    segments,
    exclusion,
    count(*) as users
from {{ ref('exposures') }}
where outcome <> 'crossed'
group by all
