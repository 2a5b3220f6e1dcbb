-- One row a group of users who were screened alike, on a day counted from the experiment's start.
select
    counts.experiment,
    counts.variant,
    counts.unit,
    counts.segments,
    counts.outcome,
    counts.has_row,
    counts.unreadable,
    counts.day - rules.first_day as day,
    sum(counts.users)::bigint as users
from {{ ref('exposure_counts') }} as counts
inner join {{ ref('enrolment_rules') }} as rules on counts.experiment = rules.experiment
semi join {{ ref('screening_rules') }} as screened on counts.experiment = screened.experiment
where counts.variant is not null
group by all
order by all
