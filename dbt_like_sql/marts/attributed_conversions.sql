-- One row a conversion for each enrolment in whose window, or days of CUPED, it falls.
select * exclude (valid_from, valid_until, crossed_on, merged_on, excluded_on)
from {{ ref('converter_events') }}
where valid_from = coalesce(known_late_on, day)
