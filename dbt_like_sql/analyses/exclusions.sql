-- One row an experiment and day, counted from its start: the change in its excluded users.
with changes as (
    select
        counts.experiment,
        counts.exclusion,
        counts.day - rules.first_day as day,
        if(counts.variant is null, counts.users, -counts.users) as users
    from {{ ref('exposure_counts') }} as counts
    inner join {{ ref('enrolment_rules') }} as rules on counts.experiment = rules.experiment
    where counts.exclusion is not null
)

select
    experiment,
    day,
    sum(if(exclusion = 'outside_period', users, 0))::bigint as outside_period,
    sum(if(exclusion = 'undeclared_variant', users, 0))::bigint as undeclared_variant,
    sum(if(exclusion = 'no_unit', users, 0))::bigint as no_unit
from changes
group by all
