-- The first day on which an id that clicked is in the users table, but for its case, its leading
-- zeros or the `.0` that a table of numbers gives it.
-- sqlfluff:templater:jinja:context:experiment:lp
{% set plain = "ltrim(lower(if(user_id like '%.0', user_id[:-3], user_id)), '0')" %}
with clicked as (
    select
        day,
        user_id,
        {{ plain }} as id
    from {{ ref('clicks') }}
    where
        experiment = {{ experiment | literal }}
        and day between {{ first_day | literal }}::date and {{ last_day | literal }}::date
),

known as (
    select
        day,
        user_id,
        {{ plain }} as id
    from {{ ref('user_attributes') }}
    where day <= {{ last_day | literal }}::date
)

select min(greatest(clicked.day, known.day)) as day
from clicked
inner join known on clicked.id = known.id and clicked.user_id <> known.user_id
