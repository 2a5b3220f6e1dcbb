"""Replaces the tables in a database, in one transaction.

Rows are deleted and inserted, not tables dropped. So the views and grants that others have put on
them stay, and nobody's query waits for a lock.
"""

import json
from collections.abc import Mapping, Sequence

import pyarrow as pa

from liftline.common.errors import InputError
from liftline.common.sql import Connection, identifier
from liftline.sources.reading.databases.database import Database
from liftline.sources.reading.databases.drivers import DuckDB

LEDGER = "_liftline_tables"
"""Lists the tables that are Liftline's to replace, so that no other is ever touched."""

Columns = Mapping[str, str]
"""Each one's type, in names that DuckDB and the other databases share."""

_LEDGER_COLUMNS = dict.fromkeys(("table_name", "column_types", "version"), "text")
_WHOLE = ("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger")
_TYPES = {
    **{name: name for name in ("boolean", "date", "timestamp", "timestamp with time zone")},
    **dict.fromkeys(_WHOLE, "bigint"),
    **dict.fromkeys(("float", "double", "decimal", "hugeint", "ubigint"), "double precision"),
}
_BATCH_ROWS = 100_000


def copy_to_database(
    warehouse: Connection, tables: Sequence[str], version: str, database: Database, schema: str
) -> bool:
    """Tells whether it wrote."""
    target = _Schema(database, schema if database.has_schemas else "")
    if target.versions == dict.fromkeys(tables, version):
        return False
    wanted = {name: target.in_stored_order(name, _columns(warehouse, name)) for name in tables}
    # Some databases commit at each change of a table's shape, so those come before any row's.
    target.shape({LEDGER: _LEDGER_COLUMNS, **wanted})
    for name, columns in wanted.items():
        cells = ", ".join(_cell(column, kind) for column, kind in columns.items())
        rows = warehouse.sql(f"select {cells} from {identifier(name)}")
        target.replace(name, rows.to_arrow_reader(_BATCH_ROWS))
    entries = [list(wanted), list(map(json.dumps, wanted.values())), [version] * len(wanted)]
    target.replace(LEDGER, pa.table(entries, names=list(_LEDGER_COLUMNS)))
    database.commit()
    return True


def wipe_deleted_rows(database: Database, tables: Sequence[str]) -> None:
    """SQLite does so as it deletes, and a server in its own time."""
    if isinstance(database, DuckDB):
        count = database.fetch("select count(*) from duckdb_tables()")[0][0].as_py()
        if count == len({*tables, LEDGER}):
            database.drop_deleted_rows()


def _columns(warehouse: Connection, table: str) -> Columns:
    rows = warehouse.sql(f"from {identifier(table)}")
    types = (_TYPES.get(kind.id, "text") for kind in rows.types)
    return dict(zip(rows.columns, types, strict=True))


def _cell(column: str, kind: str) -> str:
    value = f"{identifier(column)}::{kind}"
    if kind == "text":  # PostgreSQL's cannot hold a NUL.
        value = f"replace({value}, chr(0), '')"
    elif kind.startswith(("date", "timestamp")):  # The drivers cannot carry infinity.
        value = f"case when isfinite({value}) then {value} end"
    return f"{value} as {identifier(column)}"


class _Schema:
    def __init__(self, database: Database, name: str) -> None:
        self._database, self._name = database, name
        schemas = database.tables_by_schema()
        self._exists = not name or name.lower() in schemas
        self._taken = schemas.get(name.lower(), set())
        self._ours: dict[str, Columns] = {}
        self.versions: dict[str, str] = {}
        if LEDGER in self._taken:
            self._ours[LEDGER] = _LEDGER_COLUMNS
            ledger = database.fetch(f"select * from {self._qualified(LEDGER)}")
            for table, columns, version in map(dict.values, ledger.to_pylist()):
                if table.lower() in self._taken:
                    self._ours[table], self.versions[table] = json.loads(columns), version

    def _qualified(self, table: str) -> str:
        return self._database.qualified(self._name, table)

    def in_stored_order(self, table: str, columns: Columns) -> Columns:
        """A new column is added last, and some drivers fill columns by their places."""
        known = self._ours.get(table, {})
        return {**known, **columns} if known.items() <= columns.items() else columns

    def shape(self, wanted: Mapping[str, Columns]) -> None:
        execute = self._database.execute
        theirs = self._taken - {name.lower() for name in self._ours}
        if others := [name for name in wanted if name.lower() in theirs]:
            raise InputError(
                f"{self._database.address.name}: {self._name or 'it'} has a table `{others[0]}` "
                "that Liftline did not make; publish to a schema of its own"
            )
        if not self._exists:  # Even `if not exists` would need the right to make schemas.
            execute(f"create schema {self._database.qualified(self._name)}")
        for name, old in list(self._ours.items()):
            if not old.items() <= wanted.get(name, {}).items():
                execute(f"drop table {self._qualified(name)}")
                del self._ours[name]
        for name, columns in wanted.items():
            known = self._ours.get(name, {})
            new = [f"{identifier(c)} {kind}" for c, kind in columns.items() if c not in known]
            if not known:
                execute(f"create table {self._qualified(name)} ({', '.join(new)})")
            for column in new if known else ():
                execute(f"alter table {self._qualified(name)} add column {column}")

    def replace(self, table: str, rows: pa.Table | pa.RecordBatchReader) -> None:
        self._database.execute(f"delete from {self._qualified(table)} where 1 = 1")
        self._database.append(self._name, table, rows)
