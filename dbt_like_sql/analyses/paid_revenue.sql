-- One row a channel's label, click day and lag: the revenue whose last paid click was there.
-- sqlfluff:templater:jinja:context:named_by:utm_source
-- sqlfluff:templater:jinja:context:labels:["google"]
-- sqlfluff:templater:jinja:context:sales:from conversions
with kept as ({{ clicks }}),

sales as ({{ sales }}),

counted as (
    select *
    from {{ with_person('sales') }}
    where _is_sale and day >= {{ first_day | literal }}::date
),

-- A refund goes back to the click that its order went to, and a bare date ends with its day.
orders as (
    select
        *,
        if(
            revenue < 0 and conversion_id is not null,
            min(timestamp + to_microseconds(_date_only::bigint * 86399999999))
                over (partition by _person, conversion_id),
            timestamp + to_microseconds(_date_only::bigint * 86399999999)
        ) as ordered_at
    from counted
),

paid as (
    select
        _person,
        timestamp,
        day,
        bool_or(_date_only) as _date_only,
        max({{ named_by | identifier }}) as label
    from {{ with_person('kept') }}
    where
        day >= {{ first_day | literal }}::date
        and {{ named_by | identifier }} in (select unnest({{ labels | literals }}))
        and _person in (select counted._person from counted)
    group by all
)

select
    paid.label,
    paid.day,
    least(greatest(orders.day - paid.day, 0), {{ window_days }}) as lag,
    -- Whole millionths add up alike in any order.
    coalesce(sum(round(1e6 * orders.revenue)), 0) / 1e6 as revenue,
    count(*) filter (where orders.revenue > 0) as orders
from orders
asof inner join paid on orders._person = paid._person and orders.ordered_at >= paid.timestamp
where {{ elapsed_days('paid', 'orders') }} <= {{ window_days }}
group by all
