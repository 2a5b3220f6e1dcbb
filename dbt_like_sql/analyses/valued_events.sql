-- One row a kind of conversion: its days, if it earns or converts, and a currency with no rate.
select
    event,
    min(day) as first_day,
    max(day) as last_day,
    coalesce(bool_or(revenue > 0), false) as earns,
    bool_or(not _is_refund) as converts,
    min(_unconverted) as unconverted
from {{ ref('conversions') }}
where day between {{ first_day | literal }}::date and {{ last_day | literal }}::date
group by all
order by event
