-- One row a page and day of first click: the people whom a roll-out check follows. None leaves.
-- sqlfluff:templater:jinja:context:start:2026-03-01
-- sqlfluff:templater:jinja:context:never:1000
select
    experiment as page,
    variant,
    day - {{ start | literal }}::date as day,
    {{ never }} as left_on,
    count(*) as users
from rollout_clicks
group by all
