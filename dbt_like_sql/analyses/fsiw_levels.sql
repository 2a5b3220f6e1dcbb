-- One row for each of a feature's commonest values, ranked from 1.
with features as (
    select
        day,
        experiment,
        {% for attribute in attributes -%}
            {{ attribute | identifier }},
        {% endfor -%}
        experiment || ': ' || variant as variant
    from ({{ clicks }}) as clicks
    where day >= {{ first_day | literal }}
),

counted as (
    select
        _feature as feature,
        _level as level,
        count(*) as clicks,
        min(day) < max(day) as recurs
    from features
    unpivot (_level for _feature in (columns(* exclude (day))))
    group by all
)

select
    feature,
    level,
    clicks,
    recurs,
    row_number() over (partition by feature order by clicks desc, level asc) as code
from counted
qualify code <= {{ max_levels }}
order by feature, code
