"""What the rows of orders leave open, and the setting that settles it."""

from liftline.common.sql import Connection
from liftline.common.wording import plural
from liftline.sources.logs.repeats.buyers import orders_that_may_be_twins
from liftline.sources.logs.repeats.orders import orders_with_alike_items
from liftline.store.manifest import Duplicates

_DOUBTFUL_SHARE = 0.01
"""With more orders in doubt than this, the run fails until a setting settles them."""
_DOUBTS = {
    "totals": (
        "several rows have the same amount, which may be each item's price or the order's total. "
        "For now it counts once. Say which with `amounts: per_item` or `amounts: per_order`."
    ),
    "seconds": (
        "rows that are seconds apart have different amounts, and no column names an item. For now "
        "the first counts. Set `amounts: per_item` if they are items, or `amounts: per_order` if "
        "each is the order's total."
    ),
    "partly": (
        "the status turns to partly refunded, but no row gives the refund. For now the whole "
        "amount counts. Make such rows refunds with `computed: {event: …, revenue: …}`, or leave "
        "them out with `where`."
    ),
}
_ITEMS_OR_REPEATS = (
    "rows are wholly alike, and no column tells items apart. For now they count once. "
    "Set `amounts: per_row` if they are further items, or `amounts: per_item` if they are repeats."
)
_TWO_SHOPS = 'make the ids differ, as with `computed: {conversion_id: "shop || order_id"}`.'
_ONE_ORDER_OR_TWO = (
    "two user ids have the same order id within an hour. For now both count. If they are one "
    f"person's, add an `identities` source; if they are two shops' orders, {_TWO_SHOPS}"
)
_ONE_ORDER = (
    "two user ids have the same order id and amount, so it counts once and they are taken for one "
    f"person's. If they are two shops' orders, {_TWO_SHOPS}"
)
_RESTORED = (
    "the total is already net of refunds that have rows of their own, so those come off only once."
)
_OVERDRAWN = (
    "the refunds far exceed the order. If its total is already net of them, map `revenue` to the "
    "amount before refunds, or leave the refunds out with `where`."
)


def review_orders(db: Connection, judged: str, rows: int, settled: Duplicates) -> None:
    def orders(condition: str) -> str:
        return f"select count(distinct conversion_id) from {judged} where {condition}"

    questions = {text: orders(f"doubt = '{name}'") for name, text in _DOUBTS.items()}
    questions[_ITEMS_OR_REPEATS] = orders_with_alike_items(judged)
    questions[_ONE_ORDER_OR_TWO] = orders_that_may_be_twins(judged)
    remarks = {
        _ONE_ORDER: orders("pair is not null and amendment.user_id is not null"),
        _RESTORED: orders("is_restored"),
        _OVERDRAWN: orders("is_overdrawn"),
    }
    queries = [f"select count(*) > 0 from {judged} where amendment is not null or is_void"]
    queries += (remarks | questions).values()
    [(settled.has_amended, *counts)] = db.execute(
        f"select {', '.join(f'({query})' for query in queries)}"
    ).fetchall()
    for text, count in zip(remarks | questions, counts, strict=True):
        message = f"in {plural(count, 'order')}, {text}"
        if text in questions and count > _DOUBTFUL_SHARE * rows and not settled.doubt:
            settled.doubt = f"sources.conversions: {message}"
        elif count:
            settled.notes.append(message)
