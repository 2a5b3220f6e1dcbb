"""The rows of `programme`, searched and added up."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from datetime import date
from functools import reduce
from statistics import median

from liftline.common.sql import Connection
from liftline.programme.stats.total import Total, total_gain
from liftline.report.rows import Row, Rows, fetch

_HOLDOUT = "holdout"
_GAINS = ("gain_per_30_days", "measured_gain_per_30_days", "measured_gain_se")
_OPEN_FIRST = """
    from programme
    order by list_position(['decided', 'running', 'planned'], status) nulls last,
        coalesce(outcome_day, start) desc, experiment
"""


@dataclass(frozen=True)
class Search:
    """Whatever is given must match. Case and the width of letters are ignored."""

    words: str = ""
    status: str | None = None
    owner: str | None = None
    tag: str | None = None
    first: date | None = None
    last: date | None = None

    def finds(self, test: Row) -> bool:
        text = _folded(
            " ".join(filter(None, [test.experiment, test.owner, test.tags, test.hypothesis]))
        )
        return (
            all(word in text for word in _folded(self.words).split())
            and self.status in (None, test.status)
            and (self.owner is None or _folded(self.owner) == _folded(test.owner or ""))
            and (self.tag is None or _has_tag(test, self.tag))
            and (self.first or date.min) <= _filed_under(test) <= (self.last or date.max)
        )

    def rows(self, db: Connection) -> Rows:
        return Rows(filter(self.finds, fetch(db, _OPEN_FIRST)))


EVERYTHING = Search()


@dataclass(frozen=True)
class Summary:
    rows: Rows

    @property
    def holdouts(self) -> Rows:
        return Rows(row for row in self.rows if _has_tag(row, _HOLDOUT))

    @property
    def tests(self) -> Rows:
        """A holdout measures the others' gains again, so it is not counted with them."""
        return Rows(row for row in self.rows if not _has_tag(row, _HOLDOUT))

    @property
    def judged(self) -> Rows:
        """One that was stopped undecided did not win. Broken data says nothing either way."""
        over = (row for row in self.tests if row.status not in ("planned", "running"))
        return Rows(row for row in over if row.decision != "invalid")

    @property
    def winners(self) -> Rows:
        return self.judged.where(decision="ship")

    @property
    def days_to_decision(self) -> float | None:
        days = self.tests.having("days_to_decision").column("days_to_decision")
        return median(days) if days else None

    @property
    def shipped(self) -> Rows:
        return self.tests.where(status="shipped")

    @property
    def valued(self) -> Rows:
        """A test that stopped before any window closed cannot tell a gain from speed."""
        return reduce(Rows.having, _GAINS, self.shipped.where(provisional=False))

    @property
    def gain(self) -> Total | None:
        """Per 30 days. None if no test that shipped has a gain in money."""
        if len(self.valued) == 1:  # One figure has one interval: that of the test's own page.
            [test] = self.valued
            return Total(test.gain_per_30_days, test.gain_low, test.gain_high)
        return total_gain(*map(self.valued.column, _GAINS)) if self.valued else None

    def by_quarter(self) -> dict[str, Summary]:
        """The newest first."""
        quarters: dict[str, Summary] = {}
        for row in sorted(self.tests, key=_filed_under, reverse=True):
            day = _filed_under(row)
            name = f"{day.year} Q{(day.month + 2) // 3}"
            quarters.setdefault(name, Summary(Rows())).rows.append(row)
        return quarters

    def expected_in(self, holdout: Row) -> float | None:
        """Of the tests that shipped while it ran, each for its share of the holdout's days."""
        last = min(holdout.end or date.max, holdout.as_of)
        days = (last - holdout.start).days + 1
        gains = [
            row.gain_per_30_days * ((last - row.outcome_day).days + 1) / days
            for row in self.valued
            if holdout.start <= row.outcome_day <= last
        ]
        return sum(gains) if gains else None


def _filed_under(test: Row) -> date:
    """The day of the latest thing that happened to it."""
    day: date = test.outcome_day or test.decided_on or test.start
    return day


def _has_tag(test: Row, tag: str) -> bool:
    return _folded(tag) in _folded(test.tags or "").split(", ")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("_", " ")
