-- One row an enrolment that waited for an event, filed under the day of the first such event.
with enrolled as (
    select * from {{ with_person(ref('screenings', days_before=people.longest_wait)) }}
    where outcome = 'waiting'
),

converted as (
    select * from {{ with_person(ref('conversions', days_before=people.longest_wait)) }}
    where event in {{ people.activation_events | literals }}
),

paired as (
    select
        enrolled.experiment,
        enrolled.user_id,
        enrolled.variant,
        enrolled.segments,
        enrolled.unit,
        enrolled.excluded_on,
        converted.day,
        converted._date_only,
        greatest(enrolled.timestamp, converted.timestamp) as timestamp
    from enrolled
    inner join {{ ref('activation_rules', days_before=people.longest_wait) }} as rules
        on
            enrolled.experiment = rules.experiment
            and enrolled.day between rules.first_day and rules.last_day
    inner join converted
        on
            enrolled._person = converted._person
            and rules.event = converted.event
            and converted.day <= least(enrolled.day + rules.within_days, rules.last_day)
            and {{ elapsed_days('enrolled', 'converted') }} >= 0
            and {{ known_on('enrolled', 'converted') }} = converted.day
    {{ in_latest_unit(ref('stg_clicks', days_before=people.longest_wait)) if has_units }}
)

select * from paired
qualify row_number() over (
    partition by experiment, user_id, unit order by timestamp, _date_only
) = 1
