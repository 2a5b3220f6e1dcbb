"""What a page is made of. All text here is plain; the templates escape it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

from liftline.common.wording import Format, day, words
from liftline.report.names import page_file
from liftline.report.rows import Rows

Tone = Literal["good", "neutral", "waiting", "warn", "fail"]
Stage = Literal["act", "running", "planned", "settled", "finished"]
"""In the order of the index: open work first."""
Plot = dict[str, Any]
"""Plotly's `data` and `layout`."""

PLAN_SUFFIX = ".plan.csv"
MOST_ROWS = 25
RECENT_DAYS = 7
FEW = 8
"""So few subjects leave room for each one's reason."""


class Badge(NamedTuple):
    tone: Tone
    text: str


class Link(NamedTuple):
    text: str
    file: str


class Figure(NamedTuple):
    label: str
    value: str
    detail: str = ""


class Notice(NamedTuple):
    tone: Tone
    title: str
    text: str


class Change(NamedTuple):
    day: date
    text: str


class About(NamedTuple):
    """What a subject is, apart from its results."""

    dates: str = ""
    owner: str = ""
    tags: Sequence[str] = ()
    hypothesis: str = ""


class Quote(NamedTuple):
    """A figure that readers pass on, and so must hear of again if it is restated."""

    label: str
    text: str
    value: float
    width: float
    """Of its interval; 0 if it has none."""


class Chart(NamedTuple):
    title: str
    note: str
    plot: Plot | None
    """None where there is nothing to draw."""
    wide: bool = False


class Grid(NamedTuple):
    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Badge | Link]]
    prose: bool = False
    """Its cells are sentences, not figures."""
    totals: Sequence[str] = ()
    """A last row. A grid that has one is a sheet, whose columns stay side by side on a phone."""
    search_hint: str = ""
    """What a search box over the rows says; without it there is none."""


class Section(NamedTuple):
    title: str
    blocks: Sequence[Chart | Grid]


@dataclass(frozen=True)
class Page:
    """Up to its `sections` it is a summary, which the index and the terminal show too."""

    kind: str
    name: str
    as_of: date | None
    badge: Badge
    action: str
    reason: str
    figures: Sequence[Figure] = ()
    """The money first: the index shows that one."""
    notices: Sequence[Notice] = ()
    changes: Sequence[Change] = ()
    sections: Sequence[Section] = ()
    failure: Notice | None = None
    restatement: Notice | None = None
    stage: Stage = "act"
    call: str = ""
    """As the tables spell it, such as `ship B`."""
    about: About = field(default_factory=About)
    currency: str | None = None
    quotes: Sequence[Quote] = ()
    is_settled: bool = False
    """A later day adds nothing, so the page bears no date and is not written again."""
    remarks: Sequence[str] = ()
    """Paragraphs that follow the figures."""
    tables: Sequence[Grid] = ()
    """The evidence that the terminal shows."""
    download: Sequence[Sequence[object]] = ()
    """The rows of a CSV file that goes with the page."""

    @property
    def file(self) -> str:
        return page_file(self.kind, self.name)

    @property
    def download_file(self) -> str:
        return self.file.removesuffix(".html") + PLAN_SUFFIX


STATUSES = {
    "fail": Badge("fail", "Failed"),
    "warn": Badge("warn", "Warning"),
    "pass": Badge("good", "Passed"),
}


_QUESTIONS = {
    "data_found": "Is there data?",
    "gain_held": "Has the gain held?",
    "metric_matches": "Can every metric be measured?",
}
"""Checks whose names would read as good news on a warning."""


def _check_title(name: str) -> str:
    return _QUESTIONS.get(name, words(name))


def section(title: str, *blocks: Chart | Grid) -> Section:
    """Leaves out what is empty."""
    return Section(title, [b for b in blocks if (b.plot if isinstance(b, Chart) else b.rows)])


def check_grid(title: str, checks: Rows) -> Grid:
    """The worst first."""
    rows = [
        (_check_title(check.check_name), badge, check.detail)
        for status, badge in STATUSES.items()
        for check in checks.where(status=status)
    ]
    return Grid(title, "", ("Check", "Result", "What was found"), rows, prose=True)


def check_notices(checks: Rows, statuses: Iterable[str] = ("fail", "warn")) -> list[Notice]:
    return [
        Notice(STATUSES[status].tone, _check_title(check.check_name), check.detail)
        for status in statuses
        for check in checks.where(status=status)
    ]


def quotes(
    form: Format, label: str, value: float | None, low: float | None, high: float | None
) -> list[Quote]:
    """None for a figure that is missing."""
    width = 0 if low is None or high is None else high - low
    return [] if value is None else [Quote(label, form(value), value, width)]


def planned(kind: str, name: str, start: date, reason: str, about: About) -> Page:
    badge, action = Badge("waiting", "Planned"), f"Starts on {day(start)}"
    return Page(
        kind, name, None, badge, action, reason, stage="planned", call="planned", about=about
    )


def shown_of(shown: int, total: int, nouns: str) -> str:
    return f" Showing {shown:,} of {total:,} {nouns}." if total > shown else ""
