"""The head of a study's page: the figure to quote, in what unit and over what period."""

from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.report.content import (
    About,
    Badge,
    Figure,
    Page,
    Quote,
    Stage,
    check_notices,
    planned,
    quotes,
)
from liftline.report.rows import Row, Rows, SubjectRows, fetch_by_subject

MOST_ARMS = 6

# A period is named after the shortest step between two dates.
_PREPARE = """
    create or replace temp table verdicts as
    with steps as (
        select study, arm, day,
            day - lag(day) over (partition by study, arm order by period) as step
        from study_series where period >= -3
    ),
    spans as (select study, arm, min(step) as step, max(day) as last_day from steps group by all)
    select *,
        case
            when step = 1 or kind = 'campaign' then 'day' when step = 7 then 'week'
            when step between 28 and 31 then 'month' when step between 89 and 92 then 'quarter'
            when step between 365 and 366 then 'year' else 'period'
        end as period,
        regexp_replace(coalesce(unit, ''), 'per period$', 'per ' || period) as measure,
        if(kind = 'campaign' and outcome = 'revenue', (select currency from warehouse_info), null)
            as currency
    from study_verdicts left join spans using (study, arm)
"""
_QUERIES = {
    "verdicts": "from verdicts order by study, treated desc, arm",
    "warnings": "from study_diagnostics where status = 'warn' order by check_name",
}
_BADGES = {
    "unreliable": Badge("fail", "Unreliable"),
    "methods_disagree": Badge("warn", "Methods disagree"),
    "effect": Badge("good", "Effect found"),
    "no_evidence": Badge("neutral", "No evidence"),
}
_ACTIONS = {
    "unreliable": "Do not quote this figure",
    "methods_disagree": "Do not rely on one figure",
    "no_evidence": "Do not claim an effect",
}


def study_summaries(db: Connection) -> list[Page]:
    db.execute(_PREPARE)
    return [_summary(published) for published in fetch_by_subject(db, "study", _QUERIES).values()]


def badge(verdict: Row) -> Badge:
    """Whether a fall is good news depends on the outcome, which only its reader knows."""
    own, fell = _BADGES[verdict.verdict], (verdict.estimate or 0) < 0
    return own._replace(tone="neutral") if own.tone == "good" and fell else own


def _summary(published: SubjectRows) -> Page:
    verdicts = published["verdicts"]
    first = verdicts[0]
    about = About(_dates(first))
    if first.start and first.as_of < first.start:
        reason = "Its period has not begun, so there is nothing to measure yet."
        return planned("study", first.study, first.start, reason, about)
    if len(verdicts) == 1:
        reason = first.reason
        for warning in published["warnings"]:
            reason = reason.replace(f" {warning.detail}", "")  # It has a notice of its own.
        head = badge(first), _action(first), reason, _figures(first)
    else:
        head = _of_arms(verdicts)
    return Page(
        *("study", first.study, first.as_of, *head),
        notices=check_notices(published["warnings"]) if len(verdicts) == 1 else [],
        stage=_stage(verdicts),
        call=", ".join(verdicts.column("verdict")[:MOST_ARMS]),
        about=about,
        currency=first.currency,
        quotes=[quote for row in verdicts for quote in _quotes(row, len(verdicts))],
        is_settled=not first.provisional,
    )


def _stage(verdicts: Rows) -> Stage:
    if verdicts.where(verdict="unreliable"):
        return "act"
    return "running" if verdicts[0].provisional else "settled"


def _of_arms(verdicts: Rows) -> tuple[Badge, str, str, list[Figure]]:
    worst = next(verdict for verdict in _BADGES if verdicts.where(verdict=verdict))
    found = verdicts.where(verdict="effect")
    return (
        _BADGES[worst],
        f"Count on an effect in {len(found)} of {len(verdicts)} arms",
        " ".join(f"{row.arm}: {_action(row)}." for row in verdicts[:MOST_ARMS]),
        [_total(row, f"{row.arm}: total") for row in found[:4]],
    )


def _dates(verdict: Row) -> str:
    if not verdict.start:
        return ""
    if verdict.end:
        return say.period(verdict.start, verdict.end)
    if verdict.last_day and verdict.last_day >= verdict.start:
        return f"From {say.day(verdict.start)}, with data to {say.day(verdict.last_day)}"
    return f"From {say.day(verdict.start)}"


def _action(verdict: Row) -> str:
    if verdict.verdict == "effect":
        return f"Count on {say.gain(verdict.estimate, verdict.currency)} in {verdict.measure}"
    return _ACTIONS[verdict.verdict] if verdict.estimate is not None else "There is no figure yet"


def _extent(verdict: Row) -> str:
    """What the total is summed over."""
    if verdict.kind == "table":
        return f"over {say.plural(verdict.treated or 0, 'treated unit')}"
    so_far = " so far" if verdict.provisional else ""
    return f"over {say.plural(verdict.periods or 0, verdict.period)}{so_far}"


def _total(verdict: Row, title: str = "Total") -> Figure:
    label = f"{title} effect on {verdict.outcome}, {_extent(verdict)}"
    form = say.gain_scale(verdict.currency).text
    return _figure(verdict, label, form, verdict.total, verdict.total_low, verdict.total_high)


def _figure(
    verdict: Row, label: str, form: say.Format, value: float | None, *ends: float | None
) -> Figure:
    """A large number draws the eye, so without evidence there is only the range."""
    text = form(value) if verdict.verdict == "effect" or value is None else say.UNCLEAR
    return Figure(label, text, say.plausibly(ends[0], ends[1], form))


def _figures(verdict: Row) -> list[Figure]:
    if verdict.verdict not in ("effect", "no_evidence"):
        return []
    lift = _figure(verdict, "Lift", say.lift, verdict.lift, verdict.lift_low, verdict.lift_high)
    figures = [_total(verdict), lift]
    if verdict.controls:
        compared = f"Compared with {say.count(verdict.controls)} untreated"
        figures.append(Figure("Treated", say.count(verdict.treated), compared))
    return [figure for figure in figures if figure.value != say.MISSING]


def _quotes(verdict: Row, arms: int) -> list[Quote]:
    label = f"The effect{f' of {verdict.arm}' * (arms > 1)} on {verdict.measure}"
    form = say.gain_scale(verdict.currency).text
    return quotes(form, label, verdict.estimate, verdict.ci_low, verdict.ci_high)
