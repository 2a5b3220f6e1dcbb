{# A multivariate test's pattern, from its factor columns or else from `variant`. #}
{% macro pattern(factors) -%}
    {%- for factor, levels in factors.items() -%}
        list_filter(
            [coalesce({{ attribute(factor) }}, if(
                len(string_split(clicks.variant, '/')) = {{ factors | length }},
                split_part(clicks.variant, '/', {{ loop.index }}),
                null
            ))],
            lambda level: level in {{ levels | literals }}
        )[1]
        {%- if not loop.last %} || '/' || {% endif -%}
    {%- endfor -%}
{%- endmacro %}

{% macro variant_shown() -%}
    case
        {% for experiment in experiments if experiment.factors -%}
        when clicks.experiment = {{ experiment.name | literal }} then {{ pattern(experiment.factors) }}
        {% else -%}
        when false then null
        {% endfor -%}
        else clicks.variant
    end
{%- endmacro %}

{% macro segment_values() -%}
    case
        {% for experiment in experiments if experiment.segments -%}
        when clicks.experiment = {{ experiment.name | literal }} then to_json([
            {%- for segment in experiment.segments %}{{ attribute(segment) }}, {% endfor -%}
        ])::varchar
        {% else -%}
        when false then null::varchar
        {% endfor -%}
    end
{%- endmacro %}

{# What the metrics of the `enrolled` user's experiment read from the `converted` row. #}
{% macro readings() -%}
    case
        {% for experiment in experiments if experiment.readings -%}
        when enrolled.experiment = {{ experiment.name | literal }} then [
            {%- for reading in experiment.readings %}converted._readings.{{ reading.key }}, {% endfor -%}
        ]
        {% else -%}
        when false then null
        {% endfor -%}
    end
{%- endmacro %}

{% macro unit_value() -%}
    case
        {% for experiment in experiments if experiment.unit -%}
        when clicks.experiment = {{ experiment.name | literal }}
            then {{ unit_of_click(experiment.unit) }}
        {% else -%}
        when false then null::varchar
        {% endfor -%}
    end
{%- endmacro %}

{# A user enrols once or, in an experiment with a unit, once in each unit. #}
{% macro same_enrolment(one, other, id="user_id") -%}
    {{ one }}.experiment = {{ other }}.experiment and {{ one }}.{{ id }} = {{ other }}.{{ id }}
    {%- if has_units %} and {{ one }}.unit is not distinct from {{ other }}.unit{% endif %}
{%- endmacro %}

{# Follows a join of `enrolled` and `converted`. Of a user's units, a conversion belongs to that of
   their latest click: under the enrolled id, or another that was known by then to be theirs.
   One with a bare date comes at the end of its day. #}
{% macro in_latest_unit(clicks) -%}
    {%- set converted_at -%}
        converted.timestamp + to_seconds(if(converted._date_only, 86399, 0))
    {%- endset -%}
    {%- for name, id, known in [
        ("own", "user_id", "true"), ("linked", "_person", "coalesce(_linked_on <= day, true)")
    ] %}
    asof left join (
        select experiment, {{ id }}, timestamp, arg_max(unit, (_line, unit)) as unit
        from {{ with_person(clicks) }}
        where unit is not null and variant is not null and {{ known }}
        group by all
    ) as {{ name }}
        on enrolled.experiment = {{ name }}.experiment and enrolled.{{ id }} = {{ name }}.{{ id }}
        and {{ converted_at }} >= {{ name }}.timestamp
    {%- endfor %}
    where
        enrolled.unit is null
        or {{ converted_at }} < enrolled.timestamp
        or enrolled.unit = if(
            linked.timestamp > own.timestamp
            and coalesce(enrolled._linked_on <= {{ known_on("enrolled", "converted") }}, true),
            linked.unit,
            own.unit
        )
{%- endmacro %}

{# Days from a click to a conversion: elapsed time or, if either is a bare date, calendar days. #}
{% macro elapsed_days(click, conversion) -%}
    case
        when {{ click }}._date_only or {{ conversion }}._date_only
            then {{ conversion }}.day - {{ click }}.day
        else (epoch_us({{ conversion }}.timestamp) - epoch_us({{ click }}.timestamp)) / 86400e6
    end
{%- endmacro %}

{# The day from which a conversion is known to belong to the person who clicked. #}
{% macro known_on(click, conversion) -%}
    case
        when {{ click }}.user_id = {{ conversion }}.user_id then {{ conversion }}.day
        else greatest({{ conversion }}.day, {{ conversion }}._linked_on, {{ click }}._linked_on)
    end
{%- endmacro %}

{# The rows, with the person that each id belongs to and the day from which that is known. #}
{% macro with_person(rows) -%}
    (
        select events.*, coalesce(links.user_id, events.user_id) as _person, links.day as _linked_on
        from {{ rows }} as events
        left join {{ ref('user_links') }} as links on events.user_id = links.anonymous_id
    )
{%- endmacro %}

{# Clicks that have the columns `click:NAME`, with their users' attributes at that moment.
   A variant can change who logs in, so a later login fills only the columns `later:NAME`. #}
{% macro with_attributes(clicks) -%}
    (
        -- The empty branch gives an attribute that the table lacks as a blank.
        with users as materialized (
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
            clicked.*,
            coalesce(links.first_seen <= clicked.timestamp, false) as _is_linked,
            if(_is_linked, null, links.day) as _logged_in_on,
            own.user_id is not null or (_is_linked and person.user_id is not null) as _has_row,
            {% for name in people.attributes -%}
                {% set on_click = 'clicked.' ~ people.on_click(name) -%}
                {% set column = people.user_column(name) -%}
                coalesce({{ on_click }}, own.{{ column }}, if(_is_linked, person.{{ column }}, null))
                    as {{ people.now(name) }},
                coalesce({{ on_click }}, own.{{ column }}, person.{{ column }})
                    as {{ people.later(name) }},
            {% endfor -%}
            if(_is_linked, links.user_id, clicked.user_id) as _known_id,
            coalesce(links.user_id, clicked.user_id) as _later_id
        from {{ clicks }} as clicked
        left join {{ ref('user_links') }} as links on clicked.user_id = links.anonymous_id
        asof left join users as own
            on clicked.user_id = own.user_id and clicked.timestamp >= own.timestamp
        asof left join users as person
            on links.user_id = person.user_id and clicked.timestamp >= person.timestamp
    )
{%- endmacro %}
