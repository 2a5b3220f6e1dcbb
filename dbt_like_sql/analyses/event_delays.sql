-- One row a day and delay: the users of an experiment who then first had one of these events.
-- sqlfluff:templater:jinja:context:experiment:lp
with paired as (
    select
        enrolled.user_id,
        {{ known_on('enrolled', 'converted') }} as day,
        {{ elapsed_days('enrolled', 'converted') }} as elapsed_days
    from {{ with_person(ref('enrolments')) }} as enrolled
    inner join {{ with_person(ref('conversions')) }} as converted
        on enrolled._person = converted._person
    where
        enrolled.experiment = {{ experiment | literal }}
        and converted.event in {{ event | literals }}
),

firsts as (
    select * from paired
    where elapsed_days >= 0
    qualify row_number() over (partition by user_id order by day, elapsed_days) = 1
)

select
    day,
    ceil(elapsed_days)::integer as delay,
    count(*) as users
from firsts
group by all
order by delay, day
