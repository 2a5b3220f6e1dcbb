-- One row a click that has converted, with its lag.
-- A conversion labels the person's last click whose window it falls in.
-- sqlfluff:templater:jinja:context:sales:from conversions
with sales as ({{ sales }}),

clicked as (
    select
        *,
        rowid as click_number,
        coalesce(linked_id, user_id) as person,
        {{ run_day | literal }}::date - age as day
    from fsiw_stored
),

converted as materialized (
    select distinct
        conversions.day,
        conversions._date_only,
        conversions._person as person,
        -- A bare date may stand for any time of its day, so it follows that day's clicks.
        if(
            conversions._date_only,
            timezone({{ timezone | literal }}, (conversions.day + 1)::timestamp)
            - interval 1 microsecond,
            conversions.timestamp
        ) as timestamp
    from {{ with_person('sales') }} as conversions
    where conversions._is_sale and conversions.day >= {{ first_day | literal }}
),

-- Clicks at one instant are ordered by their content, so that the files' order cannot matter.
candidates as materialized (
    select
        person,
        window_days,
        timestamp,
        max(day) as day,
        unnest(arg_max(
            { 'click_number': click_number, '_date_only': _date_only },
            (experiment, click_id, user_id, _date_only, *columns('^code_'))
        ))
    from clicked
    where clicked.person in (select converted.person from converted)
    group by person, window_days, timestamp
),

windows as (
    select distinct
        person,
        window_days
    from candidates
),

searches as (
    select
        converted.*,
        windows.window_days
    from converted
    inner join windows on converted.person = windows.person
),

attributed as (
    select
        candidates.click_number,
        least(searches.day - candidates.day, candidates.window_days) as lag
    from searches
    asof inner join candidates
        on
            searches.person = candidates.person
            and searches.window_days = candidates.window_days
            and searches.timestamp >= candidates.timestamp
    where {{ elapsed_days('candidates', 'searches') }} <= candidates.window_days
    qualify row_number() over (
        partition by searches.person, searches.timestamp, searches._date_only
        order by candidates.timestamp desc, candidates.window_days asc
    ) = 1
)

select
    click_number,
    min(lag) as lag
from attributed
group by all
