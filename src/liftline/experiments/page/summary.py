"""An experiment's page: the call, the money, and the order of the evidence."""

import re

from liftline.causal_checks import page as causal_checks
from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.experiments.page import comparison
from liftline.experiments.page.queries import PREPARE, QUERIES
from liftline.multivariate import page as multivariate
from liftline.report.content import (
    MOST_ROWS,
    Badge,
    Change,
    Figure,
    Grid,
    Notice,
    Page,
    Section,
    check_grid,
    check_notices,
    section,
)
from liftline.report.rows import Row, Rows, SubjectRows, fetch_by_subject

RECENT_DAYS = 7

_CALLS = {
    "ship": (Badge("good", "Winner"), "Ship {}"),
    "keep_control": (Badge("neutral", "No winner"), "Keep {}"),
    "continue": (Badge("waiting", "Undecided"), "Keep running"),
    "invalid": (Badge("fail", "Invalid"), "Do not act on these results"),
}
_USERS = {
    "users_in_log": "In the log",
    "outside_period": "First seen outside the test's days",
    "no_unit": "First seen with no unit",
    "undeclared_variant": "On a blank or undeclared variant",
    "multiple_exposure": "Left out for seeing two variants",
    "same_user": "The same person under another id",
    "skipped": "Needed a day under skip_days",
    "users_analysed": "Analysed",
}


def experiment_pages(db: Connection) -> list[Page]:
    db.execute(PREPARE)
    return [_page(published) for published in fetch_by_subject(db, "experiment", QUERIES).values()]


def _page(published: SubjectRows) -> Page:
    [call] = published["decision"]
    action = _action(call.decision, call.variant)
    health = section("Can the data be trusted?", *_health(published))
    results = [
        comparison.results(published),
        *multivariate.sections(published),
        comparison.segments(published),
        causal_checks.findings(published),
    ]
    if call.decision == "invalid":
        results = [Section(f"{title} (not to be acted on)", blocks) for title, blocks in results]
    sections = [health, *results] if call.decision == "invalid" else [*results, health]
    return Page(
        "experiment",
        call.experiment,
        call.as_of,
        _CALLS[call.decision][0],
        action,
        _without(action, call.reason),
        figures=[] if call.decision == "invalid" else _figures(call, published),
        notices=_notices(call, published),
        changes=_changes(call, published),
        sections=[*sections, section("How the decision has moved", *_history(published))],
    )


def _action(decision: str, variant: str | None) -> str:
    return _CALLS[decision][1].format(variant)


def _without(action: str, reason: str) -> str:
    """The heading has said it. Only Liftline's own words are capitalised, never a name."""
    rest = reason.removeprefix(f"{action}. ")
    opening = rf"\A{re.escape(action)}: (there|the|it|no) "
    return re.sub(opening, lambda match: f"{match[1].capitalize()} ", rest)


def _figures(call: Row, published: SubjectRows) -> list[Figure]:
    figures = [] if call.provisional else _money(call, published["standings"])
    if call.provisional and call.firm_on:
        figures.append(
            Figure("Firm on", say.day(call.firm_on), "Only a large lead is called sooner")
        )
    if call.decision == "ship" and call.expected_lift is not None:
        detail = f"After luck is allowed for; the test measured {say.lift(call.lift)}"
        detail = f"{call.leader} against the control" if call.expected_lift == call.lift else detail
        figures.append(
            Figure(f"Lift to expect in {call.metric}", say.lift(call.expected_lift), detail)
        )
    elif call.lift is not None:
        label = f"Lift in {call.metric}" + " so far" * bool(call.provisional)
        figures.append(Figure(label, say.lift(call.lift), f"{call.leader} against the control"))
    if call.decision == "continue":
        for row in published["power"].having("days_left"):
            detail = f"To show a lift of {row.target_lift * 100:g}%, if there is one"
            if row.days_left:
                figures.append(Figure("Still needed", say.plural(row.days_left, "day"), detail))
    users = [Figure("Users analysed", say.count(row.users_analysed)) for row in published["users"]]
    return figures + users


def _money(call: Row, standings: Rows) -> list[Figure]:
    """A large number draws the eye, so a gain that may be a loss is given only as a range."""
    has_range = call.gain_low is not None and call.gain_high is not None
    if not call.gain_per_user or not (has_range or call.decision == "ship"):
        return []
    users = (call.gain_per_30_days or call.gain_per_user) / call.gain_per_user
    label = "Profit" if standings.where(metric="profit") else "Revenue"
    label += " per 30 days" if call.gain_per_30_days else " per user"
    label += "" if call.decision == "ship" else f", if {call.leader} shipped"
    if not has_range:
        return [Figure(label, say.gain(call.gain_per_user * users), "Allowing for luck")]
    value = (
        "Unclear" if call.gain_low < 0 < call.gain_high else say.gain(call.gain_per_user * users)
    )
    return [
        Figure(label, value, say.plausibly(call.gain_low * users, call.gain_high * users, say.gain))
    ]


def _notices(call: Row, published: SubjectRows) -> list[Notice]:
    """A failed health check is the reason itself."""
    checks = [] if call.decision == "invalid" else check_notices(published["checks"])
    return checks + check_notices(published["health"], ["warn"])


def _changes(call: Row, published: SubjectRows) -> list[Change]:
    now, *earlier = published["history"]
    changes = []
    if (call.as_of - now.as_of).days < RECENT_DAYS:
        action = _action(now.decision, now.variant)
        if earlier:
            was = _action(earlier[0].decision, earlier[0].variant)
            changes.append(Change(now.as_of, f"Now “{action}”; it was “{was}”."))
        else:
            changes.append(Change(now.as_of, f"Started: “{action}”."))
    restated = published["restated"].where(is_recent=True)[:1]
    return changes + [Change(row.logged_on, _restatement(row)) for row in restated]


def _restatement(row: Row) -> str:
    return (
        f"The call for {say.day(row.as_of)} was restated from "
        f"“{_action(row.previous_decision, row.was)}” to “{_action(row.decision, row.variant)}”. "
        f"Cause: {row.what_changed}."
    )


def _health(published: SubjectRows) -> tuple[Grid, Grid]:
    users = [
        (label, say.count(getattr(row, column)))
        for row in published["users"]
        for column, label in _USERS.items()
    ]
    return (
        check_grid("Health checks", published["health"]),
        Grid("Every user accounted for", "", ("Users", "Count"), users),
    )


def _history(published: SubjectRows) -> tuple[Grid, Grid]:
    calls = [(say.day(r.as_of), _CALLS[r.decision][0], r.reason) for r in published["history"]]
    restated = [(say.day(r.logged_on), _restatement(r)) for r in published["restated"][:MOST_ROWS]]
    note = "A late file or a new setting changed what had been said about an earlier day."
    return (
        Grid("Each change of call", "", ("From", "Call", "Reason on that day"), calls, prose=True),
        Grid("Restatements", note, ("On", "What happened"), restated, prose=True),
    )
