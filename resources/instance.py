"""The Dagster instance that the commands share with the UI."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import dagster as dg
import sqlalchemy
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log import SqliteEventLogStorage

from liftline.files import replacing
from liftline.layout import STATE_FOLDER

_SETTINGS = "telemetry:\n  enabled: false\nnux:\n  enabled: false\n"


def dagster_home(root: Path) -> Path:
    """$DAGSTER_HOME, or else a folder of the project's own."""
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "true"
    if home := os.environ.get("DAGSTER_HOME"):
        return Path(home).expanduser()
    settings = root / STATE_FOLDER / "dagster" / "dagster.yaml"
    if not settings.exists():
        with replacing(settings) as draft:
            draft.write_text(_SETTINGS)
    return settings.parent


def open_instance(root: Path) -> dg.DagsterInstance:
    home = dagster_home(root)
    settings = home / "dagster.yaml"
    # A command's output belongs on its terminal, and capturing it costs two processes a step.
    overrides: dict[str, object] = {
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        }
    }
    if not settings.exists() or "storage" not in settings.read_text("utf-8"):
        overrides["event_log_storage"] = {
            "module": __name__,
            "class": PooledEventLog.__name__,
            "config": {"base_dir": str(home / "history" / "runs")},
        }
    return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(home), overrides=overrides))


class PooledEventLog(SqliteEventLogStorage):
    """Dagster's default event log, in the same files, with its connections kept open.

    The default builds an engine, inspects its tables and compiles its SQL anew for each event,
    and a backfill has two events for every asset and day.
    """

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        self._found: set[str] = set()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            if shard not in self._engines:
                url = self.conn_string_for_shard(shard)
                self._engines[shard] = sqlalchemy.create_engine(url, connect_args={"timeout": 30})
                self._initdb(self._engines[shard])
                with self._engines[shard].connect() as connection:
                    connection.exec_driver_sql("pragma synchronous = normal")
            with self._engines[shard].begin() as connection:
                yield connection

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._found and super().has_table(table_name):
            self._found.add(table_name)
        return table_name in self._found

    def _has_asset_key_col_on_connection(
        self, conn: sqlalchemy.Connection, column_name: str
    ) -> bool:
        if column_name not in self._found and super()._has_asset_key_col_on_connection(
            conn, column_name
        ):
            self._found.add(column_name)
        return column_name in self._found

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()
