-- One row a conversion of a person whom a roll-out check follows.
select
    day,
    timestamp,
    _date_only,
    _person as user_id,
    event,
    revenue,
    original_revenue,
    columns('^_(unconverted|readings)$')
from {{ with_person(ref('conversions')) }}
where _person in (select rollout_clicks.user_id from rollout_clicks)
