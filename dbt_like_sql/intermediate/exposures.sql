-- One row a click that changes where a user stands in an experiment.
-- The earlier rows of this model stand in for all earlier clicks, so history is scanned once.
-- The hash only narrows the search: users are told apart by their ids.
with new_clicks as materialized (
    select
        *,
        hash(experiment, user_id) as user_hash
    from {{ ref('stg_clicks') }}
),

-- Each column is a cost for all of history. Without their times, these clicks are sorted first.
earlier_clicks as materialized (
    select
        earlier.day,
        earlier.experiment,
        earlier.user_id,
        earlier.user_hash,
        earlier.variant,
        earlier.segments,
        {{ 'earlier.unit,' if has_units }}
        earlier.exclusion
    from {{ earlier() }} as earlier
    where earlier.outcome <> 'crossed'
),

-- A click on the variant that its user is already enrolled in changes nothing.
news as materialized (
    select new_clicks.*
    from new_clicks
    anti join earlier_clicks
        on
            {{ same_enrolment('new_clicks', 'earlier_clicks') }}
            and new_clicks.variant = earlier_clicks.variant
),

history as not materialized (
    select
        *,
        if(variant is null, null, { 'day': day, 'variant': variant, 'segments': segments }) as valid
    from (
        select * from news
        union all by name
        select * from earlier_clicks
    ) as clicks
),

repeaters as materialized (
    select user_hash from history
    group by user_hash
    having count(*) > 1
),

-- Most users click once, and sorting them would be most of the cost.
placed as (
    select
        history.*,
        1 as clicks,
        (history.variant is not null)::bigint as valid_clicks,
        (history.variant is not null)::bigint as valid_clicks_in_unit,
        history.exclusion as first_exclusion,
        history.valid as enrolment
    from history
    anti join repeaters on history.user_hash = repeaters.user_hash
    union all
    select
        history.*,
        row_number() over so_far as clicks,
        count(history.variant) over so_far as valid_clicks,
        count(history.variant) over in_unit as valid_clicks_in_unit,
        first_value(history.exclusion) over so_far as first_exclusion,
        first_value(history.valid ignore nulls) over in_unit as enrolment
    from history
    semi join repeaters on history.user_hash = repeaters.user_hash
    window so_far as (
        partition by history.experiment, history.user_id
        order by
            history.timestamp nulls first, history._line,
            history.variant, history.segments, history.unit
        rows unbounded preceding
    ), in_unit as (
        partition by history.experiment, history.user_id{{ ', history.unit' if has_units }}
        order by
            history.timestamp nulls first, history._line,
            history.variant, history.segments, history.unit
        rows unbounded preceding
    )
),

judged as (
    select
        *,
        case
            when variant is null then if(clicks = 1, 'excluded', null)
            when valid_clicks_in_unit = 1 then 'enrolled'
            when variant <> enrolment.variant then 'crossed'
        end as outcome
    from placed
)

select
    day,
    experiment,
    user_id,
    user_hash,
    outcome,
    timestamp,
    _date_only,
    in_period,
    enrolment.day as enrolled_on,
    enrolment.variant,
    enrolment.segments,
    unit,
    if(valid_clicks <= 1, first_exclusion, null) as exclusion
from judged
where outcome is not null
