"""Dagster's SQLite event log, with its connections kept for as long as a command lasts.

Dagster opens the file and compiles its SQL anew for each event: a third of a small site's run.
It has no public way to keep them.
"""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, create_engine, event

_INDEX = "index"
_PATIENCE_SECONDS = 30


class ConnectedEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, Engine] = {}
        self._known: set[tuple[str, str]] = set()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        return cls(config_value["base_dir"], inst_data)

    def has_table(self, table_name: str) -> bool:
        return self._has(super().has_table, table_name)

    def has_secondary_index(self, name: str) -> bool:
        return self._has(super().has_secondary_index, name)

    def has_asset_key_col(self, column_name: str) -> bool:
        return self._has(super().has_asset_key_col, column_name)

    def _has(self, look_up: Callable[[str], bool], name: str) -> bool:
        """Dagster asks at each event, though what a migration has made stays."""
        if (sought := (look_up.__name__, name)) not in self._known and look_up(name):
            self._known.add(sought)
        return sought in self._known

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[Connection]:
        return self._transaction(str(run_id))

    def index_connection(self) -> AbstractContextManager[Connection]:
        return self._transaction(_INDEX)

    @contextmanager
    def _transaction(self, shard: str) -> Iterator[Connection]:
        if shard not in self._engines:
            # A search of history visits every run, and each has a file of its own.
            if shard != _INDEX:
                for other in self._engines.keys() - {_INDEX}:
                    self._engines.pop(other).dispose()
            # Dagster's own connection creates the tables.
            with super().run_connection(shard):
                url, options = self.conn_string_for_shard(shard), {"timeout": _PATIENCE_SECONDS}
                self._engines[shard] = create_engine(url, connect_args=options)
                event.listen(self._engines[shard], "connect", _flush_at_checkpoints)
        with self._engines[shard].begin() as connection:
            yield connection

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()


def _flush_at_checkpoints(connection: sqlite3.Connection, _: object) -> None:
    """Not at each event. A power cut may lose the last ones, but leaves a write-ahead log whole."""
    connection.execute("pragma synchronous = normal")
