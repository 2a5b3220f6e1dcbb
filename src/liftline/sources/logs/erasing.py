"""Takes erased users out of a stored log."""

from liftline.common.sql import Connection, identifier
from liftline.sources.logs.contents import rewritten
from liftline.sources.reading.mapping import NO_FRACTION
from liftline.sources.schema import PERSONAL_KINDS, SourceKind, stored_types
from liftline.store.erasure import SHORTEST_TELLING_ID, Erased
from liftline.store.folder import DataFolder
from liftline.store.manifest import StoredLog


def without_erased(
    db: Connection, data: DataFolder, kind: SourceKind, log: StoredLog, erased: Erased
) -> StoredLog:
    """The log less the erased users' rows, which count as filtered, and less their ids."""
    if kind not in PERSONAL_KINDS or not erased.hashes:
        return log
    changes: dict[str, object] = {}
    if log.rejections_file:
        rejections = f"select line, {erased.redact('reason')} as reason"
        query = f"{rejections} from {data.scan([log.rejections_file])}"
        changes["rejections_file"], _ = data.write(db, "rejections", query)
    scan, is_theirs = data.scan([log.file]), _matches(erased, "user_id")
    attributes = [name for name in log.contents.columns if name not in stored_types(kind)]
    devices = [name for name in stored_types(kind) if name == "anonymous_id"]
    mentions = {name: _matches(erased, name) for name in devices} | {
        column: f"length({column}) >= {SHORTEST_TELLING_ID} and {erased.matches(column)}"
        for column in map(identifier, attributes)
    }
    found = [
        column
        for column, condition in ({"user_id": is_theirs} | mentions).items()
        if db.execute(
            f"from (select distinct {column} from {scan}) where {condition} limit 1"
        ).fetchall()
    ]
    if found and devices:
        logins = db.execute(
            f"""
            select {erased.hash_of("anonymous_id")}, epoch_us(min(timestamp)) from {scan}
            where {is_theirs} and anonymous_id is not null and not {mentions["anonymous_id"]}
            group by all
            """
        )
        changes["erased_logins"] = dict(logins.fetchall()) | log.erased_logins
    if found:
        blanked = ", ".join(
            f"if({mentions.get(column, 'false')}, null, {column}) as {column}" for column in found
        )
        query = f"select * replace ({blanked}) from {scan} where not {is_theirs}"
        log = rewritten(db, data, kind, log, query)
    return log.model_copy(update=changes)


def _matches(erased: Erased, column: str) -> str:
    """An id that was erased as its file spells it, `1008.0`, is stored as `1008`."""
    spelt = " or ".join(erased.matches(f"{column} || '{zeros}'") for zeros in NO_FRACTION)
    is_number = f"coalesce(regexp_full_match({column}, '-?[0-9]+'), false)"
    return f"({erased.matches(column)} or ({is_number} and ({spelt})))"
