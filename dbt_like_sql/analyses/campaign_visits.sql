-- One row a first click on a campaign, or a day on the site of a user who had not yet clicked.
-- sqlfluff:templater:jinja:context:days:20
-- sqlfluff:templater:jinja:context:max_rows:1000
with user_days as (
    select
        users.place,
        users.click_day,
        events.elapsed,
        bool_or(events.is_visit) as visited,
        sum(events.millionths) as millionths
    from campaign_events as events
    inner join campaign_users as users on events.person = users.person
    where events.elapsed >= 0 and users.is_known
    group by all
),

at_risk as (
    select
        place,
        elapsed,
        coalesce(elapsed = click_day, false) as clicked,
        sum(millionths) over (partition by place order by elapsed desc)
        / {{ 1e6 * days }} as outcome
    from user_days
    qualify clicked or (visited and coalesce(elapsed < click_day, true))
)

select *
from at_risk
-- Past the limit, whole people are sampled: multiples of the golden ratio spread evenly.
qualify clicked or (place * 0.6180339887::double) % 1 < {{ max_rows }} / count(*) over ()
order by place, elapsed
