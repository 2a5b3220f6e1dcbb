-- One row an enrolment, with the attributes of its click and of its user at that moment.
with enrolled as (
    select * from {{ ref('exposures') }}
    where outcome = 'enrolled' and experiment in {{ people.described | literals }}
),

clicked as (
    select
        {% for name in people.attributes -%}
            {{ attribute(name) }} as {{ people.on_click(name) }},
        {% endfor -%}
        enrolled.*
    from enrolled
    {% if people.reads_clicks -%}
        inner join {{ ref('clicks') }} as clicks
            on
                enrolled.experiment = clicks.experiment
                and enrolled.user_id = clicks.user_id
                and enrolled.timestamp = clicks.timestamp
                and enrolled.variant = {{ variant_shown() }}
                and enrolled.unit is not distinct from {{ unit_value() }}
        qualify row_number() over (
            partition by enrolled.experiment, enrolled.user_id, enrolled.unit
            order by
                clicks._line
                {%- for name in people.attributes %}, {{ attribute(name) }}{% endfor %}
        ) = 1
    {%- endif %}
)

select * from {{ with_attributes('clicked') }}
