-- One row a day, experiment and variant, whether or not they are declared or still enrolling.
select
    clicks.day,
    clicks.experiment,
    {{ variant_shown() }} as variant,
    count(distinct if(rules.has_unit, {{ unit_value() }}, clicks.user_id)) as visitors
from {{ ref('clicks') }} as clicks
left join {{ ref('enrolment_rules') }} as rules on clicks.experiment = rules.experiment
where clicks.experiment is not null
group by all
