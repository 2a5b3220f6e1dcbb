-- One row a click on a declared experiment. A click that cannot enrol has no variant.
with shown as (
    select
        clicks.day,
        clicks.experiment,
        clicks.user_id,
        clicks.timestamp,
        clicks._line,
        clicks._date_only,
        rules.is_multivariate,
        {{ variant_shown() }} as variant,
        {{ segment_values() }} as segments,
        {{ unit_value() }} as unit,
        rules.has_unit,
        clicks.day between rules.first_day and rules.last_day as in_period
    from {{ ref('clicks') }} as clicks
    inner join {{ ref('enrolment_rules') }} as rules on clicks.experiment = rules.experiment
),

checked as (
    select
        shown.*,
        case
            when not shown.in_period then 'outside_period'
            when if(shown.is_multivariate, shown.variant, declared.variant) is null
                then 'undeclared_variant'
            when shown.has_unit and shown.unit is null then 'no_unit'
        end as exclusion
    from shown
    left join {{ ref('declared_variants') }} as declared
        on shown.experiment = declared.experiment and shown.variant = declared.variant
)

select
    day,
    experiment,
    user_id,
    timestamp,
    _line,
    _date_only,
    segments,
    in_period,
    exclusion,
    if(exclusion is null, unit, null) as unit,
    if(exclusion is null, variant, null) as variant
from checked
