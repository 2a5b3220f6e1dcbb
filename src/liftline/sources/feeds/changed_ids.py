"""Ids that have changed in only some rows, which no single day need show."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import takewhile
from statistics import median

from liftline.sources.feeds.checks.matching import MATCHES
from liftline.sources.feeds.checks.shares import differs, pooled
from liftline.sources.feeds.findings import Fault, Finding
from liftline.sources.feeds.like_days import Day, clicks
from liftline.store.day_figures import Share

_RESPELT = Fault("respelt")
_NOTICEABLE, _FELT, _FEWEST = 0.05, 0.1, 5
"""The share of one day's users with two spellings; and of a run of days, with their count."""
_MENDED = 5
"""If this many were due and none came, the ids are as they were."""
_TELLING_LENGTH = 8
"""Shorter ids, such as `7` and `guest-7`, may be different people's."""
_BASE_DAYS, _FALLEN = 14, 0.85


def respelt_days(days: Sequence[Day]) -> Iterator[Finding]:
    """A run of days fails from the day by which it has shown enough such users."""
    start = told = end = 0
    for place, today in enumerate(days):
        if _respelt(today).part <= _NOTICEABLE * _respelt(today).whole:
            run, since = (
                pooled(map(_respelt, days[a:b])) for a, b in ((start, end), (end, place + 1))
            )
            if since.whole * run.part >= _MENDED * run.whole:
                start = told = end = place + 1
            continue
        end = place + 1
        run, before = pooled(map(_respelt, days[start:end])), pooled(map(_respelt, days[:start]))
        is_no_accident = today.own.respelt_length >= _TELLING_LENGTH or differs(run, before)
        if told > start or (run.part >= max(_FEWEST, _FELT * run.whole) and is_no_accident):
            detail = (
                f"{run.part / run.whole:.0%} of those who click and convert have their id spelt "
                "in two ways, as with a prefix or in another case: has one log changed its form?"
            )
            for day in days[told:end]:
                yield Finding("conversions", day.date, _RESPELT, "fail", detail, today.date)
            told = end


def _respelt(day: Day) -> Share:
    alike, users = day.own.spelt_alike
    return Share(users - alike, users)


def days_like_the_broken(findings: Iterable[Finding], days: Sequence[Day]) -> Iterator[Finding]:
    """The days around one whose matches fail, while they are more like it than like sound days."""
    failed = {f.day: f for f in findings if f.fault == MATCHES and f.status == "fail"}
    told = {*failed}
    for place, day in enumerate(days):
        if (found := failed.get(day.date)) is None:
            continue
        sound = [each for each in days[:place] if each.date not in told and each.own.rows]
        if not sound or _fresh(day) > _FALLEN * (usual := median(map(_fresh, sound[-_BASE_DAYS:]))):
            continue
        # A day that stood out is likely the worst of its run.
        limit = (2 * usual + _fresh(day)) / 3
        detail = f"as few users match a click as on {day.date}, when {found.detail}"
        for others in (reversed(days[:place]), days[place + 1 :]):
            for other in _while_alike(others, day, limit, told):
                told.add(other)
                yield found._replace(day=other, detail=detail, known_on=max(other, found.known_on))


def _while_alike(days: Iterable[Day], broken: Day, limit: float, told: set[date]) -> list[date]:
    def is_alike(day: Day) -> bool:
        is_open = day.own.rows and clicks(day) > clicks(broken) / 2
        return bool(is_open) and day.date not in told and _fresh(day) < limit

    return [day.date for day in takewhile(is_alike, days)]


def _fresh(day: Day) -> float:
    return day.own.fresh / max(day.own.users, 1)
