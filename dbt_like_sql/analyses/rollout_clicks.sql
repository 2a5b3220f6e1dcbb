-- One row a person whom a roll-out check follows on a page: their first click, which says whether
-- they are. Before the roll-out, the experiment's page counts only those who saw the control.
-- Each page takes its share of people by MD5 which, unlike `hash`, is alike in every release.
-- sqlfluff:templater:jinja:context:screened:from clicks
-- sqlfluff:templater:jinja:context:pages:["lp", "home"]
-- sqlfluff:templater:jinja:context:shares:[1, 1]
-- sqlfluff:templater:jinja:context:experiment:lp
-- sqlfluff:templater:jinja:context:control:A
-- sqlfluff:templater:jinja:context:start:2026-03-01
-- sqlfluff:templater:jinja:context:rollout_day:2026-04-01
with sampled as materialized (
    select * exclude (_person, _linked_on, _chain)
    from {{ with_person(ref('clicks')) }}
    where
        experiment in {{ pages | literals }}
        and day <= {{ last_day | literal }}::date
        and md5_number(_person) / pow(2, 128)
        < {{ shares }}[list_position({{ pages | literals }}, experiment)]
),

-- Under the log's name, so that only the sample is screened.
clicks as (select * from sampled),  -- noqa: ST03

screened as ({{ screened }}),

judged as (
    select
        clicked.day,
        clicked.timestamp,
        clicked._date_only,
        clicked._person as user_id,
        clicked.experiment,
        coalesce(clicked._is_kept and (
            clicked.experiment <> {{ experiment | literal }}
            or clicked.day < {{ start | literal }}::date
            or (clicked.day < {{ rollout_day | literal }}::date) = coalesce(
                coalesce(enrolled.variant, clicked.variant) = {{ control | literal }}, false
            )
        ), false) as is_followed
    from {{ with_person('screened') }} as clicked
    left join {{ ref('enrolments') }} as enrolled
        on clicked.experiment = enrolled.experiment and clicked.user_id = enrolled.user_id
)

select
    experiment,
    user_id,
    'followed' as variant,
    min(day) as day,
    min(timestamp) as timestamp,
    coalesce(min(judged.timestamp) filter (where _date_only) = min(judged.timestamp), false)
        as _date_only
from judged
group by experiment, user_id
having min(judged.timestamp) filter (where is_followed) = min(judged.timestamp)
