"""What in the published warehouse someone should hear about."""

from typing import NamedTuple

from liftline.common.sql import Connection

_OPEN = "not in (select experiment from rollouts where recorded)"
"""A test with an outcome has only one thing left to tell: whether its gain held."""
_LATEST_HEALTH = f"""
    select subject, as_of, check_name, status, detail from health_checks
    semi join (select subject, max(as_of) as as_of from health_checks group by all)
        using (subject, as_of)
    where subject {_OPEN}
"""
_FAILURES = f"""
    with checks as (
        {_LATEST_HEALTH}
        union all
        select experiment, as_of, check_name, status, detail from causal_checks
        where check_name = 'gain_held' or experiment {_OPEN}
        union all
        select study, as_of, check_name, status, detail from study_diagnostics
        where check_name = 'feed_break'
        union all
        select budget, as_of, warning, 'fail', detail from budget_warnings
        where warning = 'feed_break'
    )
    select distinct concat_ws('/', 'check', subject, check_name), status,
        concat(subject, ': the check ', check_name, ' failed. ', detail), false
    from checks
    qualify as_of = max(as_of) over (partition by subject) and status = 'fail'
"""
# Beside a failure, a warning would only distract.
_WARNINGS = f"""
    select concat_ws('/', 'check', subject, check_name) as key, status,
        concat(subject, ': the check ', check_name, ' warns. ', detail) as text, false
    from ({_LATEST_HEALTH})
    qualify status = 'warn' and not bool_or(status = 'fail') over (partition by subject)
"""


class Alert(NamedTuple):
    state: str
    """The alert is news when this differs from what was last announced."""
    text: str
    is_usual: bool = False
    """Not news when first seen."""


def standing_alerts(warehouse: Connection) -> dict[str, Alert]:
    """By a key that stays the same from day to day."""
    rows = warehouse.execute(
        f"""
        select 'decision/' || experiment, concat(decision, '/', variant),
            concat(experiment, ': ', concat_ws(' ', decision, variant), '. ', reason),
            decision = 'continue'
        from decisions
        semi join (select experiment, max(as_of) as as_of from decisions group by all)
            using (experiment, as_of)
        where experiment {_OPEN}
        union all ({_FAILURES})
        union all ({_WARNINGS})
        union all
        select concat_ws('/', 'problem', kind, name), 'failed', message, false from problems
        order by all
        """
    ).fetchall()
    return {key: Alert(*alert) for key, *alert in rows}


def standing_warnings(warehouse: Connection) -> list[str]:
    """Those that bear on the latest calls."""
    rows = warehouse.execute(f"select text from ({_WARNINGS}) order by key").fetchall()
    return [text for (text,) in rows]
