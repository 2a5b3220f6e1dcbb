-- One row a user in an experiment: the first click in its period on a declared variant.
select
    day,
    experiment,
    user_id,
    variant,
    timestamp,
    _date_only,
    from_json(segments, '["varchar"]') as segments
from {{ ref('exposures') }}
where outcome = 'enrolled'
