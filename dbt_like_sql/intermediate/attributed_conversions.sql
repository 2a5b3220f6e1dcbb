-- One row a conversion for each enrolment that it belongs to, filed under the enrolment's day.
-- Conversions before the first click are kept only as far back as CUPED needs them.
with enrolled as (
    select * from {{ with_person(ref('screened_exposures')) }}
    where outcome = 'enrolled'
),

nearby as (
    select *
    from {{ ref('conversions', days_before=longest_cuped + 1, days_after=longest_window + 1) }}
),

converted as (
    select * from {{ with_person('nearby') }}
    where {{ in_shard('_person') }}
),

paired as (
    select
        enrolled.day,
        enrolled.experiment,
        enrolled.user_id,
        enrolled.variant,
        enrolled.segments,
        enrolled.unit,
        converted.event,
        converted.revenue,
        {{ readings() }} as readings,
        if(converted._unconverted is null, 0, sign(converted.original_revenue)) as unconverted_sign,
        converted.day - enrolled.day as calendar_days,
        {{ elapsed_days('enrolled', 'converted') }} as elapsed_days,
        {{ known_on('enrolled', 'converted') }} as known_on
    from enrolled
    inner join converted
        on enrolled._person = converted._person and not {{ people.only_activates() }}
    {{ in_latest_unit(ref('stg_clicks', days_after=longest_window + 1)) if has_units }}
)

select
    paired.day,
    paired.experiment,
    paired.user_id,
    paired.variant,
    paired.segments,
    paired.unit,
    paired.event,
    paired.revenue,
    paired.unconverted_sign,
    paired.readings,
    paired.elapsed_days,
    -- A 23-hour day can put a conversion that is inside the window on the day after its last.
    least(paired.calendar_days, rules.window_days)::integer as lag,
    if(paired.known_on > paired.day + greatest(lag, 0), paired.known_on, null) as known_late_on
from paired
inner join {{ ref('attribution_rules') }} as rules on paired.experiment = rules.experiment
where
    paired.elapsed_days between -rules.cuped_days and rules.window_days
    and paired.calendar_days between -rules.cuped_days - 1 and rules.window_days + 1
