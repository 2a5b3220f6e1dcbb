-- One row an event of a person in a campaign study's sample.
select events.* exclude (user_id, day, amount)  -- noqa: RF02
from campaign_events as events
semi join campaign_sample on events.person = campaign_sample.person
