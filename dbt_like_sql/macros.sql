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
    {%- for name, id, enrolled_id in [
        ("own", "clicked.user_id", "enrolled.user_id"),
        (
            "linked",
            person_on("clicked", "clicked.day"),
            person_on("enrolled", known_on("enrolled", "converted")),
        ),
    ] %}
    asof left join (
        select experiment, {{ id }} as id, timestamp, arg_max(unit, (_line, unit)) as unit
        from {{ with_person(clicks) }} as clicked
        where unit is not null and variant is not null
        group by all
    ) as {{ name }}
        on enrolled.experiment = {{ name }}.experiment and {{ enrolled_id }} = {{ name }}.id
        and {{ converted_at }} >= {{ name }}.timestamp
    {%- endfor %}
    where
        enrolled.unit is null
        or {{ converted_at }} < enrolled.timestamp
        or enrolled.unit = if(linked.timestamp > own.timestamp, linked.unit, own.unit)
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
        else greatest({{ conversion }}.day, {{ joined_on(click, conversion) }})
    end
{%- endmacro %}

{# For rows of `with_person` with two ids of one person: the first day on which one id named both. #}
{% macro joined_on(one, other) -%}
    if(
        {{ one }}._chain is null and {{ other }}._chain is null,
        greatest({{ one }}._linked_on, {{ other }}._linked_on),
        list_min(flatten([
            [
                greatest(ours.day, theirs.day)
                for theirs in {{ names_of(other) }} if theirs.user_id = ours.user_id
            ]
            for ours in {{ names_of(one) }}
        ]))
    )
{%- endmacro %}

{# The ids that have named a row's person, each with its first day. #}
{% macro names_of(row) -%}
    list_concat(
        [
            {'user_id': {{ row }}.user_id, 'day': null::date},
            {'user_id': {{ row }}._person, 'day': {{ row }}._linked_on}
        ],
        [{'user_id': step.user_id, 'day': step.day} for step in {{ row }}._chain]
    )
{%- endmacro %}

{# The id that named a row's person on that day. A later login does not change it. #}
{% macro person_on(row, day) -%}
    case
        when {{ row }}._linked_on <= {{ day }} then {{ row }}._person
        when {{ row }}._chain is null then {{ row }}.user_id
        else coalesce(
            [step.user_id for step in {{ row }}._chain if step.day <= {{ day }}][-1],
            {{ row }}.user_id
        )
    end
{%- endmacro %}

{# One chain of logins, and then that of its last id. After the first step, only each day's last
   is kept, so that a chain cannot be much longer than the log has days. #}
{% macro joined_chains(near, far) -%}
    list_transform(
        [list_concat({{ near }}, list_transform({{ far }}, lambda step: {
            'user_id': step.user_id,
            'day': greatest(step.day, {{ near }}[-1].day),
            'first_seen': greatest(step.first_seen, {{ near }}[-1].first_seen)
        }))],
        lambda steps: list_filter(
            steps, lambda step, place: place = 1 or step.day is distinct from steps[place + 1].day
        )
    )[1]
{%- endmacro %}

{# The rows, with the person that each id belongs to and the day from which that is known. #}
{% macro with_person(rows) -%}
    (
        select
            events.*,
            coalesce(links.user_id, events.user_id) as _person,
            links.day as _linked_on,
            links.chain as _chain
        from {{ rows }} as events
        left join {{ ref('user_links') }} as links on events.user_id = links.anonymous_id
    )
{%- endmacro %}

{# Clicks that have the columns `click:NAME`, with their users' attributes at that moment.
   A variant can change who logs in, so a later login fills only the columns `later:NAME`.
   Along a chain of logins, the nearest id that has a row gives the attributes. #}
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
        ),

        along_chains as (
            select users.* replace (steps.anonymous_id as user_id), steps._step
            from (
                select anonymous_id, unnest(chain) as _step, generate_subscripts(chain, 1) as place
                from {{ ref('user_links') }}
                where chain is not null
            ) as steps
            inner join users on steps._step.user_id = users.user_id
            qualify coalesce(users.timestamp < min(users.timestamp) over (
                partition by steps.anonymous_id order by steps.place
                range between unbounded preceding and 1 preceding
            ), true)
        ),

        accounts as (
            select *, false as _is_chained from users
            union all by name
            select * exclude (_step), true as _is_chained, _step.day as _day, _step.first_seen as _seen
            from along_chains
        ),

        links as (
            select
                anonymous_id,
                coalesce(chain[1].user_id, user_id) as user_id,
                coalesce(chain[1].day, day) as day,
                coalesce(chain[1].first_seen, first_seen) as first_seen,
                chain is not null as is_chained,
                chain
            from {{ ref('user_links') }}
        )

        select
            clicked.*,
            coalesce(coalesce(person._seen, links.first_seen) <= clicked.timestamp, false)
                as _is_linked,
            if(_is_linked, null, coalesce(person._day, links.day)) as _logged_in_on,
            links.chain as _logins,
            own.user_id is not null or (_is_linked and person.user_id is not null) as _has_row,
            {% for name in people.attributes -%}
                {% set on_click = 'clicked.' ~ people.on_click(name) -%}
                {% set column = people.user_column(name) -%}
                coalesce({{ on_click }}, own.{{ column }}, if(_is_linked, person.{{ column }}, null))
                    as {{ people.now(name) }},
                coalesce({{ on_click }}, own.{{ column }}, person.{{ column }})
                    as {{ people.later(name) }},
            {% endfor -%}
            if(links.first_seen <= clicked.timestamp, links.user_id, clicked.user_id) as _known_id,
            coalesce(links.user_id, clicked.user_id) as _later_id
        from {{ clicks }} as clicked
        left join links on clicked.user_id = links.anonymous_id
        asof left join users as own
            on clicked.user_id = own.user_id and clicked.timestamp >= own.timestamp
        asof left join accounts as person
            on if(links.is_chained, links.anonymous_id, links.user_id) = person.user_id
            and links.is_chained = person._is_chained
            and clicked.timestamp >= person.timestamp
    )
{%- endmacro %}
