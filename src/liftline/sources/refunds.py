"""Which conversions are refunds. Logs give their amounts with either sign."""

import re
from collections.abc import Collection, Iterable

from liftline.common.sql import identifier

_CANCELLATION = r"orders?[ ./_-]?cancell?(ed|ation)|cancell?(ed)?[ _]order"
_FAILED_REFUND = r"((order|payment|charge)[ ._-]?)?refund[ ./_-]?(failed|declined|cancell?ed)"
_NAME = (
    r"((order|item|purchase|payment|charge|transaction|subscription|app_store|full|partial(ly)?)"
    r"[ ._-]?)?(refund(s|ed)?|chargeback)([ ./_-]?(issued|created?|processed|completed|succeeded))?"
    rf"|(order|item|product)[ ._-]?return(ed)?|refunded[ _]order|{_CANCELLATION}|{_FAILED_REFUND}"
)


def _is_named(names: str, event: str = "event") -> str:
    return f"coalesce(regexp_full_match(lower({event}), '{names}'), false)"


def is_refund(event: str, revenue: str) -> str:
    """Without an amount, a `return` may be a visit."""
    return f"""coalesce(
        {revenue} < 0 or {_is_named(_NAME, event)}
            or ({revenue} > 0 and lower({event}) in ('return', 'returned')),
        false
    )"""


IS_REFUND = is_refund("event", "revenue")
"""SQL over a conversion as it was logged."""
IS_CANCELLATION = _is_named(_CANCELLATION)
"""A refund of whatever is left of its order."""
TELLS_OF_FAILURE = _is_named(".*(fail|declin|denied|reject|error).*")
"""An event such as `payment_failed`, which is logged to be counted."""

REFUNDED, PARTLY_REFUNDED, CANCELLED = "refunded", "partly refunded", "cancelled"
_STATUSES = {
    REFUNDED: r"(wc-|fully?[ _-]?)?refund(ed)?|returned|reversed|charged?[ _-]?back",
    PARTLY_REFUNDED: r"part(ial|ially|ly)[ _-]?(refund(ed)?|returned)",
    CANCELLED: r"(wc-)?cancell?ed|void(ed)?",
}
FAILED, PAID, UNDER_WAY = "failed", "paid", "under way"
_OUTCOMES = {
    FAILED: r"(wc-|payment[ _-]?)?(failed|failure|declined|denied)",
    PAID: r"(wc-)?(paid|complete(d)?|succe(ss(ful)?|eded)|captured|settled|shipped|delivered)",
    UNDER_WAY: r"(wc-)?(processing|confirmed|fulfilled|reinstated|reopened)",
}
_STATUS_COLUMN = re.compile(r"((order|financial|payment|transaction|item)_?)?(status|state)")
_ROWS_STATUS_COLUMN = re.compile(r"(transaction_?)?(status|state)")
_REFUNDS_STATUS_COLUMN = re.compile(r"refund_?(status|state)")


def status_columns(columns: Iterable[str]) -> list[str]:
    return sorted(filter(_STATUS_COLUMN.fullmatch, columns))


def _first_said(statuses: Iterable[tuple[str, str, Iterable[str]]]) -> str:
    """SQL for the first of these names whose words are in one of its columns."""
    cases = " ".join(
        f"when regexp_full_match({identifier(column)}, '(?i){words}') then '{name}'"
        for name, words, columns in statuses
        for column in columns
    )
    return f"(case {cases} end)" if cases else "null::varchar"


def reversal(columns: Collection[str]) -> str:
    """SQL for how a row's status says that its money was taken back, if it does."""
    return _first_said((*status, status_columns(columns)) for status in _STATUSES.items())


def outcome(columns: Collection[str]) -> str:
    """SQL for whether a row's own money moved. On a refund, `order_status` does not say."""
    refunds = sorted(filter(_REFUNDS_STATUS_COLUMN.fullmatch, columns))
    rows = sorted(filter(_ROWS_STATUS_COLUMN.fullmatch, columns))
    of_refund = _first_said(
        [
            (FAILED, f"{_OUTCOMES[FAILED]}|rejected", refunds or rows),
            (FAILED if refunds else CANCELLED, _STATUSES[CANCELLED], refunds or rows),
            (PAID, _OUTCOMES[PAID], refunds or rows),
        ]
    )
    of_order = _first_said((*status, status_columns(columns)) for status in _OUTCOMES.items())
    # A negative amount that says `cancelled`, and has no refund's name, is the order's credit.
    return f"""case
        when {_is_named(_FAILED_REFUND)} then '{FAILED}'
        when {IS_CANCELLATION} then null
        when {_is_named(_NAME)} then {of_refund}
        when {IS_REFUND} then nullif({of_refund}, '{CANCELLED}')
        else {of_order}
    end"""


def names_a_refund(event: str) -> bool:
    return bool(re.fullmatch(_NAME, event.lower()))
