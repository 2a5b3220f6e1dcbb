-- One row a click since `first_day`, with its features as level numbers, and no label yet.
with kept as ({{ clicks }})

select
    clicks.click_id,
    clicks.user_id,
    clicks.timestamp,
    clicks.experiment,
    clicks._date_only,
    nullif(clicks._person, clicks.user_id) as linked_id,
    coalesce(
        {{ windows.values() | list }}[
            list_position({{ windows | literals }}::varchar[], clicks.experiment)
        ],
        {{ window_days }}
    )::smallint as window_days,
    {%- for name, levels in features.items() %}
        coalesce(list_position(
            {{ levels | literals }},
            {% if name == 'variant' %}clicks.experiment || ': ' || {% endif %}
            clicks.{{ name | identifier }}
        ), 0)::utinyint as code_{{ loop.index0 }},
    {%- endfor %}
    hour(timezone({{ timezone | literal }}, clicks.timestamp))::utinyint as code_hour,
    ({{ run_day | literal }}::date - clicks.day)::smallint as age,
    {{ unconverted }}::smallint as lag
from {{ with_person('kept') }} as clicks
where clicks.day >= {{ first_day | literal }}
