-- One row for each day on which an enrolled user saw another variant.
select distinct
    day,
    experiment,
    user_id,
    enrolled_on,
    variant,
    segments,
    unit
from {{ ref('exposures') }}
where outcome = 'crossed'
