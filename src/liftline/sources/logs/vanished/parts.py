"""Stores the part of a log that is still needed."""

from liftline.common.fingerprint import fingerprint
from liftline.engine.workspace import Workspace
from liftline.sources.logs.contents import rewritten
from liftline.sources.schema import EVENT_KINDS, SourceKind


def moment_column(kind: SourceKind) -> str:
    return "timestamp" if kind in EVENT_KINDS else "day"


def store_part(workspace: Workspace, kind: SourceKind, key: str, condition: str) -> str:
    """Gives the key of a new log with the rows that meet the condition."""
    manifest = workspace.manifest
    logs = manifest.sources[kind].logs
    # A new id makes the search for duplicates look at these rows alone.
    manifest.last_log_id += 1
    query = f"""
        select * replace ({manifest.last_log_id}::bigint as _file)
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
