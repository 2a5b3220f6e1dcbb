-- One row a page that a roll-out check follows: how many ids have clicked it.
-- sqlfluff:templater:jinja:context:pages:["lp", "home"]
select
    experiment as page,
    count(distinct hash(user_id)) as ids
from {{ ref('clicks') }}
where experiment in {{ pages | literals }} and day <= {{ last_day | literal }}::date
group by all
