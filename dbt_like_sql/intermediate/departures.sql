-- One row an enrolment that later proved to have crossed variants, or to be a person's second.
with crossed as (
    select
        experiment,
        user_id,
        enrolled_on,
        variant,
        segments,
        min(day) as crossed_on
    from {{ ref('crossovers') }}
    group by all
),

linked as materialized (
    select * from {{ ref('linked_enrolments') }}
),

twins as (
    select
        earlier,
        later,
        greatest(earlier.known_on, later.known_on) as known_on
    from linked as earlier
    inner join linked as later
        on earlier.experiment = later.experiment and earlier.person = later.person
    where (earlier.timestamp, earlier.user_id) < (later.timestamp, later.user_id)
),

facts as (
    select * from crossed
    union all by name
    select
        unnest(later),
        twins.known_on as merged_on
    from (select later, known_on from twins) as twins
    union all by name
    select
        unnest(twins.earlier),
        greatest(
            twins.known_on,
            if(twins.earlier.variant = twins.later.variant, crossed.crossed_on, null)
        ) as crossed_on
    from twins
    left join crossed
        on twins.later.experiment = crossed.experiment and twins.later.user_id = crossed.user_id
    where twins.earlier.variant <> twins.later.variant or crossed.crossed_on is not null
)

select
    experiment,
    user_id,
    enrolled_on,
    variant,
    segments,
    min(crossed_on) as crossed_on,
    min(merged_on) as merged_on
from facts
group by all
