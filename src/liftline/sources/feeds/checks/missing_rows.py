"""Days that lack nearly all of their rows, or those of some hours, events, stores or files."""

from collections.abc import Iterator
from itertools import groupby
from math import sqrt

from liftline.sources.feeds.checks.shares import differs, pooled
from liftline.sources.feeds.findings import Fault
from liftline.sources.feeds.like_days import Day, Figure, LikeDays, clicks, falls_short, users

_NEARLY_EMPTY = 0.2
_MAJOR_PART = 0.25
"""A part of the day, or of its rows, whose loss is felt by any result."""
_NUMBERED, _SKIPPED = 0.7, 0.12
"""The share of orders that follow on, in a log that numbers them; and the least that is felt."""
_SKIPS_SWING = 1.4


def nearly_empty(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    if _can_judge(today, like):
        expected = like.least(users) * like.scale(clicks, today)
        if falls_short(users(today), expected, _NEARLY_EMPTY):
            yield (
                Fault("nearly empty"),
                f"there are {today.own.rows:,} rows, against {like.usual(_rows):,.0f} on like "
                "days, while the clicks went on: was the export cut short?",
            )


def silent_hours(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    if not _can_judge(today, like) or users(today) > 0.8 * like.low(users):
        return
    # Well into a pause, the conversions are still fading.
    level = min(like.low(users), 2 * users(like.recent[-1]))
    for has_rows, run in groupby(range(24), key=lambda hour: bool(today.own.hours[hour])):
        hours = list(run)
        within = slice(hours[0], hours[-1] + 1)
        if has_rows or (share := like.low(_share_in(within))) < _MAJOR_PART:
            continue
        clicked = like.scale(_clicks_in(within), today)
        by_other_hours = users(today) * share / (1 - share) if share < 1 else 0
        # Twice what chance would need, since the emptiest hours of the day are the ones tested.
        if falls_short(0, min(by_other_hours, level * share * clicked) / 2, 1):
            yield (
                Fault("hours"),
                f"there is no row from {within.start:02}:00 to {within.stop:02}:00, when like days "
                f"have {share:.0%} of theirs and the clicks went on: was the export cut short?",
            )
            return


def vanished_parts(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    if not _can_judge(today, like):
        return
    last = like.recent[-1]
    for name in last.own.events:
        if _has_vanished(today, like, _event_rows(name)):
            is_felt = _share_lost(today, like, _event_rows(name)) > _MAJOR_PART
            yield (
                Fault(f"event {name}", event=None if is_felt else name),
                f"no row has the event '{name}', unlike every like day: was it renamed or dropped?",
            )
    for block in last.blocks:
        rows = _block_rows(block)
        if _has_vanished(today, like, rows) and _share_lost(today, like, rows) > _MAJOR_PART / 2:
            yield (
                Fault(f"block {block}"),
                f"block {block + 1} has no rows, unlike every like day: have its files stopped?",
            )


def vanished_values(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    """A value such as a coupon's comes and goes, but does not take the clicks' buyers with it."""
    if not _can_judge(today, like):
        return
    for value in sorted(like.recent[-1].own.values.keys() - today.own.values.keys()):
        rows = _value_rows(value)
        if all(rows(day) for day in like.sound if day.own.rows) and _has_vanished(
            today, like, rows
        ):
            share = _share_lost(today, like, rows)
            expected = like.low(_matched) * like.scale(clicks, today)
            if share > _MAJOR_PART / 2 and _matched(today) < (1 - share / 2) * expected:
                yield (
                    Fault(f"value {value}"),
                    f"the rows with {value} have gone, though they are {share:.0%} of a like "
                    "day's: has a part of the export stopped?",
                )


def skipped_numbers(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    """When sales fall, the order numbers still follow on. When rows are lost, they skip."""
    now, before = today.own.numbered, pooled(day.own.numbered for day in like.recent)
    if not now.whole or before.part <= _NUMBERED * before.whole:
        return
    usual = before.part / before.whole
    left = now.part / now.whole / usual
    traffic = clicks(today) / like.usual(clicks) if like.usual(clicks) else 1
    has_fallen = users(today) < (1 + left) / 2 * like.usual(users) * max(traffic, 1)
    # Another shop may share the numbers. It takes as many as ever, however few this one does.
    if_shared = users(today) / (users(today) + _SKIPS_SWING * max(map(_skipped, like.recent)) + 1)
    error = sqrt(if_shared * (1 - if_shared) / now.whole)
    has_skipped = left < 1 - _SKIPPED and now.part / now.whole < if_shared - 2 * error
    if has_fallen and has_skipped and differs(now, before):
        yield (
            Fault("numbers"),
            f"{now.part / now.whole:.0%} of order ids follow on from another, against {usual:.0%} "
            "on like days, and there are fewer rows: were the orders in between lost?",
        )


def _skipped(day: Day) -> float:
    """About how many numbers lie between the day's orders."""
    following, orders = day.own.numbered
    return users(day) * (orders - following) / (following + 1)


def _has_vanished(today: Day, like: LikeDays, part: Figure) -> bool:
    return not part(today) and falls_short(0, like.least(part) * like.scale(clicks, today), 1)


def _share_lost(today: Day, like: LikeDays, part: Figure) -> float:
    """Of the usual rows; zero if others have taken the part's place."""
    rest = like.high(lambda day: day.own.rows - part(day)) * like.scale(clicks, today)
    is_replaced = today.own.rows - rest > like.low(part) / 2
    return 0 if is_replaced else like.usual(part) / like.usual(_rows)


def _can_judge(today: Day, like: LikeDays) -> bool:
    """Only the clicks show that the site was open."""
    is_open = today.clicks.rows > like.usual(clicks) / 4 and not like.is_holiday(today)
    return is_open and like.knows_weekday and like.is_established


def _rows(day: Day) -> float:
    return day.own.rows


def _matched(day: Day) -> float:
    return day.own.matched


def _value_rows(value: str) -> Figure:
    return lambda day: day.own.values.get(value, 0)


def _share_in(hours: slice) -> Figure:
    return lambda day: sum(day.own.hours[hours]) / max(day.own.rows, 1)


def _clicks_in(hours: slice) -> Figure:
    return lambda day: sum(day.clicks.hours[hours])


def _event_rows(name: str) -> Figure:
    return lambda day: day.own.events.get(name, 0)


def _block_rows(block: int) -> Figure:
    return lambda day: day.blocks.get(block, 0)
