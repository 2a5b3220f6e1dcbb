-- One row a name of an event in the conversions, with the first day that has it.
select
    event,
    min(day) as first_day
from {{ ref('conversions') }}
where event is not null
group by all
order by event
