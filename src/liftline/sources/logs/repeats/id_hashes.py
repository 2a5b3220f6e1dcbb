"""Hashes of the large logs' row ids. A search of all history reads these in place of the ids."""

from collections.abc import Mapping, Sequence

from liftline.engine.workspace import Workspace
from liftline.sources.schema import KINDS, SourceKind
from liftline.store.manifest import StoredLog

_LARGE = 50_000
"""A log with fewer rows is as quickly read as a file of its hashes."""


class IdHashes:
    def __init__(self, workspace: Workspace, kind: SourceKind, held: Mapping[str, str]) -> None:
        self._workspace, self._column = workspace, KINDS[kind].row_id
        self.files = dict(held)
        """By the file of each log that has been hashed."""

    def logs_sharing_an_id(self, old: Sequence[StoredLog], new: Sequence[StoredLog]) -> set[int]:
        query = f"""
            select distinct _file from ({self._of(old)})
            where id_hash in (select id_hash from ({self._of(new)}))
        """
        return {log_id for (log_id,) in self._workspace.db.execute(query).fetchall()}

    def _of(self, logs: Sequence[StoredLog]) -> str:
        stored = [self._stored(log) for log in logs if log.rows >= _LARGE]
        parts = [f"from {self._workspace.data.scan(stored)}"] if stored else []
        if small := [log.file for log in logs if log.rows < _LARGE]:
            parts.append(self._hashes(small))
        return " union all ".join(parts)

    def _stored(self, log: StoredLog) -> str:
        if log.file not in self.files:
            db, data, rows = self._workspace.db, self._workspace.data, self._hashes([log.file])
            self.files[log.file], _ = data.write(db, "id_hashes", rows, is_scanned_daily=True)
        return self.files[log.file]

    def _hashes(self, files: Sequence[str]) -> str:
        scan, column = self._workspace.data.scan(files), self._column
        return f"select _file, hash({column}) as id_hash from {scan} where {column} is not null"
