-- One row a declared experiment, day counted from its start, and variant.
-- `newcomers` enrolled on the day. `latecomers` were first seen on it, once enrolment was over.
with traffic as (
    select * from {{ ref('daily_visitors') }}
    union all by name
    select
        day,
        experiment,
        variant,
        if(variant is not null, users, 0) as newcomers,
        if(variant is null and exclusion = 'outside_period', users, 0) as latecomers
    from {{ ref('exposure_counts') }}
    -- Those who activate were counted when they came.
    where
        outcome <> 'enrolled'
        or experiment not in (
            select waits.experiment from {{ ref('exposure_counts') }} as waits
            where waits.outcome = 'waiting'
        )
)

select
    traffic.experiment,
    traffic.variant,
    traffic.day - rules.first_day as day,
    coalesce(sum(traffic.visitors), 0)::double as visitors,
    coalesce(sum(traffic.newcomers), 0)::double as newcomers,
    coalesce(sum(traffic.latecomers), 0)::double as latecomers
from traffic
inner join {{ ref('enrolment_rules') }} as rules on traffic.experiment = rules.experiment
where traffic.day >= rules.first_day
group by all
