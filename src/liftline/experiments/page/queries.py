"""What experiments' evidence reads. What is too long to draw is cut here, before it is fetched."""

from liftline.report.charts import PENS
from liftline.report.content import MOST_ROWS

MOST_DAYS = 400
MOST_FACTORS = 8
MOST_LEVELS = 10
_MOST_HEAT_MAPS = 4
_MOST_SHARES = 200

# `calls` is the summaries'.
PREPARE = f"""
    create or replace temp table latest as
    select calls.*, 1 + (last_day - first_day) // {MOST_DAYS} as step,
        (select currency from warehouse_info) as currency
    from calls semi join chosen using (experiment)
    join (select experiment, min(as_of) as first_day from decisions group by all)
        using (experiment);

    create or replace temp table ranked as
    select experiment, variant, count(*) over (partition by experiment) as variants,
        row_number() over (
            partition by experiment
            order by is_control desc, (variant = leader) is true desc,
                round(prob_better, 1) desc, abs(diff) * sign(prob_better - 0.5) desc,
                prob_best desc, variant
        ) as place
    from (select * exclude (variant) from latest)
    join variant_estimates using (experiment, as_of, metric)
    left join comparisons using (experiment, as_of, metric, variant)
    qualify place <= {MOST_ROWS};
"""

_TODAY = "semi join latest using (experiment, as_of)"
_WHEN = "(select experiment, metric as chosen, last_day, step from latest)"
_DRAWN_DAY = "as_of <= last_day and (last_day - as_of) % step = 0"


def _over_time(table: str, columns: str, variants: int) -> str:
    return f"""
        select experiment, as_of, variant, place, {columns}
        from {table} join {_WHEN} using (experiment) join ranked using (experiment, variant)
        where metric = chosen and place <= {variants} and {_DRAWN_DAY}
        order by experiment, place, as_of
    """


def _on_one_metric(table: str, day: str = "latest.as_of") -> str:
    """The primary metric where the table has it, and otherwise conversion."""
    return f"""(
        select own.* from {table} as own
        join latest on own.experiment = latest.experiment and own.as_of = {day}
        qualify dense_rank() over (
            partition by own.experiment
            order by own.metric = latest.metric desc, own.metric = 'conversion' desc, own.metric
        ) = 1
    )"""


def _first(limit: int, partition: str, order: str) -> str:
    return f"dense_rank() over (partition by {partition} order by {order}) <= {limit}"


_TELLING_LEVELS = "effect = 0 desc, is_leader desc, abs(effect) desc, level"
_PAIR = "experiment, factor, other_factor"

QUERIES = {
    "decision": "from latest order by experiment",
    "history": f"""
        from (
            select experiment, as_of, decision, variant, reason
            from decisions join (select experiment, as_of as today from latest) using (experiment)
            where as_of <= today
            qualify (decision, variant) is distinct from
                lag((decision, variant)) over (partition by experiment order by as_of)
        )
        qualify {_first(MOST_ROWS, "experiment", "as_of desc")} order by as_of desc
    """,
    "standings": f"""
        select estimates.*, place, variants, lift, prob_better,
            decision_lift_low, decision_lift_high
        from variant_estimates as estimates {_TODAY}
        join ranked using (experiment, variant)
        left join comparisons using (experiment, as_of, metric, variant)
        where estimates.role = 'primary' or place <= 4
        order by estimates.role, metric_number, metric, place
    """,
    "lifts": _over_time(
        "comparisons", "lift, decision_lift_low, decision_lift_high, provisional", 4
    ),
    "levels": _over_time("variant_estimates", "observed, estimate, provisional", 2),
    "delays": f"""
        select experiment, metric, variant, place, lag, cumulative_share
        from {_on_one_metric("lag_weights", "last_day")} join ranked using (experiment, variant)
        where place <= 4 order by place, lag
    """,
    "segments": """
        select experiment, attribute, segment, lift, lift_low, lift_high
        from segment_comparisons
        semi join (select experiment, as_of, metric from latest) using (experiment, as_of, metric)
        semi join (from ranked where place = 2) using (experiment, variant)
        order by attribute, segment
    """,
    "health": """
        select subject as experiment, check_name, status, detail from health_checks
        semi join latest on subject = experiment and health_checks.as_of = latest.as_of
        order by check_name
    """,
    "users": f"from user_reconciliation {_TODAY}",
    "checks": f"from causal_checks {_TODAY} order by check_name",
    "check_segments": f"""
        from check_segments {_TODAY}
        qualify {_first(12, "experiment", "harmed desc, estimate, segment, level")}
        order by segment, level
    """,
    "rollout": f"from rollout_series {_TODAY} order by period",
    "effects": f"""
        from (
            select *, count(*) over (partition by experiment) as levels,
                min(factor_p_value) over (partition by experiment, factor) as strength,
                level = split_part(leader, '/', factor_number) as is_leader
            from {_on_one_metric("factor_effects")}
            join (select experiment, leader from latest) using (experiment)
        )
        qualify {_first(MOST_FACTORS, "experiment", "strength, factor")}
            and {_first(MOST_LEVELS, "experiment, factor", _TELLING_LEVELS)}
        order by strength, factor, effect desc, level
    """,
    "interactions": f"""
        from (
            select *, min(p_value) over (partition by {_PAIR}) as strength,
                max(abs(vs_mean)) over (partition by {_PAIR}, level) as row_size,
                max(abs(vs_mean)) over (partition by {_PAIR}, other_level) as column_size
            from {_on_one_metric("interaction_effects")} where vs_mean is not null
        )
        qualify {_first(_MOST_HEAT_MAPS, "experiment", "strength, factor, other_factor")}
            and {_first(MOST_LEVELS, _PAIR, "row_size desc, level")}
            and {_first(6, _PAIR, "column_size desc, other_level")}
        order by strength, factor, other_factor, level, other_level
    """,
    "patterns": f"""
        from {_on_one_metric("pattern_estimates")}
        left join (select experiment, variant, place from ranked) using (experiment, variant)
        qualify {_first(MOST_LEVELS, "experiment", "rank, variant")} or place = 1
        order by rank, variant
    """,
    "traffic": f"""
        select status.*, conversions_gained, ci_low, ci_high
        from traffic_status as status {_TODAY} left join traffic_gains using (experiment, as_of)
    """,
    "served": f"""
        with drawn as (
            select experiment, factor, level, sum(users) as total from traffic_served
            semi join latest using (experiment)
            where factor <> 'variant'
                or experiment in (select experiment from traffic_status where policy <> 'fixed')
            group by experiment, factor, level
            qualify {_first(4, "experiment", "factor")}
                and {_first(len(PENS), "experiment, factor", "total desc, level")}
        )
        select experiment, as_of, factor, level, share
        from traffic_served semi join drawn using (experiment, factor, level)
        join {_WHEN} using (experiment)
        where {_DRAWN_DAY} order by factor, level, as_of
    """,
    "allocations": f"""
        from (
            select *, count(*) over (partition by experiment) as variants
            from allocations {_TODAY} where share > 0
        )
        qualify {_first(_MOST_SHARES, "experiment", "share desc, variant")}
        order by share desc, variant
    """,
}
