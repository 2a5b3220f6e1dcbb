-- One row an enrolment whose id is linked to another, with the day from which that is known.
with ids as (
    select
        anonymous_id as id,
        user_id as person,
        day as linked_on,
        chain
    from {{ ref('user_links') }}
    union all by name
    select distinct
        user_id as id,
        user_id as person
    from {{ ref('user_links') }}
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
    greatest(exposures.day, ids.linked_on) as known_on,
    ids.linked_on as _linked_on,
    ids.chain as _chain
from {{ ref('exposures') }} as exposures
inner join ids on exposures.user_id = ids.id
where exposures.outcome = 'enrolled'
