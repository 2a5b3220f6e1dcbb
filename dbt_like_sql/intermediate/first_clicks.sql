-- One row an enrolment, with the attributes of its click and of its user at that moment.
-- A variant can change who logs in, so a later login fills only the columns `later:NAME`.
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
),

-- The empty branch gives an attribute that the table lacks as a blank.
users as materialized (
    select * replace (coalesce(timestamp, '-infinity') as timestamp)
    from {{ ref('user_attributes') }}
    union all by name
    select
        {% for name in people.attributes -%}
            null::varchar as {{ people.user_column(name) }},
        {% endfor -%}
        null::varchar as user_id
    where false
)

select
    clicked.day,
    clicked.experiment,
    clicked.user_id,
    clicked.variant,
    clicked.unit,
    clicked.timestamp,
    clicked._date_only,
    clicked.exclusion,
    coalesce(links.first_seen <= clicked.timestamp, false) as is_linked,
    if(is_linked, null, links.day) as logged_in_on,
    own.user_id is not null or (is_linked and person.user_id is not null) as has_row,
    {% for name in people.attributes -%}
        {% set on_click = 'clicked.' ~ people.on_click(name) -%}
        {% set column = people.user_column(name) -%}
        coalesce({{ on_click }}, own.{{ column }}, if(is_linked, person.{{ column }}, null))
            as {{ people.now(name) }},
        coalesce({{ on_click }}, own.{{ column }}, person.{{ column }})
            as {{ people.later(name) }},
    {% endfor -%}
    if(is_linked, links.user_id, clicked.user_id) as known_id,
    coalesce(links.user_id, clicked.user_id) as later_id
from clicked
left join {{ ref('user_links') }} as links on clicked.user_id = links.anonymous_id
asof left join users as own on clicked.user_id = own.user_id and clicked.timestamp >= own.timestamp
asof left join users as person
    on links.user_id = person.user_id and clicked.timestamp >= person.timestamp
