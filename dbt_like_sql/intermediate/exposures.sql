-- One row a click that changes where a user stands in an experiment.
-- The earlier rows of this model stand in for all earlier clicks, so history is scanned once.
with new_clicks as (
    select *
    from {{ ref('stg_clicks') }}
    where {{ in_shard('user_id') }}
),

earlier_clicks as (
    select
        earlier.day,
        earlier.experiment,
        earlier.user_id,
        earlier.timestamp,
        earlier.variant,
        earlier.segments,
        earlier.in_period
    from {{ earlier() }} as earlier
    semi join new_clicks
        on earlier.user_id = new_clicks.user_id and earlier.experiment = new_clicks.experiment
    where earlier.outcome <> 'crossed'
),

history as (
    select * from new_clicks
    union all by name
    select * from earlier_clicks
),

placed as (
    select
        *,
        row_number() over so_far as clicks,
        count(variant) over so_far as valid_clicks,
        first_value(in_period) over so_far as began_in_period,
        first_value(if(variant is null, null, { 'day': day, 'variant': variant, 'segments': segments }) ignore nulls) over so_far as enrolment
    from history
    window so_far as (
        partition by experiment, user_id
        order by timestamp, _line, variant, segments
        rows unbounded preceding
    )
),

judged as (
    select
        *,
        case
            when variant is null then if(clicks = 1, 'excluded', null)
            when valid_clicks = 1 then 'enrolled'
            when variant <> enrolment.variant then 'crossed'
        end as outcome
    from placed
)

select
    day,
    experiment,
    user_id,
    outcome,
    timestamp,
    _date_only,
    in_period,
    enrolment.day as enrolled_on,
    enrolment.variant,
    enrolment.segments,
    case
        when outcome = 'crossed' or clicks = valid_clicks then null
        when began_in_period then 'undeclared_variant'
        else 'outside_period'
    end as exclusion
from judged
where outcome is not null
