-- One row an entry in an enrolled user's record: their departure, or a conversion for each span
-- of days in which the record stood still. Users with neither have no row.
select
    paired.* exclude (in_window),  -- noqa: RF02
    spans.valid_until,
    leavers.crossed_on,
    leavers.merged_on,
    leavers.excluded_on,
    if(paired.in_window, 'conversion', 'after_window') as entry,
    coalesce(spans.valid_from, paired.day) as valid_from
from {{ ref('paired_conversions') }} as paired
left join {{ ref('converter_spans') }} as spans on {{ same_enrolment('paired', 'spans') }}
left join {{ ref('leavers') }} as leavers on {{ same_enrolment('paired', 'leavers') }}
where paired.known_late_on is null or paired.known_late_on <= spans.valid_from
union all by name
select
    * exclude (enrolled_on),
    enrolled_on as day,
    'departure' as entry
from {{ ref('leavers') }}
