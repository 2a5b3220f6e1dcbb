"""Brings each destination of `publish` up to date with the warehouse."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from liftline.common.errors import InputError
from liftline.common.fingerprint import fingerprint
from liftline.common.folders import WAREHOUSE_FILE
from liftline.common.settings import nearest
from liftline.common.sql import Connection
from liftline.engine.workspace import Workspace
from liftline.project.project import Problem
from liftline.publish.copies.database import copy_to_database, wipe_deleted_rows
from liftline.publish.copies.folder import copy_to_folder
from liftline.publish.settings import Destination
from liftline.sources.reading.databases.address import Address, shown
from liftline.sources.reading.databases.drivers import open_database
from liftline.store.warehouse import open_warehouse


def copy_results(workspace: Workspace) -> Iterator[Problem]:
    """One that fails keeps the tables that it had, and holds up no other."""
    for destination in workspace.project.settings.publish:
        try:
            _copy(workspace, destination)
        except InputError as error:
            cause = workspace.manifest.erased_ids.redact_message(str(error))
            name = destination.path or f"{shown(destination.connection)} {destination.schema_name}"
            yield Problem("publish", name, f"{cause} (publish). The tables there are unchanged.")


def _copy(workspace: Workspace, destination: Destination) -> None:
    root, manifest = workspace.project.root, workspace.manifest
    with open_warehouse(root) as warehouse:
        warehouse.execute(f"set memory_limit = '{workspace.project.settings.compute.memory_limit}'")
        tables = _tables(warehouse, destination)
        # An erasure may change nothing but the decision log.
        version = fingerprint(manifest.published.version, manifest.decision_log, tables)
        if destination.connection:
            _refuse_own_warehouse(root, destination.connection)
            with open_database(root, destination.connection, writable=True) as database:
                schema = destination.schema_name
                has_written = copy_to_database(warehouse, tables, version, database, schema)
                if has_written and manifest.erased_ids:
                    wipe_deleted_rows(database, tables)
            return
        try:
            copy_to_folder(warehouse, tables, version, root, destination.path)
        except (OSError, duckdb.IOException) as error:
            cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
            raise InputError(f"{destination.path}: cannot be written: {cause}") from error


def _refuse_own_warehouse(root: Path, connection: str) -> None:
    address = Address.of(root, connection)
    if address.file and address.file.resolve() == (root / WAREHOUSE_FILE).resolve():
        raise InputError(f"{address.name}: each run replaces this file; name another")


def _tables(warehouse: Connection, destination: Destination) -> list[str]:
    kinds = dict(
        warehouse.execute(
            "select table_name, table_type from information_schema.tables order by 1"
        ).fetchall()
    )
    for name in destination.tables:
        if name not in kinds:
            raise InputError(f"tables: no table `{name}`; the nearest is `{nearest(name, kinds)}`")
    return sorted({*destination.tables}) or [name for name in kinds if kinds[name] != "VIEW"]
