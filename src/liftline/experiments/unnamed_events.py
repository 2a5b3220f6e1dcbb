"""For `liftline check`: a column that tells refunds and carts from sales, but is not `event`."""

from liftline.common.sql import Connection, identifier
from liftline.common.wording import listed
from liftline.metrics.names import names_a_cart, names_a_sale
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.reading.rows import shortened
from liftline.sources.refunds import names_a_refund, status_columns

_MOST_KINDS = 50
_SAMPLED_DAYS = 7


def unnamed_events(db: Connection, conversions: CleanedLog) -> str | None:
    """Without `event`, a cart is a conversion, and a refund with no sign adds to revenue."""
    if not conversions.versions:
        return None
    busiest = sorted(conversions.versions, key=conversions.rows)[-_SAMPLED_DAYS:]
    rows = f"({conversions.select(busiest)}) where event is null"
    statuses = status_columns(conversions.columns)
    for column in (name for name in conversions.columns if name not in statuses):
        name = identifier(column)
        query = f"select distinct {name}::varchar from {rows} and {name} is not null"
        kinds = sorted(kind for (kind,) in db.execute(f"{query} limit {_MOST_KINDS}").fetchall())
        others = [kind for kind in kinds if names_a_refund(kind) or names_a_cart(kind)]
        if others and len(kinds) < _MOST_KINDS and any(map(names_a_sale, kinds)):
            shown = listed([repr(shortened(kind, 40)) for kind in others])
            return (
                f"rows with {shown} in `{column}` count as sales. If that column says what "
                f"happened, map it with `columns: {{event: {column}}}`."
            )
    return None
