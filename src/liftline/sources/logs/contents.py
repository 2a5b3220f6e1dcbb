"""What a stored log holds."""

from liftline.common.sql import Connection, row_hash, types_of
from liftline.sources.logs.money import currencies_seen
from liftline.sources.logs.placeholders import suspects_clicks, suspects_devices
from liftline.sources.refunds import IS_REFUND
from liftline.sources.schema import EVENT_KINDS, KINDS, SourceKind
from liftline.store.folder import DataFolder
from liftline.store.manifest import Contents, DayRows, StoredLog


def describe(db: Connection, data: DataFolder, kind: SourceKind, file: str) -> Contents:
    found, blank = describe_each(db, kind, data.scan([file]))
    return next(iter(found.values()), blank)


def describe_each(
    db: Connection, kind: SourceKind, scan: str
) -> tuple[dict[int, Contents], Contents]:
    """What each log that has rows in the scan holds, and what one that has none does.

    A day's digest covers its rows alone, so appending to a file leaves old days as they are.
    """
    traits = KINDS[kind]
    types = types_of(db, f"from {scan}")
    columns = list(types)
    values = row_hash({name: types[name] for name in columns if name != "_file"})
    experiment = "experiment" if traits.names_experiments else "null::varchar"
    rows = db.execute(
        f"""
        select _file, day, count(*), sum({values})::varchar, list(distinct {experiment}),
            count({traits.row_id}) > 0, bool_or({IS_REFUND if traits.holds_orders else "false"})
        from {scan} group by _file, day order by day
        """
    ).fetchall()
    blank = Contents(columns=columns, days={}, experiments=[], has_event_ids=False, currencies=[])
    found = {log_id: blank.model_copy(deep=True) for log_id in {row[0] for row in rows}}
    for log_id, day, count, digest, experiments, has_ids, has_refunds in rows:
        log = found[log_id]
        log.days[day] = DayRows(count, digest)
        log.experiments = sorted({*log.experiments, *experiments} - {None})
        log.has_event_ids |= has_ids
        log.has_refunds |= has_refunds
    if amounts := [name for name in traits.amounts if name in columns]:
        for log_id, seen in currencies_seen(db, scan, columns, amounts):
            found[log_id].currencies = [*(found[log_id].currencies or ()), seen]
    if kind in EVENT_KINDS:
        for log_id, user_id, devices in suspects_devices(db, scan):
            found[log_id].devices[user_id] = devices
    if traits.names_experiments and found:
        most = max(sum(day.rows for day in log.days.values()) for log in found.values())
        for log_id, user_id, clicks in suspects_clicks(db, scan, columns, most):
            found[log_id].crowded_clicks[user_id] = clicks
    return found, blank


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
