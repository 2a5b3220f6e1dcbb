-- The converters' events, and with them the conversions that came too late for a short window.
select * from {{ ref('converter_events') }}
union all by name
select
    late.experiment,
    late.user_id,
    late.variant,
    late.segments,
    late.unit,
    late.event,
    late.revenue,
    late.readings,
    late.elapsed_days,
    late.lag,
    late.enrolled_on as day,
    spans.valid_until,
    departures.crossed_on,
    departures.merged_on,
    departures.excluded_on,
    coalesce(spans.valid_from, late.enrolled_on) as valid_from
from {{ ref('after_window_conversions') }} as late
left join {{ ref('converter_spans') }} as spans
    on {{ same_enrolment('late', 'spans') }}
left join {{ ref('departures') }} as departures
    on {{ same_enrolment('late', 'departures') }}
