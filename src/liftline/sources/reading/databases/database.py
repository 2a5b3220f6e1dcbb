"""A connection through ADBC, in the SQL that all databases share. Subclasses know one each."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

import pyarrow as pa

from liftline.common.errors import InputError, needs_extra
from liftline.common.sql import identifier
from liftline.sources.reading.databases.address import Address
from liftline.sources.reading.databases.extract import Batches, no_rows
from liftline.sources.reading.rows import shortened

ONE_SELECT = "the query must be one SELECT, which changes nothing"
_DRIVERS_PREAMBLE = re.compile(
    r"^(?:\[[\w ]+\] +|Failed to [\w ]+'.*': +(?=[A-Z]+:)"
    r"|(?:[A-Z_]+|Failed to [\w ]+|could not begin COPY|Execution error \S+): +)+"
)
"""It may quote a statement so long that the cause would be cut off."""


class Database:
    """Nothing is committed but by `commit`."""

    knows_days: ClassVar[bool] = False
    """Whether its SQL for dates is known, and its session takes the zone that it is given."""
    has_schemas: ClassVar[bool] = True

    def __init__(self, address: Address, *, timezone: str = "UTC", writable: bool = False) -> None:
        self.address = address
        self._timezone = timezone
        self._writable = writable
        with self.failing("reached"):
            self.connection = self._connect()
        self.begin()

    def _connect(self) -> Any:
        from adbc_driver_manager import AdbcStatusCode, Error, dbapi

        try:
            connection = dbapi.connect(self.address.scheme, self.address.url)
        except Error as error:
            if error.status_code != AdbcStatusCode.NOT_FOUND or "Driver Manager" not in str(error):
                raise
            raise InputError(
                f"{self.address.name}: no ADBC driver called {self.address.scheme} is installed"
            ) from None
        if self._writable:
            # A driver without transactions only warns, and could not publish all or nothing.
            connection.adbc_connection.set_autocommit(False)
        else:
            # Few drivers have the option. All are sent only a SELECT, and no commit.
            with suppress(Error):
                connection.adbc_connection.set_options(**{"adbc.connection.readonly": "true"})
        return connection

    def _opening_statements(self) -> Sequence[str]:
        return ()

    def begin(self) -> None:
        """Starts the transaction afresh, as is needed after an error."""
        with self.failing("reached"):
            self.connection.rollback()
        for statement in self._opening_statements():
            self.execute(statement)

    def commit(self) -> None:
        with self.failing():
            self.connection.commit()

    def close(self) -> None:
        from adbc_driver_manager import Error

        with suppress(Error):  # A connection that was lost cannot be closed.
            self.connection.close()

    @contextmanager
    def failing(self, action: str | None = None) -> Iterator[None]:
        """Turns a driver's error into a refusal. Each driver has its own, and so has Arrow."""
        try:
            yield
        except (InputError, MemoryError):
            raise
        except ImportError:
            raise InputError(f"{self.address.name}: {needs_extra('sql')}") from None
        except Exception as error:
            action = action or ("written" if self._writable else "read")
            lines = self.address.hiding_secrets(str(error)).strip().splitlines()
            cause = _DRIVERS_PREAMBLE.sub("", lines[0]) if lines else type(error).__name__
            # The driver's own error would take its secrets into a traceback.
            raise InputError(
                f"{self.address.name}: cannot be {action}: {shortened(cause.rstrip('. '), 300)}"
            ) from None

    def execute(self, statement: str) -> None:
        with self.failing(), self.connection.cursor() as cursor:
            cursor.adbc_statement.set_sql_query(statement)
            cursor.adbc_statement.execute_update()

    def fetch(self, query: str) -> pa.Table:
        """For small results."""
        with self.failing(), self.connection.cursor() as cursor:
            cursor.execute(query)
            return cursor.fetch_arrow_table()

    def schema(self, relation: str) -> pa.Schema:
        return self.fetch(f"select * from {relation} q where 1 = 0").schema

    def batches(self, relation: str, condition: str) -> Batches:
        """The rows, in types that Parquet holds."""
        return self._stream(f"select * from {relation} q where {condition}")

    def _stream(self, query: str) -> Batches:
        with self.failing(), self.connection.cursor() as cursor:
            cursor.execute(query)
            reader = cursor.fetch_record_batch()
            yield no_rows(reader.schema)
            yield from reader

    def tables_by_schema(self) -> dict[str, set[str]]:
        """Views too, in lower case."""
        with self.failing():
            found = self.connection.adbc_get_objects(
                depth="tables", catalog_filter=self.connection.adbc_current_catalog
            )
            catalogs = found.read_all().to_pylist()
        return {
            (schema["db_schema_name"] or "").lower(): {
                table["table_name"].lower() for table in schema["db_schema_tables"] or ()
            }
            for catalog in catalogs
            for schema in catalog["catalog_db_schemas"] or ()
        }

    def qualified(self, schema: str, *table: str) -> str:
        return ".".join(map(identifier, filter(None, (schema, *table))))

    def append(self, schema: str, table: str, rows: pa.Table | pa.RecordBatchReader) -> None:
        with self.failing(), self.connection.cursor() as cursor:
            cursor.adbc_ingest(table, rows, "append", db_schema_name=schema or None)

    def quoted(self, name: str) -> str:
        """Some databases take double quotes for text, so a plain name goes without them."""
        return name if re.fullmatch(r"[A-Za-z_]\w*", name) else identifier(name)

    def checksum(self, column: str) -> str:
        """An aggregate that moves when a value does, even one below the greatest."""
        return f"count(distinct {column})"
