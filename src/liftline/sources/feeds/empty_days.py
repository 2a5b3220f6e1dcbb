"""Days without a row, in a log of conversions or of logins."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby, pairwise

from liftline.sources.feeds.findings import Fault, Finding
from liftline.sources.feeds.like_days import (
    ESTABLISHED_DAYS,
    KEPT_DAYS,
    SATURDAY,
    Day,
    LikeDays,
    clicks,
    deviance,
    users,
)
from liftline.sources.schema import SourceKind

EMPTY = Fault("empty")
_BUSY = 15
"""If this many users were expected, none comes by chance once in three million times."""
_WEEK = timedelta(7)
_MOSTLY, _CORROBORATES = 0.6, 9
"""The share of the missing users that the next day must have on top, and its deviance."""


def empty_days(kind: SourceKind, days: Sequence[Day]) -> Iterator[Finding]:
    """`days` are consecutive, less those whose file is absent."""
    by_date = {day.date: day for day in days}
    sound: list[Day] = []
    busy = [day for day in days if day.own.rows]
    for has_rows, group in groupby(days, key=lambda day: bool(day.own.rows)):
        run = list(group)
        found = [] if has_rows else _Run(kind, run, sound[-KEPT_DAYS:], busy, by_date).findings()
        yield from found
        failed = {finding.day for finding in found if finding.withdrawn_on == date.max}
        sound += [day for day in run if day.date not in failed]


class _Run:
    """Consecutive empty days. In a thin feed, only several together are beyond chance."""

    def __init__(
        self,
        kind: SourceKind,
        days: Sequence[Day],
        earlier: Sequence[Day],
        busy: Sequence[Day],
        by_date: dict[date, Day],
    ) -> None:
        self._kind, self._days, self._earlier, self._by_date = kind, days, earlier, by_date
        self._next = by_date.get(days[-1].date + timedelta(1))
        self._like, self._judged_from = self._like_days(busy)

    def _like_days(self, busy: Sequence[Day]) -> tuple[Sequence[Day], date]:
        """At a log's beginning they may come later, and the verdict waits for them."""
        first, seen = self._days[0].date, sum(bool(day.own.rows) for day in self._earlier)
        if seen >= ESTABLISHED_DAYS:
            return self._earlier, first
        opening = busy[:ESTABLISHED_DAYS]
        is_dead = self._kind == "conversions" and len(self._days) > _WEEK.days
        if seen and is_dead and self._days[_WEEK.days].clicks.rows:
            return self._earlier, self._days[_WEEK.days].date
        is_daily = any((b.date - a.date).days == 1 for a, b in pairwise(opening))
        if is_daily and len(opening) == ESTABLISHED_DAYS and first < opening[-1].date:
            return [*(day for day in self._earlier if not day.own.rows), *opening], opening[-1].date
        return [], date.max

    def findings(self) -> list[Finding]:
        if not self._like or (known_on := max(self._proved_on(), self._judged_from)) == date.max:
            return []
        usual = LikeDays(known_on, self._like).usual(lambda day: day.own.rows)
        detail = (
            f"there are no rows, against {usual:,.0f} on like days: "
            "is a file empty or missing, or are its dates wrong?"
        )
        withdrawn_on = date.max
        if self._may_be_days_off():
            detail += " If the shop is closed on this weekday, that will show within a week."
            withdrawn_on = self._shown_closed_on()
        if self._next and self._catches_up(self._next):
            withdrawn_on = min(withdrawn_on, self._next.date)
        return [
            Finding(
                self._kind, day.date, EMPTY, "fail", detail, max(known_on, day.date), withdrawn_on
            )
            for day in self._days
        ]

    def _proved_on(self) -> date:
        """The first day by which too many users have failed to come."""
        total = 0.0
        for known_on, expected in sorted(map(self._expected, self._days)):
            total += expected
            if total >= _BUSY:
                return known_on
        return date.max

    def _expected(self, day: Day) -> tuple[date, float]:
        """How many users the day should have had, and from when that is known."""
        like, known_on = LikeDays(day.date, self._like), day.date
        level = 0 if like.is_holiday(day) else like.low(users)
        if not like.knows_weekday and not self._was_open_last_sunday(day):
            known_on = day.date + _WEEK
            level = min(level, users(self._by_date[known_on])) if known_on in self._by_date else 0
        if not (day.clicks.rows or day.is_promised):
            # Both logs are silent, which is their end unless they go on later.
            known_on = max(known_on, self._shown_to_go_on(day))
        if not any(each.own.rows for each in self._earlier):
            # Nobody had clicked before, so only the quickest conversions were due.
            fresh = like.usual(lambda each: each.own.fresh / each.own.users)
            return known_on, level * fresh * like.scale(clicks, day) * bool(day.clicks.rows)
        by_clicks = 0.0
        if like.usual(clicks):
            per_click = sum(map(users, like.recent)) / sum(map(clicks, like.recent))
            by_clicks = min(level * like.scale(clicks, day), per_click * clicks(day))
        return known_on, max(by_clicks, level * self._carried_over(day, like))

    def _was_open_last_sunday(self, day: Day) -> bool:
        sunday = self._by_date.get(day.date - timedelta(6))
        return day.date.weekday() == SATURDAY and bool(sunday and sunday.own.rows)

    def _shown_to_go_on(self, day: Day) -> date:
        later = (each for each in self._days if each.date > day.date and each.clicks.rows)
        resumed = next(later, self._next)
        if resumed is None:
            return date.max
        # Rows of other events than before are another export, not the same feed going on.
        before = LikeDays(day.date, self._like).recent[-1].own.events.keys()
        is_other = before and resumed.own.events and before.isdisjoint(resumed.own.events)
        return date.max if is_other else resumed.date

    def _carried_over(self, day: Day, like: LikeDays) -> float:
        """The share of a usual day that needs no click of its own, halved to be safe."""
        last = self._earlier[-1].own
        if self._kind != "conversions":
            return 0
        due: float = last.users - last.matched
        if day is self._days[0]:
            late = like.usual(lambda each: 1 - each.own.fresh / max(each.own.matched, 1))
            due += last.matched * late * like.scale(clicks, self._earlier[-1])
        return min(due / like.usual(users), 1) / 2

    def _catches_up(self, day: Day) -> bool:
        """A business that has days off books a holiday's orders on the next working day."""
        like = LikeDays(day.date, self._earlier)
        if not like.days_off:
            return False
        missing = sum(
            LikeDays(each.date, self._earlier).low(users) * like.scale(clicks, each)
            for each in self._days
        )
        usual = like.high(users)
        has_more = users(day) > usual + _MOSTLY * missing
        return has_more and deviance(users(day), usual) > _CORROBORATES

    def _may_be_days_off(self) -> bool:
        is_new = not any(LikeDays(day.date, self._earlier).weekdays for day in self._days)
        return is_new and len(self._days) < _WEEK.days

    def _shown_closed_on(self) -> date:
        """The next orders carry on the numbering, or the same weekdays are empty again."""
        if self._next and any(day.own.rows for day in self._earlier):
            following, orders = self._next.own.numbered
            if following == orders == self._next.own.rows > 0:
                return self._next.date
        again = [self._by_date.get(day.date + _WEEK) for day in self._days]
        if all(day and not day.own.rows for day in again):
            return self._days[-1].date + _WEEK
        return date.max
