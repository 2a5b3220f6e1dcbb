-- One row a person in a campaign study's sample: their past by window, and their outcome.
-- sqlfluff:templater:jinja:context:windows:[[-60, -30], [-30, 0]]
-- sqlfluff:templater:jinja:context:segments:["device"]
-- sqlfluff:templater:jinja:context:days:20
-- sqlfluff:templater:jinja:context:on_user:["device"]
-- sqlfluff:templater:jinja:context:is_excluded:false
-- sqlfluff:templater:jinja:context:start:2026-06-30
with people as (
    select
        person,
        {% for first, after in windows -%}
            {% set n = loop.index0 -%}
            {% set within = 'elapsed >= %d and elapsed < %d' % (first, after) -%}
            sum(if({{ within }}, millionths, 0)) / {{ 1e6 * (after - first) }} as history_{{ n }},
            count(if({{ within }} and is_outcome and not is_refund, 1, null))::integer
                as purchases_{{ n }},
            count(if({{ within }} and is_visit, 1, null))::integer as visits_{{ n }},
        {% endfor -%}
        {% for _ in on_user -%}
            {% set name = 'attribute_%d' % loop.index0 -%}
            {% if loop.index0 < segments | length -%}
                arg_max({{ name }}, (timestamp, {{ name }}))
                filter (where elapsed < 0 and {{ name }} <> '') as {{ name }},
            {% else -%}
                arg_min_null({{ name }}, (timestamp, {{ name }}))
                filter (where is_click) as {{ name }},
            {% endif -%}
        {% endfor -%}
        bool_or(elapsed < 0 and is_identified) as was_identified,
        sum(if(elapsed >= 0, millionths, 0)) / {{ 1e6 * days }} as outcome,
        min(if(is_exposure and elapsed >= 0, elapsed, null)) as click_day,
        bool_or(is_exposure and elapsed < 0) as clicked_early,
        bool_or(elapsed < 0) as is_known
    from campaign_sampled_events
    group by person
),

users as (
    select
        {% for column in on_user -%}
            {{ column }} as held_{{ loop.index0 }},
        {% endfor -%}
        user_id
    from {{ ref('user_attributes') }}
    where day < {{ start | literal }}::date and {{ 'true' if on_user else 'false' }}
    qualify row_number() over (partition by user_id order by timestamp desc nulls last) = 1
)

-- The campaign may bring about a login, so a user's row gives segments only if one came before it.
select
    people.person,
    campaign_sample.weight,
    campaign_sample.is_visitor,
    columns('^(outcome|click_day|clicked_early|is_known|(history|purchases|visits)_\d+)$'),
    {% for _ in segments -%}
        coalesce(people.attribute_{{ loop.index0 }}, if(
            people.was_identified, users.held_{{ loop.index0 }}, null
        )) as segment_{{ loop.index0 }},
    {% endfor -%}
    row_number() over (order by not people.is_known, people.person) - 1 as place
from people
inner join campaign_sample on people.person = campaign_sample.person
left join users on people.person = users.user_id
where not {{ is_excluded }}
