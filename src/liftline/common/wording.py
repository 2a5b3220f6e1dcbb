"""Numbers, days and names as a reader expects them. NULL is always a dash."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from math import floor, log10

MISSING = "–"
UNCLEAR = "Unclear"
"""Stands for a figure that may be a gain or a loss."""

Format = Callable[[float | None], str]


def significant(value: float, digits: int, sign: str = "") -> str:
    """To so many significant digits, but never fewer than its whole part has."""
    is_large = 10 ** (digits - 1) <= abs(value) < 1e15
    return f"{value:{sign},.0f}" if is_large else f"{value:{sign},.{digits}g}"


def money(value: float, digits: int, currency: str | None = None) -> str:
    """With cents while the whole part has at most so many digits; a tiny sum keeps that many."""
    size = abs(value)
    if size >= 10**digits or not size:
        return fixed(value, 0, currency)
    if size >= 10.0 ** (digits - 3):
        return fixed(value, 2, currency)
    return f"{'-' * bool(value < 0)}{currency_sign(currency)}{size:.{digits}g}"


def fixed(value: float, decimals: int, currency: str | None = None) -> str:
    return f"{'-' * bool(value < 0)}{currency_sign(currency)}{abs(value):,.{decimals}f}"


@cache
def currency_sign(currency: str | None) -> str:
    """What goes before an amount, such as "$", "CA$" or "CHF "."""
    if currency is None:
        return ""
    from babel.numbers import get_currency_symbol

    sign = get_currency_symbol(currency, "en")
    return f"{sign} " if sign[-1].isalpha() else sign


def currency_decimals(currency: str | None) -> int:
    if currency is None:
        return 2
    from babel.numbers import get_currency_precision

    return get_currency_precision(currency)


def as_precise_as(value: float, other: float | None, sign: str = "") -> str:
    """With two decimals, or as many as show two digits of `other`."""
    decimals = max(2, 1 - floor(log10(other))) if other else 2
    return f"{value:{sign},.{decimals}f}"


def amount(value: float | None, currency: str | None = None) -> str:
    return MISSING if value is None else _minus(money(value, 2, currency))


def count(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{round(value):,}")


def rate(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{value:,.2%}")


def share(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{value:,.1%}")


def lift(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{value:+,.1%}")


def gain(value: float | None, currency: str | None = None) -> str:
    return "+" * bool(value is not None and value > 0) + amount(value, currency)


def points(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{value * 100:+.2f} points")


def chance(
    value: float | None, decimals: int = 0, beyond: Sequence[str] = ("under ", "over ")
) -> str:
    """Never rounds to certainty."""
    if value is None:
        return MISSING
    least = 10.0 ** -(decimals + 2)
    prefix = beyond[0] if value < least else beyond[1] if value > 1 - least else ""
    return f"{prefix}{min(max(value, least), 1 - least):.{decimals}%}"


def span(low: float | None, high: float | None, form: Format) -> str:
    return MISSING if low is None or high is None else f"{form(low)} to {form(high)}"


def plausibly(low: float | None, high: float | None, form: Format) -> str:
    return "" if None in (low, high) or low == high else f"Plausibly {span(low, high, form)}"


def day(value: date | None) -> str:
    return MISSING if value is None else f"{value.day} {value:%b %Y}"


def period(first: date, last: date) -> str:
    """Such as "1 to 14 Mar 2026": what both ends share is said once."""
    if first == last:
        return day(last)
    if first.year != last.year:
        return f"{day(first)} to {day(last)}"
    return f"{first.day}{f' {first:%b}' * (first.month != last.month)} to {day(last)}"


def plural(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(items: Sequence[object], most: int = 3) -> str:
    """Such as "A, B and C", or "A, B, C and 4 more"."""
    shown = [str(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def words(key: str) -> str:
    """One of Liftline's own keys, such as `sample_ratio`, as a label."""
    return key.replace("_", " ").capitalize()


def _minus(text: str) -> str:
    return text.replace("-", "−", 1) if text.startswith("-") else text


@dataclass(frozen=True)
class Scale:
    """How a kind of figure is written, in text and (as d3 formats) on a chart."""

    text: Format
    tick: str
    hover: str


AMOUNT = Scale(amount, ",~r", ",.4~r")
MONEY = Scale(amount, "~s", ",.4~r")
GAIN = Scale(gain, ",~r", "+,.3~r")
COUNT = Scale(count, ",d", ",d")
RATE = Scale(rate, "~%", ".2%")
SHARE = Scale(share, "~%", ".1%")
LIFT = Scale(lift, "+~%", "+.1%")
POINTS = Scale(points, "+~%", "+.2%")


def money_scale(currency: str | None) -> Scale:
    """On a chart, d3 turns `$` into the sign of the page's currency."""
    return Scale(partial(amount, currency=currency), "$,~r", "$,.4~r") if currency else AMOUNT


def gain_scale(currency: str | None) -> Scale:
    return Scale(partial(gain, currency=currency), "$,~r", "+$,.3~r") if currency else GAIN
