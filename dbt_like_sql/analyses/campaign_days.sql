-- One row a day of a campaign study that has an outcome: its weighted mean in each group.
select
    events.elapsed,
    fsum(events.millionths * weights.treated) / 1e6 as treated,
    fsum(events.millionths * weights.controls) / 1e6 as controls
from campaign_sampled_events as events
inner join campaign_users as users on events.person = users.person
inner join campaign_weights as weights on users.place = weights.place
where events.is_outcome
group by events.elapsed
