"""The programme's page: what the tests add up to, and a list of them all."""

from collections.abc import Iterator

from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.programme.summary import EVERYTHING, Search, Summary
from liftline.report import charts
from liftline.report.content import (
    MOST_ROWS,
    Badge,
    Chart,
    Figure,
    Grid,
    Link,
    Page,
    section,
    shown_of,
)
from liftline.report.names import page_file
from liftline.report.rows import Row, Rows, fetch

_STATUSES = {
    "planned": Badge("waiting", "Planned"),
    "running": Badge("waiting", "Running"),
    "decided": Badge("warn", "Decided"),
    "shipped": Badge("good", "Shipped"),
    "closed": Badge("neutral", "Closed"),
}
_MEASUREMENTS = """
    with ranges as (
        select experiment, as_of, metric, variant as leader,
            decision_lift_low as lift_low, decision_lift_high as lift_high
        from comparisons
    )
    select experiment, provisional, lift, lift_low, lift_high,
        gain_per_30_days / nullif(gain_per_user, 0) as users,
        measured_gain * users as gain, gain_low * users as low, gain_high * users as high
    from decisions left join ranges using (experiment, as_of, metric, leader)
    qualify as_of = max(as_of) over (partition by experiment)
"""
_UNDECLARED = "from undeclared_experiments order by last_day desc, experiment"


def programme_page(db: Connection, search: Search = EVERYTHING) -> Page:
    [info] = fetch(db, "from warehouse_info")
    summary = Summary(search.rows(db))
    money = say.gain_scale(info.currency)
    measured = fetch(db, _MEASUREMENTS).by("experiment") if summary.holdouts else {}
    holdouts = [
        (row, found) for row in summary.holdouts for found in measured.get(row.experiment, ())
    ]
    tests = _tests(summary.rows, money.text)
    undeclared = _undeclared(fetch(db, _UNDECLARED) if search == EVERYTHING else Rows())
    counts = [
        f"{len(rows):,} {status}"
        for status in _STATUSES
        if (rows := summary.tests.where(status=status))
    ]
    return Page(
        *(
            "overview",
            "programme",
            info.through,
            Badge("neutral", say.plural(len(summary.tests), "test")),
        ),
        action="What the tests add up to",
        reason=(f"{say.listed(counts, len(counts))}." if counts else "No test was found.")
        + f" {len(undeclared.rows):,} more in the logs, with no file." * bool(undeclared.rows),
        figures=[
            *_gain(summary, money.text),
            *(_holdout(summary, row, found, money.text) for row, found in holdouts),
            *_record(summary),
        ],
        call=say.plural(len(summary.tests), "test"),
        currency=info.currency,
        remarks=list(_remarks(summary)),
        tables=[tests, undeclared],
        sections=[
            section(
                "What shipped", _shipped(summary.valued, money), _quarters(summary, money.text)
            ),
            section("Every test", tests),
            section("In the logs, with no file", undeclared),
        ],
    )


def _gain(summary: Summary, money: say.Format) -> list[Figure]:
    if not (gain := summary.gain):
        return []
    label = f"Gain to expect per 30 days, from {say.plural(len(summary.valued), 'test')} shipped"
    return [Figure(label, money(gain.value), say.plausibly(gain.low, gain.high, money))]


def _holdout(summary: Summary, holdout: Row, found: Row, money: say.Format) -> Figure:
    """No luck is allowed for, since it was not picked for its result."""
    label = f"measured by the holdout “{holdout.experiment}”" + " so far" * bool(found.provisional)
    if holdout.decision == "invalid":
        return Figure(f"Gain {label}", "Not known", "Its data fails a health check")
    if found.gain is None:
        lifts = say.plausibly(found.lift_low, found.lift_high, say.lift)
        return Figure(f"Lift in {holdout.metric} {label}", say.lift(found.lift), lifts)
    details = [say.plausibly(found.low, found.high, money)]
    if (expected := summary.expected_in(holdout)) is not None:
        details.append(
            f"Over its days, the tests shipped since it began promised {money(expected)}"
        )
    return Figure(f"Gain per 30 days {label}", money(found.gain), ". ".join(filter(None, details)))


def _record(summary: Summary) -> Iterator[Figure]:
    if summary.judged:
        detail = (
            f"{len(summary.winners):,} of {say.plural(len(summary.judged), 'test')} with a result"
        )
        yield Figure("Win rate", _win_rate(summary), detail)
    if summary.days_to_decision is not None:
        yield Figure("Days to a decision", f"{summary.days_to_decision:g}", "The median")


def _win_rate(summary: Summary) -> str:
    return f"{len(summary.winners) / len(summary.judged):.0%}" if summary.judged else say.MISSING


def _remarks(summary: Summary) -> Iterator[str]:
    """What the total leaves out, or takes on trust."""
    if len(summary.valued) == 1:
        yield "The total is one test's gain, with its own range. A lone win may still be chance."
    valued = set(summary.valued.column("experiment"))
    left_out = Rows(row for row in summary.shipped if row.experiment not in valued)
    unvalued = Rows(row for row in left_out if not row.provisional)
    for rows, remark in (
        (summary.tests.where(status="decided", decision="ship"), "Won, but not yet shipped"),
        (unvalued, "Shipped, but not in the total, for want of sound figures in money"),
        (left_out.where(provisional=True), "Shipped too early to tell a gain, so not in the total"),
        (summary.shipped.where(outcome_recorded=False), "Shipped by the logs, but not recorded"),
    ):
        if rows:
            yield f"{remark}: {say.listed(rows.column('experiment'), 5)}."


def _shipped(valued: Rows, money: say.Scale) -> Chart:
    largest = sorted(valued, key=lambda row: -abs(row.gain_per_30_days))[:MOST_ROWS]
    points = [charts.Point(row.experiment, row.gain_per_30_days) for row in largest]
    note = "Each at its own test's traffic, after allowing for luck. The total adds them up."
    return Chart(
        "Gain to expect, by test",
        note + shown_of(len(largest), len(valued), "tests"),
        charts.intervals(points, money, "Gain per 30 days") if len(points) > 1 else None,
    )


def _quarters(summary: Summary, money: say.Format) -> Grid:
    rows = [
        (
            name,
            say.count(len(quarter.tests)),
            _win_rate(quarter),
            say.count(len(quarter.shipped)),
            money(gain.value) if (gain := quarter.gain) else say.MISSING,
            say.span(gain.low, gain.high, money) if gain else say.MISSING,
        )
        for name, quarter in summary.by_quarter().items()
    ]
    columns = ("Quarter", "Tests", "Win rate", "Shipped", "Gain per 30 days", "Plausibly")
    note = "A test counts in the quarter of its outcome, or else of its decision or its start."
    return Grid("By quarter", note, columns, rows)


def _tests(rows: Rows, money: say.Format) -> Grid:
    cells = [
        (
            Link(row.experiment, page_file("experiment", row.experiment)),
            _STATUSES[row.status],
            _about(row, money),
        )
        for row in rows
    ]
    columns, hint = ("Test", "Status", "About"), "Name, status, owner, tag or hypothesis"
    return Grid("Open work first", "", columns, cells, prose=True, search_hint=hint)


def _result(test: Row, money: say.Format) -> str:
    if test.status == "planned":
        return f"Starts on {say.day(test.start)}"
    if test.status == "running":
        since = f"Since {say.day(test.start)}"
        return f"{since}, on broken data" if test.decision == "invalid" else since
    if test.status == "decided":
        found = "A winner" if test.decision == "ship" else "No winner"
        return f"{found}, on {say.day(test.decided_on)}"
    served = f"{test.outcome_variant} since {say.day(test.outcome_day)}"
    if test.provisional and test.status == "shipped":
        return f"{served}: too early to tell its gain"
    if test.gain_per_30_days is not None:
        return f"{served}: {money(test.gain_per_30_days)} per 30 days"
    if test.expected_lift is not None:
        return f"{served}: {say.lift(test.expected_lift)} in {test.metric}"
    return served


def _about(test: Row, money: say.Format) -> str:
    return " · ".join(filter(None, [_result(test, money), test.hypothesis, test.owner, test.tags]))


def _undeclared(rows: Rows) -> Grid:
    cells = [
        (
            row.experiment,
            say.period(row.first_day, row.last_day),
            say.listed(row.variants.split(", ")),
        )
        for row in rows
    ]
    note = "These have no results until they have a file, which `liftline draft NAME` writes."
    return Grid("Not analysed", note, ("Experiment", "Seen", "Variants"), cells, prose=True)
