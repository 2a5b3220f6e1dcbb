-- One row an analysed user and metric. It is a view in the warehouse, whose tables it also reads.
-- sqlfluff:templater:jinja:context:rules:select 1
-- sqlfluff:templater:jinja:context:costs:select 1
-- sqlfluff:templater:jinja:context:skips:select 1
-- sqlfluff:templater:jinja:context:totals:["select 1 from events"]
-- sqlfluff:templater:jinja:context:shown:{"device": "now_device"}
with rules as ({{ rules }}),

costs as ({{ costs }}),

skips as ({{ skips }}),

estimated as (
    select
        experiment,
        metric,
        as_of,
        max(cap) as cap,
        count(observed) > 0 as is_measured
    from variant_estimates
    group by experiment, metric, as_of
    qualify as_of = max(as_of) over (partition by experiment)
),

counted as (
    select distinct
        estimated.experiment,
        least(coalesce(rollouts.counted_through, estimated.as_of), settled.day) as through
    from estimated
    left join {{ ref('_settled_experiments') }} as settled on estimated.experiment = settled.subject
    left join rollouts
        on estimated.experiment = rollouts.experiment and estimated.as_of = rollouts.as_of
),

events as (
    select conversions.*
    from {{ ref('attributed_conversions') }} as conversions
    inner join counted on conversions.experiment = counted.experiment
    where greatest(conversions.day + conversions.lag, conversions.known_late_on) <= counted.through
),

totals as (
    {{ totals | join(' union all by name ') }}
)

select
    users.experiment,
    users.user_id,
    users.variant,
    users.day as enrolled_on,
    rules.metric,
    if(estimated.is_measured, least(
        greatest(coalesce(totals.total, 0), -estimated.cap), estimated.cap
    ) - coalesce(costs.cost, 0), null) as value,
    users.day + rules.window_days <= counted.through as is_matured,
    {% for name, column in shown.items() -%}
        described.{{ column }} as {{ name }},
    {% endfor -%}
    users.unit
from {{ ref('enrolments') }} as users
inner join counted on users.experiment = counted.experiment and users.day <= counted.through
inner join rules on users.experiment = rules.experiment
inner join estimated on rules.experiment = estimated.experiment and rules.metric = estimated.metric
left join {{ ref('first_clicks') }} as described on {{ same_enrolment('users', 'described') }}
left join {{ ref('departures') }} as departures on {{ same_enrolment('users', 'departures') }}
left join totals on {{ same_enrolment('users', 'totals') }} and rules.metric = totals.metric
left join costs
    on
        rules.metric = 'profit'
        and users.experiment = costs.experiment
        and users.variant = costs.variant
anti join skips
    on
        users.experiment = skips.experiment
        and users.day between skips.first_day and skips.day
        and counted.through >= skips.day
where
    coalesce(least(
        departures.merged_on,
        departures.excluded_on,
        if(rules.drops_crossovers, departures.crossed_on, null)
    ) > counted.through, true)
