"""The head of an experiment's page: where it stands, what to do, and why."""

from dataclasses import replace
from datetime import date, timedelta

from liftline.common import wording as say
from liftline.common.sql import Connection, literal
from liftline.experiments.page import calls
from liftline.experiments.page.figures import figures, quoted
from liftline.experiments.wording import ENDS_TOO_SOON
from liftline.report.content import (
    RECENT_DAYS,
    About,
    Badge,
    Change,
    Page,
    Stage,
    check_notices,
    planned,
)
from liftline.report.rows import Row, Rows, SubjectRows, fetch, fetch_by_subject

# Lag weights are published only while they change, which shows when a test came to rest.
_PREPARE = """
    create or replace temp table calls as
    with moving as (
        select experiment, max(as_of) as last_day from lag_weights where as_of <= {day} group by all
    )
    select decisions.*, coalesce(last_day, as_of) as last_day
    from decisions
    semi join (
        select experiment, max(as_of) as as_of from decisions where as_of <= {day} group by all
    ) using (experiment, as_of)
    left join moving using (experiment)
"""
_TODAY = "semi join calls using (experiment, as_of)"
_QUERIES = {
    "call": f"""
        with metrics as (
            select experiment, bool_or(metric = 'profit') as has_profit,
                max(window_days) filter (role = 'primary')::int as window_days,
                sum(units) filter (role = 'primary') as units
            from variant_estimates {_TODAY} group by all
        ),
        leaders as (select experiment, as_of, metric, leader as variant, lift from calls),
        -- A pooled model's lift is not the one that these intervals are for.
        ranges as (
            select experiment, decision_lift_low as low, decision_lift_high as high,
                low is null as is_unbounded
            from comparisons semi join leaders using (experiment, as_of, metric, variant, lift)
        ),
        waits as (
            select experiment, days_left, days_to_add, target_lift, reason as no_forecast,
                reason = {literal(ENDS_TOO_SOON)} as ends_too_soon
            from power semi join leaders using (experiment, as_of, variant)
        ),
        users as (select experiment, users_analysed from user_reconciliation {_TODAY}),
        plans as (
            select experiment, status, owner, tags, hypothesis, start, "end",
                outcome_variant, outcome_day, outcome_recorded
            from programme
        )
        select * replace (if(outcome_day <= as_of, outcome_day, null) as outcome_day),
            if(outcome_day > as_of, outcome_day, null) as outcome_due,
            "end" + window_days as closes_on, (select currency from warehouse_info) as currency
        from calls left join metrics using (experiment) left join ranges using (experiment)
        left join waits using (experiment) left join users using (experiment)
        left join plans using (experiment)
        order by experiment
    """,
    "news": f"""
        with recent as (
            select experiment, as_of, own.decision, own.variant, today,
                lag(own.decision) over days as earlier_decision,
                lag(own.variant) over days as earlier_variant
            from decisions as own join (select experiment, as_of as today from calls)
                using (experiment)
            where as_of between today - {RECENT_DAYS} and today
            window days as (partition by experiment order by as_of)
        )
        from recent
        where as_of > today - {RECENT_DAYS}
            and (decision, variant) is distinct from (earlier_decision, earlier_variant)
        order by as_of desc
    """,
    "health": """
        select subject as experiment, check_name, status, detail from health_checks
        semi join calls on subject = experiment and health_checks.as_of = calls.as_of
        where status = 'warn' order by check_name
    """,
    "checks": f"from causal_checks {_TODAY} order by check_name",
    "factors": f"""
        select distinct experiment, factor_number, factor from factor_effects {_TODAY}
        order by factor_number
    """,
}
_PLANNED = "from programme anti join calls using (experiment) where start > {day} order by 1"


def experiment_summaries(db: Connection, day: date) -> list[Page]:
    db.execute(_PREPARE.format(day=f"date '{day}'"))
    started = [_summary(rows) for rows in fetch_by_subject(db, "experiment", _QUERIES).values()]
    reason = "It has not started, so there are no results yet."
    return started + [
        planned("experiment", row.experiment, row.start, reason, _about(row))
        for row in fetch(db, _PLANNED.format(day=f"least(as_of, date '{day}')"))
    ]


def _summary(published: SubjectRows) -> Page:
    [call] = published["call"]
    action = calls.action(call.decision, call.variant)
    # A failed health check is the reason itself.
    checks = Rows() if call.decision == "invalid" else published["checks"]
    if call.outcome_due:
        checks = Rows(check for check in checks if check.check_name != "gain_held")
    about = _about(call)
    if is_settled := call.last_day < call.as_of:
        about = about._replace(dates=f"{about.dates}; results as of {say.day(call.last_day)}")
    page = Page(
        *("experiment", call.experiment, call.as_of, calls.BADGES[call.decision], action),
        reason=calls.without_action(action, call.reason),
        figures=figures(call),
        notices=check_notices(checks) + check_notices(published["health"], ["warn"]),
        changes=[_change(row) for row in published["news"][:1]],
        stage=_stage(call, is_settled),
        call=" ".join(filter(None, [call.decision, call.variant])),
        about=about,
        currency=call.currency,
        quotes=quoted(call),
        is_settled=is_settled,
        remarks=_by_factor(call, published["factors"]),
    )
    if call.outcome_day:
        return _with_outcome(page, call)
    if call.outcome_due:
        due = f"Everyone is to get {call.outcome_variant} from {say.day(call.outcome_due)}."
        return replace(page, reason=f"{page.reason} {due}")
    if call.decision == "continue" and call.end:
        return _with_end(page, call)
    return page


def _stage(call: Row, is_settled: bool) -> Stage:
    if call.decision == "continue":
        return "running"
    return "settled" if is_settled and call.decision != "invalid" else "act"


def _about(plan: Row) -> About:
    dates, end = "", plan.end
    if plan.start:
        dates = say.period(plan.start, end) if end else f"From {say.day(plan.start)}, no set end"
    tags = plan.tags.split(", ") if plan.tags else ()
    return About(dates, plan.owner or "", tags, plan.hypothesis or "")


def _with_outcome(page: Page, call: Row) -> Page:
    """What was done leads. Until someone records it, the test is still open work."""
    variant, day = call.outcome_variant, say.day(call.outcome_day)
    badge, done = Badge("good", "Shipped"), f"Shipped {variant} to everyone on {day}"
    if call.status == "closed":
        badge, done = Badge("neutral", "Closed"), f"Closed on {day}, keeping {variant}"
    is_news = (call.as_of - call.outcome_day).days < RECENT_DAYS
    return replace(
        page,
        badge=badge,
        action=done if call.outcome_recorded else f"Record the roll-out of {variant}",
        reason="The call was: " * (call.decision != "continue") + call.reason,
        changes=[Change(call.outcome_day, f"{done}.")] * is_news,
        stage="finished" if call.outcome_recorded else "act",
    )


def _with_end(page: Page, call: Row) -> Page:
    """A lead that already shows needs no more users, and a few conversions forecast nothing."""
    is_clear = None not in (call.low, call.high) and not call.low < 0 < call.high
    is_over = call.as_of >= call.end
    if is_over:
        page = replace(page, action="Wait for the last conversions")
    is_too_young = call.is_unbounded and (call.as_of - call.start).days < RECENT_DAYS
    if not call.ends_too_soon or is_clear or is_too_young:
        return page
    lift, end = f"a lift of {call.target_lift * 100:g}%", say.day(call.end)
    if is_over:
        warning = f"The test ended on {end}, with too few users to be likely to show {lift}."
        return replace(page, reason=f"{warning} {page.reason}")
    action, needed = "Give the test more traffic", "That would take years."
    if days := call.days_to_add:
        action = f"Extend the test by {say.plural(days, 'day')}, or give it more traffic"
        needed = f"It would have to run until about {say.day(call.end + timedelta(days))}."
    warning = f"At this traffic the test ends on {end}, before it can show {lift}. {needed}"
    return replace(
        page,
        badge=Badge("warn", "Ends too soon"),
        action=action,
        reason=f"{warning} {page.reason}",
        stage="act",
    )


def _by_factor(call: Row, factors: Rows) -> list[str]:
    levels = (call.leader or "").split("/")
    if len(levels) != len(factors) or call.decision not in ("ship", "continue"):
        return []
    parts = (f"{row.factor} “{level}”" for row, level in zip(factors, levels, strict=True))
    title = "The winner" if call.decision == "ship" else "The leader so far"
    return [f"{title} is: {', '.join(parts)}."]


def _change(row: Row) -> Change:
    action = calls.action(row.decision, row.variant)
    if not row.earlier_decision:
        return Change(row.as_of, f"Started: “{action}”.")
    was = calls.action(row.earlier_decision, row.earlier_variant)
    return Change(row.as_of, f"Now “{action}”; it was “{was}”.")
