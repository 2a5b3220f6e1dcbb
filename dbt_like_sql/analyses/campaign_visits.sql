-- One row a first click on a campaign, or a day on the site of a user who had not yet clicked.
-- sqlfluff:templater:jinja:context:days:20
-- sqlfluff:templater:jinja:context:max_rows:1000
with user_days as (
    select
        users.place,
        users.click_day,
        users.weight > 0 as is_drawn,
        events.elapsed,
        bool_or(events.is_visit and users.is_visitor) as visited,
        sum(events.millionths) as millionths
    from campaign_sampled_events as events
    inner join campaign_users as users on events.person = users.person
    where events.elapsed >= 0 and users.is_known
    group by all
),

at_risk as (
    select
        place,
        elapsed,
        coalesce(click_day, {{ days }}) as first_click,
        sum(millionths) over (partition by place order by elapsed desc)
        / {{ 1e6 * days }} as outcome
    from user_days
    qualify (is_drawn and elapsed = first_click) or (visited and elapsed < first_click)
)

select *
from at_risk
-- Past the limit, whole people are sampled: multiples of the golden ratio spread evenly.
qualify
    elapsed = first_click
    or (place * 0.6180339887::double) % 1 < {{ max_rows }} / count(*) over ()
order by place, elapsed
