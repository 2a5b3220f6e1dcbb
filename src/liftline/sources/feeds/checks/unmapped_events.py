"""Carts and refunds that pass for sales, because the column that names them is not `event`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from liftline.common.wording import listed
from liftline.metrics.names import names_a_cart, names_a_sale
from liftline.sources.feeds.findings import Fault
from liftline.sources.feeds.like_days import Day, LikeDays
from liftline.sources.reading.rows import shortened
from liftline.sources.refunds import names_a_refund, status_columns

_ALSO_LABELS = {"sale", "sales", "paid"}
"""These name a campaign or a category too, beside `abandoned_cart` or `Gift Basket`."""
_CART_ACTION = re.compile(r"^(cart|basket)$|add|remov|view", re.I)


def in_common_values(today: Day, _: LikeDays) -> Iterator[tuple[Fault, str]]:
    if today.own.events:
        return
    values = defaultdict(list)
    for label in today.own.values:
        column, value = label.removeprefix("`").split("` ", 1)
        values[column].append(value)
    has_signs = any(each.positive < each.rows for each in today.own.amounts.values())
    if detail := taken_for_sales(values, has_signs):
        yield Fault("unmapped events"), detail


def taken_for_sales(values: Mapping[str, Collection[str]], has_signs: bool = False) -> str | None:
    """From the values of each column, on rows with no event. A negative amount is a refund."""
    for column in sorted(values.keys() - status_columns(values)):
        # `cart` beside `checkout` may be the page on which an order was placed.
        sales = {value.lower() for value in values[column] if names_a_sale(value)} - {"checkout"}
        others = [
            repr(shortened(value, 40))
            for value in sorted(values[column])
            if (names_a_cart(value) and (sales - _ALSO_LABELS or _CART_ACTION.search(value)))
            or (names_a_refund(value) and not has_signs)
        ]
        if others and sales:
            return (
                f"rows with {listed(others)} in `{column}` count as sales. If that column says "
                f"what happened, map it with `columns: {{event: {column}}}`."
            )
    return None
