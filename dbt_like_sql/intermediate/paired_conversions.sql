-- One row a conversion for each enrolment that it belongs to, for as long as users are followed.
-- Conversions before the first click are kept only as far back as CUPED needs them.
with enrolled as (
    select * from {{ with_person(ref('screened_exposures')) }}
    where outcome = 'enrolled'
),

converted as (
    select * from {{ with_person(ref('conversions')) }}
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
        on
            enrolled._person = converted._person
            and converted.day >= enrolled.day - {{ longest_cuped + 1 }}
            and converted.day <= enrolled.day + {{ [longest_window, followed_days] | max + 1 }}
            and not {{ people.only_activates() }}
    {{ in_latest_unit(ref('stg_clicks')) if has_units }}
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
    paired.unconverted_sign::integer as unconverted_sign,
    paired.readings,
    paired.elapsed_days,
    paired.elapsed_days <= rules.window_days as in_window,
    -- A 23-hour day can put a conversion that is inside the window on the day after its last.
    -- One past the window that came to light still later, through a login, takes that day's lag.
    if(
        in_window, least(paired.calendar_days, rules.window_days), paired.known_on - paired.day
    )::integer as lag,
    if(paired.known_on > paired.day + greatest(lag, 0), paired.known_on, null) as known_late_on
from paired
inner join {{ ref('attribution_rules') }} as rules on paired.experiment = rules.experiment
where
    if(
        paired.elapsed_days <= rules.window_days,
        paired.elapsed_days >= -rules.cuped_days
        and paired.calendar_days between -rules.cuped_days - 1 and rules.window_days + 1,
        greatest(paired.elapsed_days, paired.known_on - paired.day) <= {{ followed_days }}
    )
