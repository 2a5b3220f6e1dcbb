"""Opens the query or the Delta table that a block of settings names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from liftline.common.fingerprint import fingerprint
from liftline.common.secrets import without_credentials
from liftline.common.sql import Connection, connect
from liftline.sources.reading.databases.delta import DeltaTable
from liftline.sources.reading.databases.drivers import open_database
from liftline.sources.reading.databases.extract import digest, write_extract
from liftline.sources.reading.databases.query import Query
from liftline.sources.reading.databases.tables import Table
from liftline.sources.reading.discovery import locate
from liftline.sources.reading.files import LogFile, content_hash
from liftline.sources.settings import FileFormat


@contextmanager
def open_table(root: Path, form: FileFormat, timezone: str = "UTC") -> Iterator[Table]:
    if not form.query:
        yield DeltaTable(locate(root, form.path, form.storage_options))
        return
    with open_database(root, form.connection, timezone=timezone) as database:
        yield Query(database, form.query, form.changed_at)


def whole_file(db: Connection, root: Path, form: FileFormat, scratch: Path) -> LogFile:
    """The one file that the settings name, or an extract of all their table's rows."""
    if file := _plain_file(root, form):
        return file
    with open_table(root, form) as table:
        extract = write_extract(db, table.batches(), scratch / "extract.parquet")
    return LogFile(without_credentials(form.label), str(extract), 0, "")


def whole_version(root: Path, form: FileFormat) -> str:
    """Changes when the rows of `whole_file` do."""
    if file := _plain_file(root, form):
        return content_hash(file)
    with open_table(root, form) as table:
        if version := table.version():
            return fingerprint(table.place, version)
        with TemporaryDirectory(prefix="liftline-") as scratch, connect() as db:
            extract = write_extract(db, table.batches(), Path(scratch, "extract.parquet"))
            return digest(db, extract).value


def _plain_file(root: Path, form: FileFormat) -> LogFile | None:
    file = None if form.query else locate(root, form.path, form.storage_options)
    return None if file and file.is_delta_table else file
