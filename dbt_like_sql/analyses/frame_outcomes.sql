-- For the Python API: one row a variant and enrolment day, with its `users`; then one row a
-- conversion in the window, in order of `user` and time. The session's time zone defines a day.
with clicked as (
    select
        user_id::varchar as user_id,
        variant::varchar as variant,
        timestamp::timestamptz as clicked_at,
        len(timestamp::varchar) = 10 as date_only
    from clicks
    where variant::varchar <> '' and clicked_at::date <= {{ as_of | literal }}
),

enrolled as materialized (
    select
        user_id,
        unnest(min({ 'clicked_at': clicked_at, 'variant': variant, 'date_only': date_only }))
    from clicked
    group by user_id
    {% if without_crossers %}having min(variant) = max(variant){% endif %}
),

converted as (
    select
        user_id::varchar as user_id,
        timestamp::timestamptz as converted_at,
        len(timestamp::varchar) = 10 as date_only,
        {% if has_revenue %}coalesce(revenue::double, 0){% else %}0{% endif %} as revenue
    from conversions
    where converted_at::date <= {{ as_of | literal }}
),

attributed as (
    select
        enrolled.variant,
        converted.revenue,
        converted.converted_at,
        {{ as_of | literal }}::date - enrolled.clicked_at::date as age,
        converted.converted_at::date - enrolled.clicked_at::date as calendar_days,
        dense_rank() over (order by enrolled.user_id) as user
    from enrolled
    inner join converted on enrolled.user_id = converted.user_id
    where
        case
            when enrolled.date_only or converted.date_only then calendar_days
            else (epoch_us(converted.converted_at) - epoch_us(enrolled.clicked_at)) / 86400e6
        end between 0 and {{ window_days }}
)

select
    variant,
    {{ as_of | literal }}::date - clicked_at::date as age,
    count(*) as users
from enrolled
group by all
union all by name
select
    * exclude (calendar_days),
    least(calendar_days, {{ window_days }}) as lag
from attributed
order by "user", converted_at, revenue, variant, age
