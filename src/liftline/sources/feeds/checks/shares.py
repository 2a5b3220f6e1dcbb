"""Shares that do not collapse in a real feed: filled columns, declared variants, rows kept."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import dropwhile
from statistics import median

from liftline.sources.feeds.findings import Fault
from liftline.sources.feeds.like_days import BEYOND_CHANCE, Day, Figure, LikeDays, deviance, users
from liftline.sources.refunds import names_a_refund
from liftline.store.day_figures import Share

_ALWAYS_USED = ("event", "experiment")
"""`variant` is judged by experiment, and an id's loss by what it does to matches and repeats."""
_COLLAPSED, _VANISHED = 0.8, 0.05


def columns(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    added = _added_events(today, like)
    for name in sorted({name for day in like.recent for name in day.own.filled}):

        def filled(day: Day, name: str = name) -> Share:
            rows = _rows_without(added, day)
            return Share(min(day.own.filled.get(name, 0), rows), rows)

        # An attribute that most rows lack, such as a coupon, comes and goes.
        if shares := _collapse(filled, today, like, least=0 if name == "revenue" else 0.5):
            yield (
                Fault(f"column {name}", column=None if name in _ALWAYS_USED else name),
                f"`{name}` has a value in {shares}: was the column renamed or emptied?",
            )


def _added_events(today: Day, like: LikeDays) -> list[str]:
    """Those that have come on top of the usual ones, as when carts begin to be logged.

    They need not have the others' columns.
    """

    def share(event: str) -> Figure:
        return lambda day: day.own.events.get(event, 0) / day.own.rows

    if not like.recent:
        return []
    added = [name for name in today.own.events if share(name)(today) > 2 * like.usual(share(name))]
    usual_rows = like.usual(partial(_rows_without, added))
    return added if _rows_without(added, today) > usual_rows / 4 else []


def _rows_without(events: Iterable[str], day: Day) -> float:
    return day.own.rows - sum(day.own.events.get(event, 0) for event in events)


def signs(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    def positive(day: Day) -> Share:
        amounts = [each for event, each in day.own.amounts.items() if not names_a_refund(event)]
        return Share(sum(each.positive for each in amounts), sum(each.rows for each in amounts))

    # Unnamed refunds come in batches, so only a day with next to no sales is suspect.
    is_suspect = positive(today).part < positive(today).whole / 4 and like.knows_weekday
    if is_suspect and (shares := _collapse(positive, today, like, least=0.5)):
        yield (
            Fault("signs", column="revenue"),
            f"the amount is positive in {shares}: was its sign reversed?",
        )


def varied_amounts(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    def varied(day: Day) -> Share:
        return day.own.varied_amounts

    # A bargain adds orders at one price, where a default takes the place of the others.
    is_suspect = varied(today).part < varied(today).whole / 2 and like.is_established
    if is_suspect and (shares := _collapse(varied, today, like, least=0.8)):
        yield (
            Fault("one amount", column="revenue"),
            f"the amount differs from the commonest in {shares}: has a default taken its place?",
        )


def repeats(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    if shares := _collapse(lambda day: day.own.unrepeated, today, like, least=0.8, noun="users"):
        yield (
            Fault("repeats"),
            f"each amount comes once for {shares}: are events sent twice, under new ids?",
        )


def order_of_events(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    if users(today) > 2 * like.usual(users):
        return  # A batch is stamped when it is booked, whenever its users come back.
    for name in today.own.early_by_experiment:

        def in_order(day: Day, name: str = name) -> Share:
            fresh = day.own.fresh_by_experiment.get(name, 0)
            return Share(fresh, fresh + day.own.early_by_experiment.get(name, 0))

        if shares := _collapse(in_order, today, like, least=0.5, noun="users"):
            yield (
                Fault("order", experiment=name),
                f"the day's click on {name} comes before the conversion for {shares}: "
                "has one log's clock changed its time zone?",
            )


def variants(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    for name in today.own.declared:

        def declared(day: Day, name: str = name) -> Share:
            return day.own.declared.get(name, Share(0, 0))

        if shares := _collapse(declared, today, like):
            yield (
                Fault("variants", experiment=name),
                f"{name} has a declared variant in {shares}: was one renamed, or its case changed?",
            )


def spellings(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    last = like.recent[-1].own
    for other in sorted(today.own.experiments.keys() - last.experiments.keys()):
        for name in (name for name in last.declared if _letters(name) == _letters(other)):

            def as_before(day: Day, names: tuple[str, str] = (name, other)) -> Share:
                old, new = (day.own.experiments.get(each, (0,))[0] for each in names)
                return Share(old, old + new)

            if shares := _collapse(as_before, today, like):
                yield (
                    Fault("spelling", experiment=name),
                    f"'{name}' is spelt so in {shares}; the others have '{other}'.",
                )


def rows_kept(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    def kept(day: Day) -> Share:
        return Share(day.own.rows, day.own.rows + day.left_out)

    if today.left_out and (shares := _collapse(kept, today, like)):
        yield (
            Fault("filtered"),
            f"the files' rows are kept in {shares}: are the others dated before the project's "
            "start, or has a value that `where` or `events` tests changed?",
        )


@cache
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _collapse(
    share_of: Callable[[Day], Share],
    today: Day,
    like: LikeDays,
    least: float = 0,
    noun: str = "rows",
) -> str | None:
    """In words, how the share fell, if its rows have moved to the rest rather than been diluted."""
    part, whole = share_of(today)
    before = [share for day in like.recent if (share := share_of(day)).whole]
    if not whole or not before:
        return None
    usual = median(share.part / share.whole for share in before)
    if usual < least or part >= _COLLAPSED * usual * whole:
        return None
    if not differs(Share(part, whole), pooled(before)):
        return None
    # Days from before the log began would make every weekday look like a day off.
    like = LikeDays(like.day, list(dropwhile(lambda day: not day.own.rows, like.sound)))
    usual_part = min(median(share.part for share in before), like.low(lambda d: share_of(d).part))
    usual_rest = like.high(lambda day: share_of(day).whole - share_of(day).part)
    lost, gained = usual_part - part, whole - part - usual_rest
    has_moved = lost > (1 - _COLLAPSED) * usual_part and gained > lost / 2
    # Where the rest is usually nil, or the part now is, no change of traffic explains it.
    is_stark = (usual > 0.98 and gained < 2 * usual_part) or part < _VANISHED * usual * whole
    if has_moved or (is_stark and usual_part):
        return f"{part / whole:.0%} of {whole:,.0f} {noun}, against {usual:.0%} on like days"
    return None


def pooled(shares: Iterable[Share]) -> Share:
    return Share(*map(sum, zip(Share(0, 0), *shares, strict=True)))


def differs(first: Share, second: Share) -> bool:
    """A G-test of two shares."""
    both = (first.part + second.part) / (first.whole + second.whole)
    return (
        sum(
            deviance(part, both * whole) + deviance(whole - part, (1 - both) * whole)
            for part, whole in (first, second)
        )
        > BEYOND_CHANCE
    )
