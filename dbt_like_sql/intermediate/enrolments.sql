-- One row a user in an experiment, or in each of its units: the first click that can enrol.
-- Under an `activation`, its day and time are those of that event.
select
    day,
    experiment,
    user_id,
    variant,
    timestamp,
    _date_only,
    from_json(segments, '["varchar"]') as segments,
    unit
from {{ ref('screened_exposures') }}
where outcome = 'enrolled'
