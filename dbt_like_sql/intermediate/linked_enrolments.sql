-- One row an enrolment whose id is linked to another, with the day from which that is known.
with ids as (
    select
        anonymous_id as id,
        user_id as person,
        day as linked_on
    from {{ ref('user_links') }}
    union all
    select distinct
        links.user_id as id,
        links.user_id as person,
        null as linked_on
    from {{ ref('user_links') }} as links
    anti join {{ ref('user_links') }} as others on links.user_id = others.anonymous_id
)

select
    exposures.experiment,
    exposures.user_id,
    ids.person,
    exposures.timestamp,
    exposures.enrolled_on,
    exposures.variant,
    exposures.segments,
    exposures.unit,
    greatest(exposures.day, ids.linked_on) as known_on
from {{ ref('exposures') }} as exposures
inner join ids on exposures.user_id = ids.id
where exposures.outcome = 'enrolled'
