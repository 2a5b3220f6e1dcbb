"""What the feed checks found, and what that means for a result that needs some of the days."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from liftline.common.days import Period, periods
from liftline.common.tables import Status
from liftline.common.wording import listed
from liftline.sources.schema import SourceKind
from liftline.store.day_figures import DayFigures

SOURCE_DAYS = "source_days"
"""What an analysis declares that it reads, to be given the findings."""

ABSENT = "absent"
_FAULTS_SHOWN = 3


class Fault(NamedTuple):
    """With a column, an experiment or an event, it bears only on the results that use that."""

    kind: str
    column: str | None = None
    experiment: str | None = None
    event: str | None = None

    def concerns(self, columns: Collection[str], events: Collection[str]) -> bool:
        is_used = self.column is None or self.column.lower() in map(str.lower, columns)
        return is_used and self.event in (None, *events)


class Finding(NamedTuple):
    source: SourceKind
    day: date
    fault: Fault
    status: Status
    """`pass` marks a change that is accepted."""
    detail: str
    """What was seen, and the likely cause."""
    known_on: date
    """Some faults show only against later days. A result of an earlier day is not told."""
    withdrawn_on: date = date.max
    needed_with: date = date.min
    """It bears only on results that also need this later day."""

    def stands_on(self, as_of: date) -> bool:
        return self.known_on <= as_of < self.withdrawn_on


class Verdict(NamedTuple):
    status: Status
    detail: str
    days: Sequence[date] = ()
    """Those that fail, in order."""


@dataclass(frozen=True)
class Feeds:
    findings: Sequence[Finding] = ()
    """In order of day."""
    silent_days: Collection[date] = ()
    conversions: Mapping[date, DayFigures] = field(default_factory=dict)

    def news(self, sources: Collection[SourceKind]) -> dict[date, list[Finding]]:
        """By day, the findings that come to light or are withdrawn on it."""
        news = defaultdict(list)
        for found in (found for found in self.findings if found.source in sources):
            news[found.known_on].append(found._replace(withdrawn_on=date.max))
            if found.withdrawn_on < date.max:
                news[found.withdrawn_on].append(found)
        return news

    def unmatched_rows(self, period: Period) -> int:
        """The period's rows of conversions, if not one of them follows a click; else zero."""
        days = [figures for day, figures in self.conversions.items() if period.holds(day)]
        return 0 if any(day.matched for day in days) else sum(day.rows for day in days)

    def last_day(self, as_of: date) -> date:
        """The last day, up to this one, that the logs of clicks and conversions reach."""
        silences = (run for run in periods(self.silent_days) if run.holds(as_of))
        return next((run.first - timedelta(1) for run in silences), as_of)

    def bearing_on(
        self,
        needed: Mapping[SourceKind, Period],
        *,
        experiment: str | None = None,
        columns: Collection[str] = (),
        events: Collection[str] = (),
    ) -> list[Finding]:
        """`columns` are the attributes and amounts used. With no `experiment`, all are used."""
        return [
            found
            for found in self.findings
            if (period := needed.get(found.source))
            and period.holds(found.day)
            and found.needed_with <= period.last
            and (experiment is None or found.fault.experiment in (None, experiment))
            and found.fault.concerns(columns, events)
        ]

    def verdict(
        self,
        needed: Mapping[SourceKind, Period],
        as_of: date,
        *,
        experiment: str | None = None,
        columns: Collection[str] = (),
        events: Collection[str] = (),
    ) -> Verdict:
        bearing = self.bearing_on(needed, experiment=experiment, columns=columns, events=events)
        return verdict_on(bearing, as_of)


def verdict_on(findings: Sequence[Finding], as_of: date) -> Verdict:
    standing = [found for found in findings if found.stands_on(as_of) and found.status != "pass"]
    if failed := [found for found in standing if found.status == "fail"]:
        way_on = "Mend the files or, if the change is real, list it under `accepted`."
        days = sorted({found.day for found in failed})
        return Verdict("fail", f"{_described(failed)} {way_on}", days)
    if standing:
        return Verdict("warn", _described(standing))
    return Verdict("pass", "No day that the results need looks broken.")


def _described(findings: Sequence[Finding]) -> str:
    """A sentence for each fault, with the figures of its first day."""
    alike = defaultdict(list)
    for found in findings:
        alike[found.source, found.fault].append(found)
    sentences = []
    for first, *rest in list(alike.values())[:_FAULTS_SHOWN]:
        more = f" Likewise on {listed(periods(found.day for found in rest))}." if rest else ""
        sentences.append(f"In {first.source} on {first.day}, {first.detail}{more}")
    if len(alike) > _FAULTS_SHOWN:
        sentences.append(f"The table `{SOURCE_DAYS}` has the rest.")
    return " ".join(sentences)
