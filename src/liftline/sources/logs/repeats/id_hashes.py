"""Hashes of the large logs' row ids. A search of all history reads these in place of the ids."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from liftline.common.sql import Connection
from liftline.engine.workspace import Workspace
from liftline.sources.schema import KINDS, SourceKind
from liftline.store.manifest import StoredLog

_LARGE = 50_000
"""A log with fewer rows is as quickly read as a file of its hashes."""


class Lookup(NamedTuple):
    """Logs whose rows are to be compared with each other, and with those of the old ones."""

    new: list[StoredLog]
    old: list[StoredLog]


class IdHashes:
    def __init__(self, workspace: Workspace, kind: SourceKind, held: Mapping[str, str]) -> None:
        self._workspace, self._column = workspace, KINDS[kind].row_id
        self.files = dict(held)
        """By the file of each log that has been hashed."""

    def narrowed(self, lookups: Sequence[Lookup]) -> list[Lookup]:
        """Each with only the new logs that have ids, and the old ones that share one."""
        with_ids = [
            Lookup(*([log for log in logs if log.contents.has_event_ids] for logs in lookup))
            for lookup in lookups
        ]
        compared = [lookup for lookup in with_ids if lookup.new and lookup.old]
        self._store([log for new, old in compared for log in (*new, *old)])
        queries = [
            f"""select distinct _file from ({self._of(old)})
            where id_hash in (select id_hash from ({self._of(new)}))"""
            for new, old in compared
        ]
        found = self._workspace.compute.map(_log_ids, queries)
        sharing = {new[0].id: ids for (new, _), ids in zip(compared, found, strict=True)}
        return [
            Lookup(new, [log for log in old if log.id in sharing[new[0].id]])
            for new, old in with_ids
            if new
        ]

    def _store(self, logs: Sequence[StoredLog]) -> None:
        files = sorted({log.file for log in logs if log.rows >= _LARGE} - self.files.keys())
        queries = [self._hashes([file]) for file in files]
        written = self._workspace.write_each(
            "id_hashes", queries, is_scanned_daily=True, light=True
        )
        self.files.update(zip(files, (file for file, _ in written), strict=True))

    def _of(self, logs: Sequence[StoredLog]) -> str:
        stored = [self.files[log.file] for log in logs if log.rows >= _LARGE]
        parts = [f"from {self._workspace.data.scan(stored)}"] if stored else []
        if small := [log.file for log in logs if log.rows < _LARGE]:
            parts.append(self._hashes(small))
        return " union all ".join(parts)

    def _hashes(self, files: Sequence[str]) -> str:
        scan, column = self._workspace.data.scan(files), self._column
        return f"select _file, hash({column}) as id_hash from {scan} where {column} is not null"


def _log_ids(db: Connection, query: str) -> set[int]:
    return {log_id for (log_id,) in db.execute(query).fetchall()}
