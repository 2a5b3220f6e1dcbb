-- One row an enrolment that `exclude`, `where`, `activation` or a users table has a say in.
select
    clicked.day,
    clicked.experiment,
    clicked.user_id,
    clicked.variant,
    clicked.unit,
    clicked.timestamp,
    clicked._date_only,
    clicked.exclusion,
    clicked._has_row as has_row,
    {{ people.segments() }} as segments,
    case
        when {{ people.is_excluded() }} then 'ruled_out'
        when not {{ people.is_in_population() }} then 'outside_where'
        when rules.has_activation then 'waiting'
        else 'enrolled'
    end as outcome,
    {{ people.excluded_on() }} as excluded_on,
    {{ people.unreadable() }} as unreadable
from {{ ref('first_clicks') }} as clicked
inner join {{ ref('screening_rules') }} as rules on clicked.experiment = rules.experiment
