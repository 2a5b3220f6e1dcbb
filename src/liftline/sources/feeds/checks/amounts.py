"""Amounts that have changed their unit."""

from collections.abc import Iterator, Sequence
from datetime import date
from math import exp, log, sqrt
from statistics import median

from liftline.common.days import periods
from liftline.common.wording import amount
from liftline.sources.feeds.findings import Fault, Finding
from liftline.sources.feeds.like_days import BEYOND_CHANCE, ESTABLISHED_DAYS, Day, LikeDays
from liftline.store.day_figures import Amounts

_ALL_ROSE, _MOST_MOVED, _SOME_MOVED = log(3), log(8), log(25)
_DECILES_APART = 2.56
"""In a normal's standard deviations."""
_ERRORS = {"median": 1.25, "high": 1.71, "low": 1.71}
"""Each quantile's standard error, in those of a mean."""
_WHICH = {
    "median": "the median amount",
    "high": "the top decile of amounts",
    "low": "the bottom decile of amounts",
}
_FEWEST_FOR_DECILES = 40
_SPEND_MOVED = 30
_UNIT = "has its unit or its currency changed?"
_EITHER_UNIT = "is its unit or its currency wrong here, or on the log's first days?"
_WEEK = 7
_ON_SALE, _LIKELY = log(0.9), 3
"""A fall in the median amount, and the standard errors that it needs."""
_LEAP = "leap"


def sizes(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    cause = _UNIT if len(like.sound) >= _WEEK else _EITHER_UNIT
    for event, amounts in today.own.amounts.items():
        before = [day.own.amounts[event] for day in like.recent if event in day.own.amounts]
        if before and (moved := _moved(amounts, before)):
            yield Fault(f"amounts {event}", column="revenue"), f"{moved}: {cause}"


def is_on_sale(today: Day, like: LikeDays) -> bool:
    """Whether the day's commonest conversion is clearly cheaper than on like days."""
    amounts = today.conversions.amounts
    event = max(amounts, key=amounts.__getitem__, default="")
    before = [each for day in like.recent if (each := day.conversions.amounts.get(event))]
    if not (amounts and before):
        return False
    shift = amounts[event].median - median(each.median for each in before)
    return shift < min(_ON_SALE, -_LIKELY * _ERRORS["median"] * _error(amounts[event], before))


def _error(today: Amounts, before: Sequence[Amounts]) -> float:
    """Of the difference in mean size."""
    earlier = sum(each.rows for each in before)
    # A few amounts understate the spread of sizes.
    spread = median(each.high - each.low for each in before) / _DECILES_APART + 2 / sqrt(earlier)
    return max(spread, 0.5) * sqrt(1 / today.rows + 1 / earlier)


def _moved(today: Amounts, before: Sequence[Amounts]) -> str | None:
    error = _error(today, before)
    for name in _ERRORS if today.rows >= _FEWEST_FOR_DECILES else ["median"]:
        size, usual = getattr(today, name), median(getattr(each, name) for each in before)
        shift, least = abs(size - usual), _MOST_MOVED if name == "median" else _SOME_MOVED
        if shift > least and (shift / (error * _ERRORS[name])) ** 2 > BEYOND_CHANCE:
            return (
                f"{_WHICH[name]} is {amount(exp(size))}, against {amount(exp(usual))} on like days"
            )
    # A sale or a billing day moves some sizes, but nothing real makes even the smallest soar.
    rise = min(
        getattr(today, name) - max(getattr(each, name) for each in before) for name in _ERRORS
    )
    if len(before) >= ESTABLISHED_DAYS and rise > _ALL_ROSE and (rise / error) ** 2 > BEYOND_CHANCE:
        return f"amounts of every size are at least {exp(rise):.0f} times those of like days"
    return None


def spend_totals(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    """Budgets are cut and paused at will, so a fall counts only if the other amount stays."""
    if not like.is_established:
        return
    running = [day for day in like.sound if any(day.own.totals.values())]
    for name in sorted({name for day in like.recent for name in day.own.totals}):
        if not median(abs(day.own.totals.get(name, 0)) for day in like.recent):
            continue  # What is idle on most days has no usual size.
        other = "revenue" if name == "cost" else "cost"
        now, other_now = (abs(today.own.totals.get(each, 0)) for each in (name, other))
        before = [abs(day.own.totals.get(name, 0)) for day in running]
        others = [abs(day.own.totals.get(other, 0)) for day in like.recent]
        recent = before[-len(others) :]
        is_steady = min(recent) > max(recent) / 10 and other_now > median(others) / 2 > 0
        usual = f"{amount(now)}, against {amount(median(recent))} on like days"
        fault = Fault(f"total {name}", column="cost" if name == "cost" else "revenue")
        if now > _SPEND_MOVED * max(before):
            if other_now >= sqrt(_SPEND_MOVED) * max(others):
                fault = fault._replace(kind=f"{_LEAP} {name}")
            yield fault, f"`{name}` is {usual}: {_UNIT}"
        elif is_steady and now < min(before[-14:]) / _SPEND_MOVED:
            cause = _UNIT if now else "was the column renamed or emptied?"
            yield fault, f"`{name}` is {usual}, with `{other}` as usual: {cause}"


def less_flights(findings: Sequence[Finding]) -> list[Finding]:
    """Cost and revenue that leap together a second time are a campaign's flights.

    Between flights, a channel may still be billed a trickle.
    """
    leaps = [found for found in findings if found.fault.kind.startswith(_LEAP)]
    again = next((run.first for run in periods({found.day for found in leaps})[1:]), date.max)
    others = [found for found in findings if not found.fault.kind.startswith(_LEAP)]
    return others + [found._replace(withdrawn_on=again) for found in leaps if found.day < again]
