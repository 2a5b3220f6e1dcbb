"""Stores the part of a log that is still needed."""

from collections.abc import Sequence

from liftline.common.fingerprint import fingerprint
from liftline.engine.workspace import Workspace
from liftline.sources.logs.contents import rewritten
from liftline.sources.logs.stored import stored_rows
from liftline.sources.schema import EVENT_KINDS, KINDS, SourceKind, stored_types
from liftline.store.manifest import StoredLog
from liftline.store.relation import on_days


def moment_column(kind: SourceKind) -> str:
    return "timestamp" if kind in EVENT_KINDS else "day"


def store_part(
    workspace: Workspace,
    kind: SourceKind,
    key: str,
    condition: str,
    successors: Sequence[StoredLog] = (),
) -> str:
    """Gives the key of a new log with the rows that meet the condition.

    If its `successors` number their rows anew, its ids get a suffix, so that none is a repeat.
    """
    manifest = workspace.manifest
    logs = manifest.sources[kind].logs
    # A new id makes the search for duplicates look at these rows alone.
    manifest.last_log_id += 1
    changes = f"{manifest.last_log_id}::bigint as _file"
    if _is_renumbered(workspace, kind, logs[key], successors):
        row_id = KINDS[kind].row_id
        changes += f", {row_id} || ' (export {key[:8]})' as {row_id}"
    query = f"""
        select * replace ({changes})
        from {workspace.data.scan([logs[key].file])} where {condition}"""
    whole, part_key = logs[key], fingerprint(key, manifest.last_log_id)
    part = rewritten(workspace.db, workspace.data, kind, whole, query)
    # The feed checks compare the shares that days leave out, so the part has the whole's.
    share = part.rows / whole.rows
    filtered = round(share * whole.rows_filtered)
    logs[part_key] = part.model_copy(
        update={
            "id": manifest.last_log_id,
            "rows_read": part.rows + filtered + part.rows_rejected,
            "rows_filtered": filtered,
            "rows_undated": round(share * whole.rows_undated),
            "rows_anonymous": {
                day: rows for day, rows in whole.rows_anonymous.items() if day in part.contents.days
            },
        }
    )
    return part_key


def _is_renumbered(
    workspace: Workspace, kind: SourceKind, old: StoredLog, new: Sequence[StoredLog]
) -> bool:
    """Whether most of the rows that both hold have another id now."""
    if kind not in EVENT_KINDS or not old.contents.has_event_ids or not new:
        return False
    traits, shared_days = KINDS[kind], on_days(old.contents.days)
    before, after = (
        f"""select hash({traits.same_row}) as key, min({traits.row_id}) as id
        from ({stored_rows(workspace.data, logs, stored_types(kind), shared_days)}) group by key"""
        for logs in ([old], new)
    )
    [(is_renumbered,)] = workspace.db.execute(
        f"""select avg((old.id <> new.id)::int) > 0.5
        from ({before}) as old join ({after}) as new using (key)"""
    ).fetchall()
    return bool(is_renumbered)
