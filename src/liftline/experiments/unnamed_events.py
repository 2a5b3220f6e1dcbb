"""For `liftline check`: a column that tells refunds and carts from sales, but is not `event`."""

from liftline.common.sql import Connection, identifier
from liftline.sources.feeds.checks.unmapped_events import taken_for_sales
from liftline.sources.logs.cleaned import CleanedLog

_MOST_KINDS = 50
_SAMPLED_DAYS = 7


def unnamed_events(db: Connection, conversions: CleanedLog) -> str | None:
    """The feed checks see only common values. This sees rare ones too."""
    if not conversions.versions:
        return None
    busiest = sorted(conversions.versions, key=conversions.rows)[-_SAMPLED_DAYS:]
    rows, values = f"({conversions.select(busiest)}) where event is null", {}
    for column in conversions.columns:
        name = identifier(column)
        query = f"select distinct {name}::varchar from {rows} and {name} is not null"
        kinds = [kind for (kind,) in db.execute(f"{query} limit {_MOST_KINDS}").fetchall()]
        if len(kinds) < _MOST_KINDS:
            values[column] = kinds
    signed = db.execute(f"select 1 from {rows} and original_revenue < 0 limit 1").fetchall()
    return taken_for_sales(values, has_signs=bool(signed))
