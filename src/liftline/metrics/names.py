"""What the names of events and columns say about them."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from liftline.sources.refunds import names_a_refund

_MONEY = re.compile(
    r"revenue|margin|profit|price|costs?|cogs|amount|(sub)?total|tax|vat|shipping|discount|fees?"
    r"|commission|gmv|ltv|mrr|arr|acv|sales|spend|income|payout|tips?|cents"
)
_NOT_MONEY = re.compile(
    r"count|n|num|number|quantity|qty|items|units|seats|nights|pages|views|clicks|points|bytes"
    r"|m?s|millis(econds)?|secs?|seconds|minutes|hours|days|time|latency|duration|weight|kg"
    r"|pct|percent(age)?|rate|ratio|score|rating|usd|eur|gbp|jpy"
)
"""A currency in the name says that the column has been converted already."""
_SALE = re.compile(r"purchased?|orders?|sales?|transaction|payment|paid|checkout|charge|booking")
_HARM = re.compile(r"errors?|crash(e[sd])?|exception|complaint|unsubscribed?|churn(ed)?")
_DELAY = re.compile(r"latency|ttfb|fcp|lcp|inp")
_TIME = re.compile(r"ms|millis(econds)?|s|secs?|seconds|time")
_ALIKE = 0.85
"""Names this similar are one name mistyped."""
_CARTS = ("cart", "basket", "wishlist")
_DONE = re.compile(r"completed?|placed|succeeded|created")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def spelling_free(name: str) -> str:
    """The same for `Order Completed`, `order_completed` and `completedOrder`."""
    return " ".join(sorted(_words(name)))


def kinds_of_event(names: Iterable[str]) -> list[str]:
    """Quoted, with one spelling for each."""
    return [*{spelling_free(name): f"'{name}'" for name in names}.values()]


def is_mistyped(name: str, meant: str) -> bool:
    """Not `step_2` for `step_1`, nor `unsubscribe` for `subscribe`."""
    one, other = sorted(map(spelling_free, (name, meant)), key=len)
    is_another = re.sub(r"\D", "", one) != re.sub(r"\D", "", other) or other.endswith(one)
    return one == other or (not is_another and SequenceMatcher(None, one, other).ratio() >= _ALIKE)


def names_money(column: str) -> bool | None:
    words = _words(column)
    if any(map(_NOT_MONEY.fullmatch, words)):
        return False
    return any(map(_MONEY.fullmatch, words)) or None


def names_a_sale(event: str) -> bool:
    """So that a negative amount under this name undoes one, and is not one more."""
    words = [word for word in _words(event) if not _DONE.fullmatch(word)]
    return len(words) == 1 and bool(_SALE.fullmatch(words[0]))


def names_a_harm(event: str) -> bool:
    """`js_error` does, and `error_recovered` does not."""
    return names_a_refund(event) or any(map(_HARM.fullmatch, _words(event)[-1:]))


def names_a_delay(column: str) -> bool:
    """`ms` and `load_time` do, and `watch_ms` does not."""
    words = _words(column)
    is_wait = not {"load", "response", "render"}.isdisjoint(words) or words == ["ms"]
    return any(map(_DELAY.fullmatch, words)) or (is_wait and any(map(_TIME.fullmatch, words)))


def names_a_cart(event: str) -> bool:
    """What is taken out of a cart has a negative amount, and was never paid."""
    return not set(_CARTS).isdisjoint(_words(event))


NAMES_A_CART = rf"""coalesce(regexp_matches(
    regexp_replace(event, '([a-z])([A-Z])', '\1 \2', 'g'),
    '(?i)(^|[^\pL\pN])({"|".join(_CARTS)})([^\pL\pN]|$)'
), false)"""
"""The same, as SQL over `event`."""


def name_only_refunds(events: Iterable[str]) -> bool:
    return set(map(names_a_refund, events)) == {True}
