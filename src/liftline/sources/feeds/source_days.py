"""Measures and judges every source's days, and lists what was seen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from math import exp
from typing import Any

from liftline.common.days import Period
from liftline.common.tables import Table, count, day, number, text
from liftline.engine.workspace import Workspace
from liftline.project.project import Project
from liftline.sources.feeds.files import SourceFiles
from liftline.sources.feeds.findings import SOURCE_DAYS, Feeds, Finding
from liftline.sources.feeds.judging import CHECKS, judge, with_accepted
from liftline.sources.feeds.like_days import Day
from liftline.sources.feeds.measuring import Measurer
from liftline.sources.feeds.settings import accepted_days
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.logs.silence import silent_days
from liftline.sources.reading import attribute_column
from liftline.sources.reading.conditions import Condition
from liftline.sources.schema import SourceKind
from liftline.store.day_figures import LOOKBACK_DAYS, DayFigures

TABLE = Table(
    SOURCE_DAYS,
    "One row a declared source and day: what the feed checks saw, and their status.",
    {
        "source": text("The source's name."),
        "day": day("The day in the project's time zone."),
        "status": text("`pass`, `warn` or `fail`. A failure bears on the results that need it."),
        "detail": text("What was unlike the like days, and the likely cause."),
        "rows": count("Rows in use, less those of an event that only activates."),
        "rows_left_out": count("Rows filtered or rejected, in files that hold this day alone."),
        "columns": text("The optional columns that have a value in some row."),
        "matched_share": number("Of users who converted, those who had clicked within a week."),
        "declared_share": number("Of clicks on running experiments, those on a declared variant."),
        "median_amount": number("The median size of an amount, in the event that has the most."),
    },
)

_NO_ROWS = DayFigures()


class SourceDays:
    """Empty until `check` has run."""

    def __init__(self) -> None:
        self.feeds = Feeds()
        self.rows: list[dict[str, Any]] = []

    def check(
        self, workspace: Workspace, logs: Mapping[SourceKind, CleanedLog], measurer: Measurer
    ) -> None:
        settings = workspace.project.settings
        dates = Period(settings.start, workspace.through).days()
        figures = {kind: measurer.figures(kind) for kind in CHECKS}
        findings = []
        for kind in filter(settings.sources.blocks, CHECKS):
            files = SourceFiles(kind, workspace.manifest.sources[kind])
            days = [_day(kind, each, figures, files) for each in dates]
            absent = dict.fromkeys(logs[kind].gaps.absent)
            arrived = [each for each in days if each.date not in absent]
            accepted = accepted_days(settings.accepted, kind)
            found = judge(kind, arrived, accepted)
            found += with_accepted([*files.findings(arrived, absent)], accepted)
            findings += found
            standing = [each for each in found if each.stands_on(workspace.through)]
            self.rows += _rows(kind, days, _as_listed(standing, workspace.project))
        findings.sort(key=lambda found: found.day)
        self.feeds = Feeds(findings, silent_days(logs), figures["conversions"])


def _day(
    kind: SourceKind,
    today: date,
    figures: Mapping[SourceKind, Mapping[date, DayFigures]],
    files: SourceFiles,
) -> Day:
    clicks, own = figures["clicks"], figures[kind].get(today, _NO_ROWS)
    before = (today - timedelta(back + 1) for back in range(LOOKBACK_DAYS))
    return Day(
        today,
        own=own,
        clicks=clicks.get(today, _NO_ROWS),
        conversions=figures["conversions"].get(today, _NO_ROWS),
        recent_clicks=sum(clicks[each].rows for each in before if each in clicks),
        left_out=files.left_out[today],
        blocks=files.blocks[today],
        is_promised=today in files.promised,
        nameless=files.nameless(today, own.nameless),
    )


def _as_listed(findings: Sequence[Finding], project: Project) -> Iterator[Finding]:
    """The loss of a column or an event that no experiment uses is only worth a warning."""
    columns = [name for each in project.experiments for name in (*each.segments, *each.factors)]
    if exclude := project.settings.exclude:
        columns += map(attribute_column, Condition(exclude).names)
    measures = (m for metric in project.settings.metrics.values() for m in metric.measures)
    events = [name for measure in measures for name in measure.event]
    for found in findings:
        if found.status != "fail" or found.fault.concerns(["revenue", "cost", *columns], events):
            yield found
        elif found.needed_with == date.min:
            yield found._replace(status="warn")


def _rows(
    kind: SourceKind, days: Sequence[Day], findings: Iterable[Finding]
) -> Iterator[dict[str, Any]]:
    by_day = defaultdict(list)
    for found in findings:
        by_day[found.day].append(found)
    for each in days:
        own, statuses = each.own, {found.status for found in by_day[each.date]}
        status = next((worst for worst in ("fail", "warn") if worst in statuses), "pass")
        details = [found.detail for found in by_day[each.date] if found.status == status]
        clicked = sum(share.whole for share in own.declared.values())
        declared = sum(share.part for share in own.declared.values())
        yield {
            "source": kind,
            "day": each.date,
            "status": status,
            "detail": _sentences(details, is_accepted=status == "pass"),
            "rows": own.rows,
            "rows_left_out": each.left_out,
            "columns": ", ".join(sorted(own.filled or own.totals)),
            "matched_share": own.matched / own.users
            if kind == "conversions" and own.rows
            else None,
            "declared_share": declared / clicked if clicked else None,
            "median_amount": exp(max(own.amounts.values()).median) if own.amounts else None,
        }


def _sentences(details: Sequence[str], is_accepted: bool) -> str | None:
    opening = "Accepted:" if is_accepted else "On this day,"
    return " ".join(f"{opening} {detail}" for detail in details) or None
