"""Gives the ids that format 1 stored today's spelling, since their files may be gone."""

from liftline.engine.workspace import Workspace
from liftline.sources.logs.contents import rewritten
from liftline.sources.logs.erasing import without_erased
from liftline.sources.reading.mapping import as_id
from liftline.sources.reading.people import device, person
from liftline.sources.schema import KINDS, PERSONAL_KINDS, SourceKind, stored_types
from liftline.store.manifest import SourceState, StoredLog


def respell_older_ids(workspace: Workspace) -> None:
    """It comes before any file is read, since old rows are compared with new ones by their ids."""
    for kind in PERSONAL_KINDS:
        logs = workspace.manifest.sources.get(kind, SourceState()).logs
        for key, log in logs.items():
            if log.contents.is_of_format_1:
                logs[key] = _respelt(workspace, kind, log)


def _respelt(workspace: Workspace, kind: SourceKind, log: StoredLog) -> StoredLog:
    db, data = workspace.db, workspace.data
    ids = {name: as_id(name) for name in stored_types(kind) if name.endswith("_id")}
    scan = data.scan([log.file])
    differs = " or ".join(f"{sql} is distinct from {name}" for name, sql in ids.items())
    if not db.execute(f"from {scan} where {differs} limit 1").fetchall():
        return log

    def cell(name: str) -> str:
        return ids.get(name, name)

    user = person(cell, may_name_an_order=KINDS[kind].holds_orders)
    spelt = ids | {"user_id": user, "anonymous_id": device(cell)}
    replaced = ", ".join(f"{sql} as {name}" for name, sql in spelt.items())
    query = f"from (select * replace ({replaced}) from {scan}) where user_id is not null"
    log = rewritten(db, data, kind, log, query)
    return without_erased(db, data, kind, log, workspace.manifest.erased_ids)
