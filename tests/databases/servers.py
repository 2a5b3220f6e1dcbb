"""Databases of the tests' own, which all take the same rows and the same statements."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa
from adbc_driver_postgresql import dbapi

USER, PASSWORD = "etl_reader", "p@ss/SECRET#1"


def postgresql_programs():
    """Debian keeps them off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).parent


class PostgreSQL:
    """A server on 127.0.0.1, in a temporary folder."""

    def __init__(self, folder):
        self._data = folder / "data"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        # The server refuses to run as root.
        self._owner = "postgres" if os.geteuid() == 0 else None
        if self._owner:
            shutil.chown(folder, self._owner)
        (folder / "password").write_text(PASSWORD)
        login = ["-U", USER, "-A", "password", "--pwfile", folder / "password"]
        self._call("initdb", "--no-sync", "--no-locale", "-E", "UTF8", *login)

    @classmethod
    @contextmanager
    def running(cls):
        with tempfile.TemporaryDirectory(prefix="liftline-postgresql-") as folder:
            server = cls(Path(folder))
            server.start()
            try:
                yield server
            finally:
                server.stop()

    def _call(self, program, *arguments):
        command = [postgresql_programs() / program, "-D", self._data, *arguments]
        subprocess.run(command, user=self._owner, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -F -c timezone=America/Chicago"
        self._call("pg_ctl", "start", "-o", options, "-l", self._data / "log")

    @property
    def pid(self):
        return int((self._data / "postmaster.pid").read_text().split()[0])

    def stop(self):
        """As a power cut would."""
        if (self._data / "postmaster.pid").exists():
            self._call("pg_ctl", "stop", "-m", "immediate")

    def connect(self):
        login = f"host=127.0.0.1 port={self.port} user={USER} password={PASSWORD} dbname=postgres"
        return dbapi.connect(login, autocommit=True)

    def execute(self, *statements):
        with self.connect() as connection, connection.cursor() as cursor:
            for statement in ("set time zone 'UTC'", *statements):
                cursor.execute(statement)

    def rows(self, query):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(query)
            return cursor.fetchall()

    def load(self, table, frame):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.adbc_ingest(table, pa.Table.from_pandas(frame, preserve_index=False), "replace")


class DuckDB:
    def __init__(self, root):
        self.file, self.url = root / "shop.duckdb", "duckdb:///shop.duckdb"

    def execute(self, *statements):
        self.rows(";".join(statements))

    def rows(self, query):
        with duckdb.connect(self.file) as db:
            return db.execute(query).fetchall()

    def load(self, table, frame):
        with duckdb.connect(self.file) as db:
            db.from_df(frame).create(table)


class SQLite:
    def __init__(self, root):
        self.file, self.url = root / "shop.db", "sqlite:///shop.db"

    def execute(self, *statements):
        for statement in statements:
            self.rows(statement)

    def rows(self, query):
        with closing(sqlite3.connect(self.file)) as db, db:
            return db.execute(query).fetchall()

    def load(self, table, frame):
        with closing(sqlite3.connect(self.file)) as db:
            frame.to_sql(table, db, index=False)
