"""The folder of Parquet files. Workers write here too; only the manifest makes a file count."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from uuid import uuid4

from liftline.common.files import flush
from liftline.common.sql import Connection, literal, literals

# Ids are nearly all distinct, so a large dictionary or a Bloom filter only slows the write.
_OPTIONS = "format parquet, dictionary_size_limit 4096, write_bloom_filter false"
# For files that are scanned daily. These encodings are as small as Snappy, and quicker to read.
_QUICK = "parquet_version v2, compression uncompressed"


@dataclass(frozen=True)
class DataFolder:
    path: Path
    is_durable: bool = True

    def new_file(self, table: str) -> str:
        (self.path / table).mkdir(parents=True, exist_ok=True)
        return f"{table}/{uuid4().hex}.parquet"

    def scan(self, files: Iterable[str], *, by_name: bool = False) -> str:
        """SQL that reads the files, whose columns must be alike unless it is `by_name`."""
        folder = glob.escape(str(self.path))
        paths = literals(f"{folder}/{file}" for file in files)
        return (
            f"read_parquet({paths}, hive_partitioning = false{', union_by_name = true' * by_name})"
        )

    def write(
        self, db: Connection, table: str, query: str, *, is_scanned_daily: bool = False
    ) -> tuple[str, int]:
        """Stores a query's rows in one new file, and gives its name and their number."""
        file = self.new_file(table)
        options = f"{_OPTIONS}, {_QUICK}" if is_scanned_daily else _OPTIONS
        [(rows,)] = db.execute(
            f"copy ({query}\n) to {literal(self.path / file)} ({options})"
        ).fetchall()
        self._flush(self.path / file)
        return file, rows

    def write_days(self, db: Connection, table: str, query: str) -> list[tuple[date, str, int]]:
        """Stores a query's rows in new files by `day`, and gives each file's day, name and rows."""
        parts = self.write_by(db, table, query, "day")
        return [(date.fromisoformat(day), file, rows) for day, file, rows in parts]

    def write_by(
        self, db: Connection, table: str, query: str, column: str
    ) -> list[tuple[str, str, int]]:
        """The same by any column's values, which it gives as text."""
        (self.path / table).mkdir(parents=True, exist_ok=True)
        written = db.execute(
            f"""
            copy ({query}\n) to {literal(self.path / table)} (
                {_OPTIONS}, {_QUICK}, partition_by ({column}), write_partition_columns,
                append, return_stats
            )
            """
        ).fetchall()
        parts = []
        for name, rows, _, _, _, keys, *_ in written:
            self._flush(Path(name))
            parts.append((keys[column], Path(name).relative_to(self.path).as_posix(), rows))
        return parts

    def _flush(self, path: Path) -> None:
        if self.is_durable:
            flush(path)
