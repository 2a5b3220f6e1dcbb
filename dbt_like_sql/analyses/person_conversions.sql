-- One row a conversion, under the person to whom it belongs.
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
