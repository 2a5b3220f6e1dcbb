"""The databases whose ways are known: PostgreSQL, and DuckDB and SQLite files."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from liftline.common.errors import InputError
from liftline.common.files import flush
from liftline.common.sql import identifier, literal
from liftline.sources.reading.databases.address import Address
from liftline.sources.reading.databases.database import ONE_SELECT, Database
from liftline.sources.reading.databases.extract import Batches, is_storable
from liftline.sources.reading.databases.tables import is_time

_PATIENCE = {"connect_timeout": 20, "keepalives_idle": 60}
"""Seconds. By default, a server that has gone silent would hold the run for hours."""
_DUCKDB_MEMORY = "500MB"
_GARBLED = (b"UHUGEINT", b"BIGNUM", b"BIT", b"TIME WITH TIME ZONE")
"""DuckDB's types whose values do not survive the way to Arrow."""
_SQLITE_TYPES = (None, "integer", "real", "text", "blob")
_EXACT = 2**53
"""Up to here, a real holds every whole number."""


def open_database(
    root: Path, connection: str, *, timezone: str = "UTC", writable: bool = False
) -> closing[Database]:
    address = Address.of(root, connection)
    if address.file and not writable and not address.file.is_file():
        raise InputError(f"{address.name}: no such file")
    kind = _KNOWN.get(address.scheme, Database)
    return closing(kind(address, timezone=timezone, writable=writable))


class _Typed(Database, ABC):
    """A database that casts for us what Arrow or Parquet would not carry."""

    knows_days = True

    def quoted(self, name: str) -> str:
        return identifier(name)

    def batches(self, relation: str, condition: str) -> Batches:
        # A join may give two columns one name, so they are taken by their places.
        fields = {f"c{place}": field for place, field in enumerate(self.schema(relation))}
        cells = (
            f"{self._carried(c, field)} as {identifier(field.name)}" for c, field in fields.items()
        )
        rows = f"(select * from {relation} q where {condition}) q ({', '.join(fields)})"
        return self._stream(f"select {', '.join(cells)} from {rows}")

    @abstractmethod
    def _carried(self, column: str, field: pa.Field) -> str: ...


class PostgreSQL(_Typed):
    def _connect(self) -> Any:
        from adbc_driver_postgresql import dbapi

        url = self.address.url
        for option, seconds in _PATIENCE.items():
            if f"{option}=" not in url:
                url += f"{'&' if '?' in url else '?'}{option}={seconds}"
        return dbapi.connect(url)

    def _opening_statements(self) -> Sequence[str]:
        if self._writable:
            return ["set local lock_timeout = '60s'", "set local client_min_messages = error"]
        # All the days of one run come from one snapshot.
        return [
            "set transaction isolation level repeatable read, read only",
            f"set local time zone {literal(self._timezone)}",
            "set local lock_timeout = '10min'",
        ]

    def begin(self) -> None:
        super().begin()
        self._has_waited = False

    def schema(self, relation: str) -> pa.Schema:
        """Every reading starts here, and waits for a table that is being swapped or refilled.

        The snapshot is taken before that wait, and would show the new table as empty.
        """
        if not self._has_waited:
            super().schema(relation)
            self.begin()
            self._has_waited = True
        return super().schema(relation)

    def _carried(self, column: str, field: pa.Field) -> str:
        kind = field.type
        if (field.metadata or {}).get(b"POSTGRESQL:type") == b"money":
            return f"{column}::numeric"  # The driver gives its cents.
        if is_time(kind):
            return f"case when isfinite({column}) then {column} end"
        is_raw = isinstance(kind, pa.OpaqueType) and kind.storage_type == pa.binary()
        is_odd = not is_storable(kind) or isinstance(kind, pa.StructType | pa.JsonType)
        # As an export would spell it, which a cast does not always.
        return f"nullif(concat({column}), '')" if is_raw or is_odd else column

    def checksum(self, column: str) -> str:
        return f"sum(hashtext({column}::text))"


class DuckDB(_Typed):
    def _connect(self) -> Any:
        from adbc_driver_duckdb import driver_path
        from adbc_driver_manager import dbapi

        options = {
            "path": str(self.address.file),
            "access_mode": "read_write" if self._writable else "read_only",
            "autoinstall_known_extensions": "false",
            "memory_limit": _DUCKDB_MEMORY,
        }
        return dbapi.connect(driver_path(), entrypoint="duckdb_adbc_init", db_kwargs=options)

    def _opening_statements(self) -> Sequence[str]:
        # A view, such as dbt makes of an external file, holds a path from its own project.
        folders = f"{self._file.parent},{self.address.root.absolute()}"
        return [
            f"set TimeZone = {literal(self._timezone)}",
            f"set file_search_path = {literal(folders)}",
        ]

    @property
    def _file(self) -> Path:
        return Path(str(self.address.file))

    def schema(self, relation: str) -> pa.Schema:
        """Every reading starts here. This driver alone would run several statements."""
        tokens = duckdb.tokenize(relation)
        if any(relation.encode()[start] == ord(";") for start, _ in tokens):
            raise InputError(f"{self.address.name}: cannot be read: {ONE_SELECT}")
        names = self.fetch(f"describe select * from {relation}")["column_type"].to_pylist()
        fields = zip(super().schema(relation), names, strict=True)
        return pa.schema(field.with_metadata({"type": name}) for field, name in fields)

    def drop_deleted_rows(self) -> None:
        """Only a new file is rid of them, so this is for one that has nobody else's tables."""
        file = self._file.resolve()
        fresh = file.with_name(f".{file.name}.draft")
        catalog = identifier(self.connection.adbc_current_catalog)
        with self.failing():
            fresh.unlink(missing_ok=True)
            self.connection.adbc_connection.set_autocommit(True)
            self.execute(f"attach {literal(fresh)} as _liftline_draft")
            self.execute(f"copy from database {catalog} to _liftline_draft")
            self.execute("detach _liftline_draft")
            self.execute("checkpoint")
            shutil.copymode(file, fresh)
            flush(fresh)
            fresh.replace(file)

    def qualified(self, schema: str, *table: str) -> str:
        """In a file called liftline.duckdb, the schema's name alone would be ambiguous."""
        return super().qualified(self.connection.adbc_current_catalog, schema, *table)

    def append(self, schema: str, table: str, rows: pa.Table | pa.RecordBatchReader) -> None:
        place = {"catalog_name": self.connection.adbc_current_catalog, "db_schema_name": schema}
        with self.failing(), self.connection.cursor() as cursor:
            cursor.adbc_ingest(table, rows, "append", **place)

    def _carried(self, column: str, field: pa.Field) -> str:
        kind = field.type
        is_odd = not is_storable(kind) or pa.types.is_dictionary(kind)
        return f"{column}::text" if is_odd or field.metadata[b"type"] in _GARBLED else column

    def checksum(self, column: str) -> str:
        return f"sum(hash({column}))"


class SQLite(Database):
    has_schemas = False

    def _connect(self) -> Any:
        from adbc_driver_sqlite import dbapi

        file = Path(str(self.address.file))
        return dbapi.connect(f"{file.as_uri()}?mode={'rwc' if self._writable else 'ro'}")

    def _opening_statements(self) -> Sequence[str]:
        # An erased user must not live on in the pages of deleted rows.
        return ["pragma busy_timeout = 20000", "pragma secure_delete = on"]

    def quoted(self, name: str) -> str:
        return identifier(name)

    def batches(self, relation: str, condition: str) -> Batches:
        """A value has a type, but a column has none, and the driver goes by the first rows.

        So the widest type in each column is found first, and a row of examples leads.
        """
        names = [identifier(name) for name in self.schema(relation).names]
        # Without a limit, SQLite drops a subquery's order.
        rows = f"(select * from {relation} q where {condition} limit -1)"
        kinds = self._widest_types(names, rows)
        examples = (
            f"cast(0 as {kind or 'text'}) as {n}" for n, kind in zip(names, kinds, strict=True)
        )
        cells = map(_widened, names, kinds)
        query = f"select {', '.join(examples)} union all select {', '.join(cells)} from {rows}"
        with closing(self._stream(query)) as batches:
            next(batches)
            for number, batch in enumerate(batches):
                columns = [
                    column if kind else pa.nulls(len(column))
                    for column, kind in zip(batch.columns, kinds, strict=True)
                ]
                yield pa.record_batch(columns, names=batch.schema.names).slice(number == 0)

    def _widest_types(self, names: list[str], rows: str) -> list[str | None]:
        """A real would round a long whole number, which may be an id. Text holds both."""
        signs = (
            f"max(instr('irtb', substr(typeof({name}), 1, 1))), "
            f"max(typeof({name}) = 'integer' and {name} not between -{_EXACT} and {_EXACT})"
            for name in names
        )
        found = [c[0].as_py() for c in self.fetch(f"select {', '.join(signs)} from {rows}").columns]
        kinds = (_SQLITE_TYPES[rank or 0] for rank in found[::2])
        return [
            "text" if kind == "real" and is_long else kind
            for kind, is_long in zip(kinds, found[1::2], strict=True)
        ]

    def checksum(self, column: str) -> str:
        return f"sum(coalesce(strftime('%s', {column}), {column}) % 1000000007)"


def _widened(column: str, kind: str | None) -> str:
    """To SQLite, 7 and 7.0 are one id, so they stay one as text."""
    if kind in ("text", "blob"):
        whole = f"cast({column} as integer)"
        is_whole = f"typeof({column}) = 'real' and {column} = {whole} and abs({column}) <= {_EXACT}"
        column = f"case when {is_whole} then {whole} else {column} end"
    return f"cast({column} as {kind or 'text'})"


_KNOWN: dict[str, type[Database]] = {"postgresql": PostgreSQL, "duckdb": DuckDB, "sqlite": SQLite}
