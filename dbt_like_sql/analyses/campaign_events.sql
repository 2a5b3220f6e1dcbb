-- One row an event in a campaign study's days, under the person to whom it belongs.
-- Logins after `as_of` play no part, so a study that has settled stays as it is.
-- Outcomes are whole millionths, so that their sums do not depend on the order of adding.
-- sqlfluff:templater:jinja:context:exposure:summer
-- sqlfluff:templater:jinja:context:visits:["home"]
-- sqlfluff:templater:jinja:context:on_click:["device"]
-- sqlfluff:templater:jinja:context:sales:from conversions
-- sqlfluff:templater:jinja:context:outcome:revenue
-- sqlfluff:templater:jinja:context:start:2026-06-30
-- sqlfluff:templater:jinja:context:first_day:2026-01-01
-- sqlfluff:templater:jinja:context:last_day:2026-07-19
-- sqlfluff:templater:jinja:context:as_of:2026-07-20
{% set today = "date '%s'" % as_of -%}
with sales as ({{ sales }}),

events as (
    select
        timestamp,
        day,
        user_id,
        coalesce(experiment = {{ exposure | literal }}, false) as is_exposure,
        {% if visits is none -%}
            coalesce(experiment <> {{ exposure | literal }}, true) as is_visit,
        {% else -%}
            list_contains({{ visits | literals }}::varchar[], experiment) as is_visit,
        {% endif -%}
        {% for column in on_click -%}
            {{ column }} as attribute_{{ loop.index0 }},
        {% endfor -%}
        true as is_click,
        false as is_outcome,
        false as is_refund,
        0::double as amount
    from {{ ref('clicks') }}

    union all by name

    select
        timestamp,
        day,
        user_id,
        false as is_exposure,
        false as is_visit,
        _is_refund as is_refund,
        _is_sale as is_outcome,
        {{ 'coalesce(revenue, 0)' if outcome == 'revenue' else 1 }} as amount
    from sales
)

select
    events.* exclude (_person, _linked_on, _chain),
    if(events.is_outcome, round(1e6 * events.amount), 0) as millionths,
    {{ person_on('events', today) }} as person,
    coalesce(case
        when events._linked_on <= {{ today }} then events._linked_on
        when events._chain is not null
            then list_filter(events._chain, lambda step: step.day <= {{ today }})[-1].day
    end < {{ start | literal }}::date, true) as is_identified,
    events.day - {{ start | literal }}::date as elapsed
from {{ with_person('events') }} as events
where events.day between {{ first_day | literal }}::date and {{ last_day | literal }}::date
