"""What a stored log holds."""

from liftline.common.sql import Connection, identifier
from liftline.sources.logs.money import currencies_seen
from liftline.sources.logs.placeholders import suspects_clicks, suspects_devices
from liftline.sources.refunds import IS_REFUND
from liftline.sources.schema import EVENT_KINDS, KINDS, SourceKind
from liftline.store.folder import DataFolder
from liftline.store.manifest import Contents, DayRows, StoredLog


def describe(db: Connection, data: DataFolder, kind: SourceKind, file: str) -> Contents:
    """A day's digest covers its rows alone, so appending to a file leaves old days as they are."""
    scan, traits = data.scan([file]), KINDS[kind]
    columns = [column[0] for column in db.execute(f"from {scan} limit 0").description]
    values = ", ".join(identifier(column) for column in columns if column != "_file")
    experiment = "experiment" if traits.names_experiments else "null::varchar"
    rows = db.execute(
        f"""
        select day, count(*), sum(hash({values}))::varchar, list(distinct {experiment}),
            count({traits.row_id}), bool_or({IS_REFUND if traits.holds_orders else "false"})
        from {scan} group by day order by day
        """
    ).fetchall()
    amounts = [name for name in traits.amounts if name in columns]
    total = sum(count for _, count, *_ in rows)
    return Contents(
        columns=columns,
        days={day: DayRows(count, digest) for day, count, digest, *_ in rows},
        experiments=sorted({name for row in rows for name in row[3] if name is not None}),
        has_event_ids=any(row[4] for row in rows),
        has_refunds=any(row[5] for row in rows),
        currencies=currencies_seen(db, scan, columns, amounts) if amounts else [],
        devices=suspects_devices(db, scan) if kind in EVENT_KINDS else {},
        crowded_clicks=suspects_clicks(db, scan, columns, total)
        if traits.names_experiments
        else {},
    )


def rewritten(
    db: Connection, data: DataFolder, kind: SourceKind, log: StoredLog, query: str
) -> StoredLog:
    """The log with the query's rows in place of its own. Those that it loses count as filtered."""
    file, rows = data.write(db, kind, query)
    changes = {
        "file": file,
        "contents": describe(db, data, kind, file),
        "rows_filtered": log.rows_filtered + log.rows - rows,
    }
    return log.model_copy(update=changes)
