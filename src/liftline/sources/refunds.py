"""Which conversions are refunds. Logs give their amounts with either sign."""

import re
from collections.abc import Iterable

from liftline.common.sql import identifier

_NAME = (
    r"((order|item|purchase|payment|charge|transaction|subscription|app_store|full|partial(ly)?)"
    r"[ ._-]?)?(refund(s|ed)?|chargeback)([ ./_-]?(issued|created?|processed|completed|succeeded))?"
    r"|(order|item|product)[ ._-]?return(ed)?|refunded[ _]order"
)

# Without an amount, a `return` may be a visit.
IS_REFUND = f"""coalesce(
    revenue < 0 or regexp_full_match(lower(event), '{_NAME}')
        or (revenue > 0 and lower(event) in ('return', 'returned')),
    false
)"""
"""SQL over a conversion as it was logged."""

REFUNDED, PARTLY_REFUNDED, CANCELLED = "refunded", "partly refunded", "cancelled"
_STATUSES = {
    REFUNDED: r"(wc-|fully?[ _-]?)?refund(ed)?|returned|reversed|charged?[ _-]?back",
    PARTLY_REFUNDED: r"part(ial|ially|ly)[ _-]?(refund(ed)?|returned)",
    CANCELLED: r"(wc-)?cancell?ed|void(ed)?",
}
_STATUS_COLUMN = re.compile(r"((order|financial|payment|transaction|item)_?)?(status|state)")


def status_columns(columns: Iterable[str]) -> list[str]:
    return sorted(filter(_STATUS_COLUMN.fullmatch, columns))


def reversal(columns: Iterable[str]) -> str:
    """SQL for how a row's status says that its money was taken back, if it does."""
    cases = " ".join(
        f"when regexp_full_match({identifier(column)}, '(?i){words}') then '{name}'"
        for name, words in _STATUSES.items()
        for column in status_columns(columns)
    )
    return f"(case {cases} end)" if cases else "null::varchar"


def names_a_refund(event: str) -> bool:
    return bool(re.fullmatch(_NAME, event.lower()))
