-- One row a campaign with clicks in the training span.
select
    experiment,
    window_days,
    max(age) + 1 as history_days,
    count(*) as clicks,
    count(*) filter (where lag <> {{ unconverted }}) as conversions
from fsiw_clicks
where age < {{ span }}
group by all
order by experiment
