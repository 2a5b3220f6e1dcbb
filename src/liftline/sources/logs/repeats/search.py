"""Finds the rows that may repeat another. Only new logs are looked up, and by hashes."""

import re
from collections import Counter
from collections.abc import Sequence

from liftline.common.sql import identifier, literal
from liftline.engine.workspace import Workspace
from liftline.sources.logs.repeats.id_hashes import IdHashes, Lookup
from liftline.sources.logs.stored import by_shape
from liftline.sources.refunds import (
    CANCELLED,
    FAILED,
    IS_REFUND,
    REFUNDED,
    outcome,
    reversal,
    status_columns,
)
from liftline.sources.schema import EVENT_KINDS, KINDS, SourceKind, stored_types
from liftline.store.manifest import StoredLog
from liftline.store.relation import no_rows, on_days

_ARRIVAL = re.compile(
    r"(^|_)(received|loaded|sent|ingested|inserted|export(ed)?|synced|extracted|etl|batch)(_|at$|$)"
    r"|^(_.*|d[st]|date|uuid_ts|column_\d+|unnamed.*)$"
)
"""Attributes that tell how a row got here, and nothing of the event."""
_STATUS = re.compile(
    r"status|(^|_)state$|updated|modified|revision|shipped|delivered|fulfil|cancel|fail|decline"
)
"""Attributes that change while an order stays the same."""
_ITEM = re.compile(r"(^|_)(sku|item|product|article|line|asin|ean|isbn|upc)(_|s?$|id$)")
_SHOP = re.compile(r"^(store|shop|merchant|seller|tenant|brand|site)(_?(id|name|code))?$")
"""Attributes within which an order's number may be unique."""
_TIME_AND_USER = "hash(timestamp, user_id)"


def candidate_types(kind: SourceKind) -> dict[str, str]:
    """Only rows of one `_group` can repeat each other."""
    digests = dict.fromkeys(("_group", "_content", "_status", "_item", "_shop"), "UBIGINT")
    return stored_types(kind) | digests | {"_reversal": "VARCHAR", "_outcome": "VARCHAR"}


def find_candidates(
    workspace: Workspace,
    kind: SourceKind,
    new: list[StoredLog],
    old: list[StoredLog],
    hashes: IdHashes,
) -> list[str]:
    """Stores the rows that may repeat, or be repeated by, a row of the new logs."""
    lookups, seen = [], old
    for batch in workspace.batches(new, lambda log: log.rows, times_memory=2):
        lookups.append(Lookup(batch, seen))
        seen = seen + batch
    searches = [
        *(_sharing_ids(workspace, kind, *lookup) for lookup in hashes.narrowed(lookups)),
        *(_in_two_files(workspace, kind, *lookup) for lookup in lookups),
        *(_taken_back(workspace, kind, lookup.new) for lookup in lookups),
    ]
    written = workspace.write_each("duplicates", [sql for sql in searches if sql])
    return [file for file, rows in written if rows]


def _sharing_ids(
    workspace: Workspace, kind: SourceKind, new: list[StoredLog], old: list[StoredLog]
) -> str:
    key, has_id = f"hash({KINDS[kind].repeat_key})", f"{KINDS[kind].row_id} is not null"

    def keys(logs: list[StoredLog]) -> str:
        scan = workspace.data.scan(log.file for log in logs)
        return f"select {key} as key from {scan} where {has_id}"

    earlier = f"union all {keys(old)} and {key} in (from fresh)" if old else ""
    return f"""
        with fresh as materialized ({keys(new)}),
        shared as materialized (from (from fresh {earlier}) group by key having count(*) > 1)
        {_candidates(workspace, kind, new + old, f"{has_id} and {key} in (from shared)", key)}
    """


def _in_two_files(
    workspace: Workspace, kind: SourceKind, new: list[StoredLog], old: list[StoredLog]
) -> str | None:
    """Rows with no id can repeat only on a day that several files hold."""
    holders = Counter(day for log in new + old for day in log.contents.days)
    days = {day for log in new for day in log.contents.days if holders[day] > 1}
    if not days or kind not in EVENT_KINDS:
        return None
    logs = [log for log in new + old if not days.isdisjoint(log.contents.days)]
    key, has_no_id = _TIME_AND_USER, f"{on_days(days)} and {KINDS[kind].row_id} is null"
    return f"""
        with shared as materialized (
            select {key} from {workspace.data.scan(log.file for log in logs)}
            where {has_no_id} group by all having min(_file) < max(_file)
        )
        {_candidates(workspace, kind, logs, f"{has_no_id} and {key} in (from shared)", key)}
    """


def _taken_back(workspace: Workspace, kind: SourceKind, new: list[StoredLog]) -> str | None:
    """Refunds, and orders whose status says that they may be worth nothing."""
    logs = [log for log in new if log.contents.has_refunds or status_columns(log.contents.columns)]
    if not logs or not KINDS[kind].holds_orders:
        return None
    key = f"if({KINDS[kind].row_id} is null, {_TIME_AND_USER}, hash({KINDS[kind].repeat_key}))"
    rows = _candidates(workspace, kind, logs, "true", key)
    is_undone = f"_reversal in ('{REFUNDED}', '{CANCELLED}') or _outcome = '{FAILED}'"
    return f"from ({rows}) where {is_undone} or {IS_REFUND}"


def _candidates(
    workspace: Workspace, kind: SourceKind, logs: Sequence[StoredLog], condition: str, key: str
) -> str:
    """Our columns, and digests of the attributes. `key` gives the row's group."""
    ours = stored_types(kind)
    scans = [no_rows(candidate_types(kind))]
    for columns, files in by_shape(logs).items():
        attributes = sorted(c for c in columns if c not in ours and not _ARRIVAL.search(c))
        cells = [
            *(identifier(name) for name in columns if name in ours),
            f"{key} as _group",
            f"{_digest([name for name in attributes if not _STATUS.search(name)])} as _content",
            f"{_digest([name for name in attributes if _STATUS.search(name)])} as _status",
            f"nullif({_digest([*filter(_ITEM.search, attributes)])}, {_digest([])}) as _item",
            f"nullif({_digest([*filter(_SHOP.search, attributes)])}, {_digest([])}) as _shop",
            f"{reversal(attributes)} as _reversal",
        ]
        if KINDS[kind].holds_orders:
            cells.append(f"{outcome(attributes)} as _outcome")
        scans.append(
            f"select {', '.join(cells)} from {workspace.data.scan(files)} where {condition}"
        )
    return " union all by name ".join(scans)


def _digest(names: Sequence[str]) -> str:
    """A blank attribute counts as one that the file lacks."""
    pairs = (f"{literal(f';{name}=')} || {identifier(name)}" for name in names)
    return f"md5_number_lower(concat({', '.join([literal(''), *pairs])}))"
