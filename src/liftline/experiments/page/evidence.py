"""The body of an experiment's page, and the order of its evidence."""

from collections.abc import Sequence
from dataclasses import replace

from liftline.causal_checks import page as causal_checks
from liftline.common import wording as say
from liftline.common.sql import Connection
from liftline.experiments.page import calls, comparison, comparison_charts
from liftline.experiments.page.queries import PREPARE, QUERIES
from liftline.multivariate import page as multivariate
from liftline.report.content import Grid, Page, Section, check_grid, section
from liftline.report.rows import SubjectRows, choose, fetch_by_subject
from liftline.traffic import page as traffic

_DOUBTED = " (not to be acted on)"
_USERS = {
    "users_in_log": "In the log",
    "outside_period": "First seen outside the test's days",
    "undeclared_variant": "On a blank or undeclared variant",
    "no_unit": "First seen with no unit",
    "multiple_exposure": "Left out for seeing two variants",
    "same_user": "The same person under another id",
    "skipped": "Left out for a broken day",
    "excluded": "Left out of every test",
    "outside_where": "Not among those whom the test is for",
    "not_activated": "Never reached the change",
    "users_analysed": "Analysed",
}


def with_evidence(db: Connection, pages: Sequence[Page]) -> list[Page]:
    choose(db, "experiment", {page.name: page.as_of for page in pages})
    db.execute(PREPARE)
    published = fetch_by_subject(db, "experiment", QUERIES)
    return [_page(page, published[page.name]) for page in pages]


def _page(page: Page, published: SubjectRows) -> Page:
    is_invalid = published["decision"][0].decision == "invalid"
    tables = comparison.tables(published)
    split = [] if is_invalid or page.stage == "finished" else traffic.next_split(published)
    results = [
        *multivariate.sections(published),
        section("How the variants compare", *comparison_charts.among(tables, published)),
        section("Traffic", *split, *traffic.served(published)),
        section("Who responds", *comparison_charts.segments(published)),
        causal_checks.findings(published),
    ]
    health = section("Can the data be trusted?", *_health(published))
    if is_invalid:
        doubted = [Section(title + _DOUBTED, blocks) for title, blocks in results]
        tables = [grid._replace(title=grid.title + _DOUBTED) for grid in tables]
        return replace(page, sections=[health, *doubted, _history(published)], tables=tables)
    return replace(
        page,
        remarks=[*page.remarks, *comparison.delay_correction(published)],
        sections=[*results, health, _history(published)],
        tables=[*multivariate.tables(published), *tables, *split, causal_checks.table(published)],
    )


def _health(published: SubjectRows) -> tuple[Grid, Grid]:
    users = [
        (label, say.count(count))
        for row in published["users"]
        for column, label in _USERS.items()
        if (count := getattr(row, column)) or column in ("users_in_log", "users_analysed")
    ]
    return (
        check_grid("Health checks", published["health"]),
        Grid("Every user accounted for", "", ("Users", "Count"), users),
    )


def _history(published: SubjectRows) -> Section:
    rows = [(say.day(r.as_of), calls.BADGES[r.decision], r.reason) for r in published["history"]]
    columns = ("From", "Call", "Reason on that day")
    return section(
        "How the decision has moved", Grid("Each change of call", "", columns, rows, prose=True)
    )
