-- One row an event in a campaign study's days, under the person to whom it belongs.
-- Outcomes are whole millionths, so that their sums do not depend on the order of adding.
with events as (
    select
        timestamp,
        day,
        user_id,
        coalesce(experiment = {{ study.exposure | literal }}, false) as is_exposure,
        {% if study.visits is none -%}
        not is_exposure as is_visit,
        {% else -%}
        list_contains({{ study.visits | literals }}::varchar[], experiment) as is_visit,
        {% endif -%}
        {% for segment in study.segments -%}
        {{ segment | lower | identifier }} as segment_{{ loop.index0 }},
        {% endfor -%}
        false as is_outcome,
        0::double as millionths
    from {{ ref('clicks') }}

    union all by name

    select
        timestamp,
        day,
        user_id,
        false as is_exposure,
        false as is_visit,
        {% if study.event -%}
        coalesce(event in {{ study.event | literals }}, false) as is_outcome,
        {% else -%}
        true as is_outcome,
        {% endif -%}
        if(is_outcome, round(1e6 * {{ 'coalesce(revenue, 0)' if study.outcome == 'revenue' else 1 }}), 0) as millionths
    from {{ ref('conversions') }}
)

select
    events.* exclude (day, user_id),
    coalesce(links.user_id, events.user_id) as person,
    events.day - {{ study.start | literal }}::date as elapsed
from events
left join {{ ref('user_links') }} as links on events.user_id = links.anonymous_id
where events.day between {{ first_day | literal }}::date and {{ last_day | literal }}::date
