"""Numbers, days and names as a reader expects them. NULL is always a dash."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

MISSING = "–"

Format = Callable[[float | None], str]


def amount(value: float | None) -> str:
    if value is None:
        return MISSING
    if abs(value) >= 100 or value == 0:
        return _minus(f"{value + 0:,.0f}")
    return _minus(f"{value:.2f}" if abs(value) >= 0.1 else f"{value:.2g}")


def count(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{round(value):,}")


def rate(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{value:,.2%}")


def share(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.1%}"


def lift(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{value:+,.1%}")


def gain(value: float | None) -> str:
    return f"+{amount(value)}" if value is not None and value > 0 else amount(value)


def points(value: float | None) -> str:
    return MISSING if value is None else _minus(f"{value * 100:+.2f} points")


def chance(value: float | None) -> str:
    """Never rounds to certainty."""
    if value is None:
        return MISSING
    return "over 99%" if value > 0.99 else "under 1%" if value < 0.01 else f"{value:.0%}"


def span(low: float | None, high: float | None, form: Format) -> str:
    return MISSING if low is None or high is None else f"{form(low)} to {form(high)}"


def plausibly(low: float | None, high: float | None, form: Format) -> str:
    return "" if None in (low, high) or low == high else f"Plausibly {span(low, high, form)}"


def day(value: date | None) -> str:
    return MISSING if value is None else f"{value.day} {value:%b %Y}"


def plural(number: int, noun: str, nouns: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {nouns or noun + 's'}"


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
