-- One row an enrolment that later proved to have crossed variants, to be a person's second, or
-- to be of a user whom `exclude` names.
with crossed as (
    select
        experiment,
        user_id,
        enrolled_on,
        variant,
        segments,
        unit,
        min(day) as crossed_on
    from {{ ref('crossovers') }}
    group by all
),

linked as materialized (
    select
        *,
        person as _person
    from {{ ref('linked_enrolments') }}
),

twins as (
    select
        earlier.experiment,
        earlier.unit,
        earlier.user_id as earlier_id,
        later.user_id,
        earlier.variant = later.variant as same_variant,
        greatest(later.enrolled_on, {{ joined_on('earlier', 'later') }}) as known_on
    from linked as earlier
    inner join linked as later on {{ same_enrolment('earlier', 'later', 'person') }}
    where (earlier.timestamp, earlier.user_id) < (later.timestamp, later.user_id)
),

-- The later id gives way, and any other variant that it saw counts against the earlier one.
consequences as (
    select
        experiment,
        user_id,
        unit,
        known_on as merged_on
    from twins
    union all by name
    select
        twins.experiment,
        twins.earlier_id as user_id,
        twins.unit,
        greatest(twins.known_on, if(twins.same_variant, crossed.crossed_on, null)) as crossed_on
    from twins
    left join crossed on {{ same_enrolment('twins', 'crossed') }}
    where not twins.same_variant or crossed.crossed_on is not null
),

facts as (
    select * from crossed
    union all by name
    select
        consequences.*,
        linked.enrolled_on,
        linked.variant,
        linked.segments
    from consequences
    inner join linked on {{ same_enrolment('consequences', 'linked') }}
),

departed as materialized (
    select
        experiment,
        user_id,
        enrolled_on,
        variant,
        segments,
        unit,
        min(crossed_on) as crossed_on,
        min(merged_on) as merged_on
    from facts
    group by all
),

screened as (
    select * from {{ ref('screenings') }}
    where outcome = 'enrolled'
    union all by name
    select * from {{ ref('first_activations') }}
)

select departed.* from departed
anti join {{ ref('screening_rules') }} as rules on departed.experiment = rules.experiment
union all by name
-- Only those who were let in can leave, and not before they activated.
select
    screened.experiment,
    screened.user_id,
    screened.day as enrolled_on,
    screened.variant,
    screened.segments,
    screened.unit,
    if(departed.crossed_on < screened.day, screened.day, departed.crossed_on) as crossed_on,
    if(departed.merged_on < screened.day, screened.day, departed.merged_on) as merged_on,
    if(screened.excluded_on < screened.day, screened.day, screened.excluded_on) as excluded_on
from screened
left join departed on {{ same_enrolment('screened', 'departed') }}
where departed.user_id is not null or screened.excluded_on is not null
