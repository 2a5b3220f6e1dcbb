"""Takes erased ids out of everything that the manifest refers to."""

from collections.abc import Collection

from liftline.common.sql import identifier, literal, literals
from liftline.engine.models.model import built_in_models
from liftline.engine.workspace import Workspace
from liftline.sources.logs.erasing import without_erased
from liftline.sources.logs.stored import stored_rows
from liftline.sources.schema import EVENT_KINDS, PERSONAL_KINDS, stored_types
from liftline.store.erasure import Erased
from liftline.store.manifest import Change, Duplicates, SourceState, UserHistory

_ID_COLUMNS = ("user_id", "unit_id")
_PROSE_COLUMNS = ("reason", "detail")


def scrub(workspace: Workspace, hashes: Collection[str]) -> None:
    """Adds to the erased ids. Once the results are published again, no file holds them."""
    manifest = workspace.manifest
    manifest.erased += sorted({*hashes} - {*manifest.erased})
    _note_ties_by_orders(workspace, manifest.erased_ids)
    _scrub_logs(workspace, manifest.erased_ids)
    _scrub_results(workspace, manifest.erased_ids)
    manifest.changes.append(Change("a user was erased"))
    manifest.published.version = manifest.published.reported = ""
    manifest.is_erasing = True


def erase_linked_devices(workspace: Workspace) -> None:
    """A device on which an erased user was the first to log in is theirs, whenever that shows."""
    # That id may have been a user's in its turn, with devices of its own.
    while theirs := _newly_linked(workspace):
        scrub(workspace, theirs)


def _newly_linked(workspace: Workspace) -> set[str]:
    states = {kind: workspace.manifest.sources[kind] for kind in EVENT_KINDS}
    logins: dict[str, int] = {}
    for log in (log for state in states.values() for log in state.logs.values()):
        for device, moment in log.erased_logins.items():
            logins[device] = min(moment, logins.get(device, moment))
        log.erased_logins = {}
    if not logins:
        return set()
    sightings = " union all ".join(
        "select anonymous_id, timestamp "
        f"from ({stored_rows(workspace.data, state.logs.values(), stored_types(kind))})"
        for kind, state in states.items()
    )
    others = workspace.db.execute(
        f"""
        select {workspace.manifest.erased_ids.hash_of("anonymous_id")} as device, first_seen
        from (select anonymous_id, epoch_us(min(timestamp)) as first_seen
            from ({sightings}) group by all)
        where device in (select unnest({literals(logins)}))
        """
    ).fetchall()
    shared = {device for device, first_seen in others if first_seen < logins[device]}
    return logins.keys() - shared - {*workspace.manifest.erased}


def _note_ties_by_orders(workspace: Workspace, erased: Erased) -> None:
    """One order under two ids ties them as a login does, though no row has both."""
    state = workspace.manifest.sources.get("conversions", SourceState())
    if not (state.duplicates.file and state.duplicates.has_amended):
        return
    ties = workspace.db.execute(
        f"""
        select _file, {erased.hash_of("amendment.anonymous_id")}, epoch_us(min(timestamp))
        from {workspace.data.scan([state.duplicates.file])}
        where amendment.anonymous_id is not null and {erased.matches("amendment.user_id")}
        group by all
        """
    ).fetchall()
    for log in state.logs.values():
        own = {device: moment for log_id, device, moment in ties if log_id == log.id}
        log.erased_logins = own | log.erased_logins


def _scrub_logs(workspace: Workspace, erased: Erased) -> None:
    for kind in PERSONAL_KINDS:
        state = workspace.manifest.sources.get(kind, SourceState())
        for key, log in state.logs.items():
            state.logs[key] = without_erased(workspace.db, workspace.data, kind, log, erased)
        for file in state.files.values():
            file.refusal = file.refusal and erased.redact_message(file.refusal)
        state.duplicates, state.history = Duplicates(), UserHistory()


def _scrub_results(workspace: Workspace, erased: Erased) -> None:
    """The decision log, and a subject that is failing, keep rows that no run would replace."""
    manifest = workspace.manifest
    manifest.published.archive = None
    stored = [analysis.tables for analysis in manifest.analyses.values()]
    stored += manifest.published.results.values()
    files = {file for tables in stored for file in tables.values()}
    scrubbed = {file: _scrubbed(workspace, erased, file) for file in files}
    for tables in stored:
        tables |= {name: scrubbed[file] for name, file in tables.items()}
    if manifest.decision_log:
        manifest.decision_log = _scrubbed(workspace, erased, manifest.decision_log)
    # A project's own model may hold an id under any name, so it is built again or not shown.
    for name in manifest.models.keys() - built_in_models().keys():
        del manifest.models[name]


def _scrubbed(workspace: Workspace, erased: Erased, file: str) -> str:
    """The file without the rows about erased users, and without their ids in its sentences."""
    db, scan = workspace.db, workspace.data.scan([file])
    columns = db.sql(f"from {scan}").columns
    theirs = [erased.matches(name) for name in _ID_COLUMNS if name in columns]
    cells = {name: identifier(name) for name in columns}
    is_redacted = False
    for name in (name for name in _PROSE_COLUMNS if name in columns):
        texts = db.execute(f"""select distinct {name} from {scan} where contains({name}, '''')""")
        shown = {text: erased.redact_message(text) for (text,) in texts.fetchall()}
        if cases := [f"when {literal(a)} then {literal(b)}" for a, b in shown.items() if a != b]:
            cells[name] = f"case {name} {' '.join(cases)} else {name} end as {name}"
            is_redacted = True
    if not theirs and not is_redacted:
        return file
    condition = " or ".join(theirs) or "false"
    query = f"select {', '.join(cells.values())} from {scan} where not ({condition})"
    return workspace.data.write(db, file.split("/", maxsplit=1)[0], query)[0]
