-- One row a conversion that came too late for a short window, filed under its own day.
-- One that came to light still later, through a login, takes the lag of that day.
with enrolled as (
    select * from {{ with_person(ref('screened_exposures', days_before=followed_days)) }}
    where outcome = 'enrolled'
),

converted as (
    select * from {{ with_person(ref('conversions')) }}
    where {{ in_shard('_person') }}
),

paired as (
    select
        converted.day,
        enrolled.experiment,
        enrolled.user_id,
        enrolled.day as enrolled_on,
        enrolled.variant,
        enrolled.segments,
        enrolled.unit,
        converted.event,
        converted.revenue,
        {{ readings() }} as readings,
        rules.window_days,
        {{ elapsed_days('enrolled', 'converted') }} as elapsed_days,
        {{ known_on('enrolled', 'converted') }} - enrolled.day as lag
    from enrolled
    inner join {{ ref('attribution_rules', days_before=followed_days) }} as rules
        on enrolled.experiment = rules.experiment and rules.window_days < {{ followed_days }}
    inner join converted
        on enrolled._person = converted._person and not {{ people.only_activates() }}
    {{ in_latest_unit(ref('stg_clicks', days_before=followed_days)) if has_units }}
)

select * exclude (window_days) from paired
where
    elapsed_days > window_days
    and elapsed_days <= {{ followed_days }}
    and lag <= {{ followed_days }}
