-- One row a click on a page that a roll-out check follows. A person's first click says whether they
-- are followed: before the roll-out, the experiment's page counts only those who saw the control.
-- sqlfluff:templater:jinja:context:pages:["lp", "home"]
-- sqlfluff:templater:jinja:context:experiment:lp
-- sqlfluff:templater:jinja:context:control:A
-- sqlfluff:templater:jinja:context:start:2026-03-01
-- sqlfluff:templater:jinja:context:rollout_day:2026-04-01
with screened as ({{ clicks }})

select
    clicks.day,
    clicks.timestamp,
    clicks._date_only,
    clicks._person as user_id,
    clicks.experiment,
    if(
        clicks._is_kept and (
            clicks.experiment <> {{ experiment | literal }}
            or clicks.day < {{ start | literal }}::date
            or (clicks.day < {{ rollout_day | literal }}::date) = coalesce(
                coalesce(enrolled.variant, clicks.variant) = {{ control | literal }}, false
            )
        ),
        'followed',
        'ignored'
    ) as variant
from {{ with_person('screened') }} as clicks
left join {{ ref('enrolments') }} as enrolled
    on clicks.experiment = enrolled.experiment and clicks.user_id = enrolled.user_id
where clicks.experiment in {{ pages | literals }} and clicks.day <= {{ last_day | literal }}::date
