-- One row a person who was seen before a campaign or clicked it: their past by window, and outcome.
with people as (
    select
        person,
        {% for first, after in windows -%}
        {% set within = 'elapsed >= %d and elapsed < %d' % (first, after) -%}
        sum(if({{ within }}, millionths, 0)) / {{ 1e6 * (after - first) }} as history_{{ loop.index0 }},
        count(if({{ within }} and is_outcome, 1, null))::integer as purchases_{{ loop.index0 }},
        count(if({{ within }} and is_visit, 1, null))::integer as visits_{{ loop.index0 }},
        {% endfor -%}
        {% for _ in study.segments -%}
        {% set segment = 'segment_%d' % loop.index0 -%}
        max((timestamp, {{ segment }})) filter (elapsed < 0 and {{ segment }} != '')[2] as {{ segment }},
        {% endfor -%}
        sum(if(elapsed >= 0, millionths, 0)) / {{ 1e6 * days }} as outcome,
        min(if(is_exposure and elapsed >= 0, elapsed, null)) as click_day,
        bool_or(is_exposure and elapsed < 0) as clicked_early,
        bool_or(elapsed < 0) as is_known
    from campaign_events
    group by person
)

select
    *,
    row_number() over (order by not is_known, person) - 1 as place
from people
where is_known or click_day is not null
