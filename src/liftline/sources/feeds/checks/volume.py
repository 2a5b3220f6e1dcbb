"""A mere change of volume, which only warns."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from math import log
from statistics import median
from typing import NamedTuple

from liftline.sources.feeds.findings import Fault, Finding
from liftline.sources.feeds.like_days import (
    BEYOND_CHANCE,
    KEPT_DAYS,
    Day,
    Figure,
    LikeDays,
    clicks,
    clicks_on,
    deviance,
    users,
)
from liftline.sources.schema import SourceKind

_FACTOR = 2
_WEEK = 7


class _Change(NamedTuple):
    fault: Fault
    figure: Figure
    detail: str


def changes(kind: SourceKind, days: Sequence[Day]) -> Iterator[Finding]:
    """A change that comes again a week later, and not in between, is the log's weekly rhythm."""
    by_date = {day.date: day for day in days}
    for place, today in enumerate(days):
        like = LikeDays(today.date, days[max(place - KEPT_DAYS, 0) : place])
        for fault, figure, detail in _changes(kind, today, like):
            found = Finding(kind, today.date, fault, "warn", detail, today.date)
            *between, again = (by_date.get(today.date + timedelta(n + 1)) for n in range(_WEEK))
            if again and (others := [figure(day) for day in between if day]):
                now, usual = figure(today), median(others)
                is_far = now > usual * _FACTOR or now * _FACTOR < usual
                if is_far and _is_nearer(figure(again), now, than=usual):
                    found = found._replace(withdrawn_on=again.date)
            yield found


def _is_nearer(count: float, level: float, than: float) -> bool:
    return abs(log((count + 1) / (level + 1))) < abs(log((count + 1) / (than + 1)))


def _changes(kind: SourceKind, today: Day, like: LikeDays) -> Iterator[_Change]:
    """Days without a row are `missing_day`'s to warn of, unless a file was promised."""
    is_judged = like.is_established and like.knows_weekday and (today.own.rows or today.is_promised)
    if kind == "spend" or not is_judged:
        return
    if kind == "conversions" and _is_tailing_off(today, like):
        return
    if kind != "clicks":
        # A rise that the clicks explain is told of the experiments whose clicks rose.
        traffic = max(clicks(today) / usual, 1) if (usual := like.usual(clicks)) else 1
        if _has_changed(users, today, like, traffic):
            usual = like.usual(lambda day: day.own.rows)
            detail = f"there are {today.own.rows:,} rows, against {usual:,.0f} on like days."
            yield _Change(Fault("volume"), users, detail)
        return
    # One experiment's start or end is no news to the others.
    for name in today.own.experiments or like.recent[-1].own.experiments:
        rows = clicks_on(name)
        if like.least(rows) and _has_changed(rows, today, like):
            detail = (
                f"{name} has {rows(today):,.0f} rows, against {like.usual(rows):,.0f} on like days."
            )
            yield _Change(Fault("volume", experiment=name), rows, detail)


def _is_tailing_off(today: Day, like: LikeDays) -> bool:
    """Where most buyers are users who clicked, conversions fade once the clicks have stopped."""
    follows_clicks = like.usual(lambda day: day.own.matched) > like.usual(users) / 2
    return follows_clicks and not clicks(today) and users(today) < like.high(users)


def _has_changed(figure: Figure, today: Day, like: LikeDays, traffic: float = 1) -> bool:
    count, low, high = figure(today), like.low(figure), like.high(figure) * traffic
    is_far = count * _FACTOR < low or count > high * _FACTOR
    return is_far and deviance(count, min(max(count, low), high)) > BEYOND_CHANCE
