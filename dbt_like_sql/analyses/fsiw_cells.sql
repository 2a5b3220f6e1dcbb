-- One row for the labelled clicks that share their features, window, age and lag.
with cells as (
    select
        window_days,
        columns('^code_'),
        age,
        lag,
        count(*) as clicks
    from fsiw_clicks
    group by all
)

select
    *,
    dense_rank() over (order by window_days, row(*columns('^code_'))) - 1 as profile
from cells
order by profile, age, lag
