-- For the Python API: one row a variant and enrolment day, with its `users`; then one row a
-- conversion in the window, in order of `user` and time. The session's time zone defines a day.
-- sqlfluff:templater:jinja:context:as_of:2026-03-01
-- sqlfluff:templater:jinja:context:window_days:7
-- sqlfluff:templater:jinja:context:has_revenue:true
-- sqlfluff:templater:jinja:context:without_crossers:true
{% set common -%}
user_id::varchar as user_id,
timestamp::timestamptz as timestamp,
timestamp::timestamptz::date as day,
len(timestamp::varchar) = 10 as _date_only
{%- endset %}
with clicked as (
    select
        {{ common }},
        variant::varchar as variant
    from clicks
),

enrolled as materialized (
    select
        user_id,
        unnest(min({
            'timestamp': timestamp, 'variant': variant, 'day': day, '_date_only': _date_only
        }))
    from clicked
    where variant <> '' and day <= {{ as_of | literal }}
    group by user_id
    {% if without_crossers %}having min(variant) = max(variant){% endif %}
),

converted as (
    select
        {{ common }},
        {% if has_revenue %}coalesce(revenue::double, 0){% else %}0{% endif %} as revenue
    from conversions
),

attributed as (
    select
        enrolled.variant,
        converted.revenue,
        converted.timestamp as converted_at,
        {{ as_of | literal }}::date - enrolled.day as age,
        least(converted.day - enrolled.day, {{ window_days }}) as lag,
        dense_rank() over (order by enrolled.user_id) as user
    from enrolled
    inner join converted on enrolled.user_id = converted.user_id
    where
        converted.day <= {{ as_of | literal }}
        and {{ elapsed_days('enrolled', 'converted') }} between 0 and {{ window_days }}
)

select
    variant,
    {{ as_of | literal }}::date - day as age,
    count(*) as users
from enrolled
group by all
union all by name
select * from attributed
order by "user", converted_at, revenue, variant, age
