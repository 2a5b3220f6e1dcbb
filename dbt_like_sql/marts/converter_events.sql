-- One row an attributed conversion, for each span of days in which its user's record stood still.
select
    conversions.*,
    spans.valid_until,
    departures.crossed_on,
    departures.merged_on,
    departures.excluded_on,
    coalesce(spans.valid_from, conversions.day) as valid_from
from {{ ref('attributed_conversions') }} as conversions
left join {{ ref('converter_spans') }} as spans
    on {{ same_enrolment('conversions', 'spans') }}
left join {{ ref('departures') }} as departures
    on {{ same_enrolment('conversions', 'departures') }}
where conversions.known_late_on is null or conversions.known_late_on <= spans.valid_from
