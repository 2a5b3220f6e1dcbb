-- One row a click since `first_day`, with its features as level numbers and its label.
-- A conversion labels the person's last click whose window it falls in.
-- The rows stay in DuckDB, since there may be millions.
create or replace temp table fsiw_clicks as
with clicked as materialized (
    select
        clicks.click_id,
        clicks.user_id,
        clicks.timestamp,
        clicks.day,
        clicks.experiment,
        clicks._date_only,
        row_number() over () as click_number,
        coalesce(links.user_id, clicks.user_id) as person,
        coalesce(
            {{ windows.values() | list }}[
                list_position({{ windows | literals }}::varchar[], clicks.experiment)
            ],
            {{ window_days }}
        )::smallint as window_days,
        {%- for name, levels in features.items() %}
        coalesce(list_position(
            {{ levels | literals }},
            {% if name == 'variant' %}clicks.experiment || ': ' || {% endif %}
            clicks.{{ name | identifier }}
        ), 0)::utinyint as code_{{ loop.index0 }},
        {%- endfor %}
        hour(timezone({{ timezone | literal }}, clicks.timestamp))::utinyint as code_hour
    from {{ ref('clicks') }} as clicks
    left join {{ ref('user_links') }} as links on clicks.user_id = links.anonymous_id
    where clicks.day >= {{ first_day | literal }}
),

converted as materialized (
    select distinct
        conversions.day,
        conversions._date_only,
        coalesce(links.user_id, conversions.user_id) as person,
        -- A bare date may stand for any time of its day, so it follows that day's clicks.
        if(
            conversions._date_only,
            timezone({{ timezone | literal }}, (conversions.day + 1)::timestamp)
            - interval 1 microsecond,
            conversions.timestamp
        ) as converted_at
    from {{ ref('conversions') }} as conversions
    left join {{ ref('user_links') }} as links on conversions.user_id = links.anonymous_id
    where
        conversions.day >= {{ first_day | literal }}
        {% if event is not none %}and conversions.event = {{ event | literal }}{% endif %}
),

-- Clicks at one instant are ordered by their content, so that the files' order cannot matter.
candidates as materialized (
    select
        person,
        window_days,
        timestamp,
        max(day) as day,
        arg_max(
            { 'number': click_number, 'date_only': _date_only },
            (experiment, click_id, user_id, _date_only, *columns('^code_'))
        ) as click
    from clicked
    where person in (select converted.person from converted)
    group by all
),

searches as (
    select
        converted.*,
        windows.window_days
    from converted
    inner join (select distinct person, window_days from candidates) as windows
        on converted.person = windows.person
),

attributed as (
    select
        candidates.click.number as click_number,
        least(searches.day - candidates.day, candidates.window_days) as lag
    from searches
    asof inner join candidates
        on
            searches.person = candidates.person
            and searches.window_days = candidates.window_days
            and searches.converted_at >= candidates.timestamp
    where
        case
            when searches._date_only or candidates.click.date_only
                then searches.day - candidates.day
            else (epoch_us(searches.converted_at) - epoch_us(candidates.timestamp)) / 86400e6
        end <= candidates.window_days
    qualify row_number() over (
        partition by searches.person, searches.converted_at, searches._date_only
        order by candidates.timestamp desc, candidates.window_days asc
    ) = 1
),

labels as (
    select
        click_number,
        min(lag) as lag
    from attributed
    group by all
)

select
    clicked.* exclude (click_number, person, day, _date_only),
    ({{ run_day | literal }}::date - clicked.day)::smallint as age,
    coalesce(labels.lag, {{ unconverted }})::smallint as lag
from clicked
left join labels on clicked.click_number = labels.click_number
