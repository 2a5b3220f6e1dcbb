"""Tells clicks that were lost from clicks that never happened: the lost users still convert."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import takewhile

from liftline.sources.feeds.checks.amounts import is_on_sale
from liftline.sources.feeds.findings import Fault, Finding
from liftline.sources.feeds.like_days import (
    KEPT_DAYS,
    Day,
    LikeDays,
    clicks_on,
    falls_short,
)
from liftline.sources.feeds.stray_buyers import is_calm, strays

_SHORT = 0.7
_SURE, _LIKELY, _PLAUSIBLE = (5.0, 0.5), (2.0, 0.3), (0.25, 0.05)
"""The standard errors, and the share of the missing buyers, that must turn up with no click.

One empty day in a busy log is suspect by itself, and needs less: least of all on a calm site.
"""
_SLOW_DAYS = 3
_BUSY = 30


def lost_clicks(days: Sequence[Day]) -> Iterator[Finding]:
    """`days` are consecutive, less those whose file is absent."""
    losses: dict[str, _Loss] = {}
    for place, today in enumerate(days):
        like = LikeDays(today.date, days[max(place - KEPT_DAYS, 0) : place])
        losses = {name: loss for name, loss in losses.items() if loss.goes_on(today)}
        for name in sorted({n for day in like.recent for n in day.own.experiments} - {*losses}):
            if loss := _loss(name, today, like, days[place + 1 : place + KEPT_DAYS]):
                losses[name] = loss
        for name, loss in losses.items():
            fault, detail = Fault("lost", experiment=name), loss.detail(today)
            known_on = max(loss.known_on(days, place), loss.shown_on)
            if known_on < date.max:
                yield Finding("clicks", today.date, fault, "fail", detail, known_on)


@dataclass(frozen=True)
class _Loss:
    experiment: str
    level: float
    fell_to: float
    last_hour: float
    shown_on: date
    buyers_without_clicks: float = 0

    def goes_on(self, today: Day) -> bool:
        """For as long as the clicks stay near the level that they fell to."""
        return clicks_on(self.experiment)(today) < min(2 * self.fell_to + 1, _SHORT * self.level)

    def known_on(self, days: Sequence[Day], place: int) -> date:
        """A test that is switched off looks the same, until it has clicks again."""
        today = days[place]
        clicked = today.own.experiments.get(self.experiment)
        if (clicked and clicked.last_hour >= self.last_hour - 1) or (
            today.is_promised and not today.own.rows
        ):
            return today.date
        later = (days[n] for n in range(place + 1, len(days)))
        return next((d.date for d in later if self.experiment in d.own.experiments), date.max)

    def detail(self, today: Day) -> str:
        evidence = ""
        if buyers := self.buyers_without_clicks:
            evidence = f", and about {buyers:,.0f} more users a day converted with no click"
        return (
            f"{self.experiment} has {clicks_on(self.experiment)(today):,.0f} rows, against "
            f"{self.level:,.0f} on like days{evidence}: is a file empty, missing or cut short?"
        )


def _loss(name: str, today: Day, like: LikeDays, following: Sequence[Day]) -> _Loss | None:
    rows = clicks_on(name)
    level, yesterday = like.low(rows), like.sound[-1]
    if not rows(yesterday) or not falls_short(rows(today), level, _SHORT):
        return None
    # A loss sets in at once. After a pause or a sale, the matches fade for days by themselves.
    before = LikeDays(yesterday.date, like.sound[:-1])
    was_short = before.recent and falls_short(rows(yesterday), before.low(rows), _SHORT)
    if was_short and rows(today) > rows(yesterday) / 3:
        return None
    last_hour = like.usual(lambda day: day.own.experiments.get(name, (0, 23))[1])
    short = list(takewhile(lambda day: rows(day) < _SHORT * level, following))
    is_gap = not today.own.rows and level >= _BUSY and like.knows_weekday and like.is_established
    resumed = following[len(short)] if len(short) < min(len(following), _SLOW_DAYS) else None
    if is_gap and resumed and not like.usual(lambda day: day.conversions.matched):
        # Only the conversions could show that nobody came.
        return _Loss(name, level, 0, last_hour, resumed.date)
    for day, buyers, found, z in strays(like.sound, [today, *following[: len(short) + _SLOW_DAYS]]):
        if is_on_sale(day, like):  # A sale brings buyers of its own.
            return None
        least_z, least_found = _SURE
        if is_gap and not short and day is not today:
            least_z, least_found = _PLAUSIBLE if is_calm(like.sound) else _LIKELY
        if z > least_z and found > least_found:
            return _Loss(name, level, rows(today), last_hour, day.date, buyers)
    return None
