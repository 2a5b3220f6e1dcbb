"""Stores a model's rows, or only how they differ from the stored ones. Workers run this."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from secrets import randbits
from typing import NamedTuple

import duckdb

from liftline.common.errors import InputError
from liftline.common.sql import Connection
from liftline.engine.models.model import Model
from liftline.engine.models.relations import WHOLE, WRITE
from liftline.store.folder import DataFolder


class DataTestError(InputError):
    def __init__(self, failures: Mapping[str, str]) -> None:
        super().__init__("; ".join(failures.values()))
        self.failures = failures
        """A message for each test that failed."""

    def __reduce__(self) -> tuple[type, tuple[Mapping[str, str]]]:
        """A Dask worker sends it back pickled."""
        return DataTestError, (self.failures,)


@dataclass(frozen=True)
class Write:
    model: Model
    data: DataFolder
    new_rows: str
    old_rows: str | None = None
    """The stored rows that the new ones replace."""


class Written(NamedTuple):
    day: date
    file: str
    rows: int


def stamped(rows: str) -> str:
    """The new rows of a model with a key."""
    return f"select *, {randbits(62)}::bigint as {WRITE} from ({rows})"


def write(db: Connection, task: Write) -> tuple[list[Written], list[Written]]:
    """Gives the files of rows to add, and those of rows to retract."""
    if task.old_rows is None:
        return _tested(db, task, _files(db, task, task.new_rows)), []
    key = ", ".join(task.model.declared.key)
    db.execute(
        f"""
        create or replace temp table new_rows as {task.new_rows};
        create or replace temp table old_rows as {task.old_rows};
        create or replace temp table changed as
        select distinct {key} from (
            select * exclude (sign) from (
                select * exclude ({WRITE}), 1 as sign from new_rows semi join old_rows using ({key})
                union all
                select * exclude ({WRITE}), -1 as sign from old_rows
            )
            group by all having sum(sign) <> 0
        )
        """
    )
    retracted = f"from old_rows semi join changed using ({key})"
    unchanged = f"from old_rows anti join changed using ({key})"
    added = _files(db, task, f"from new_rows anti join ({unchanged}) using ({key})")
    files = _tested(db, task, added), _files(db, task, retracted)
    db.execute("drop table new_rows; drop table old_rows; drop table changed")
    return files


def _files(db: Connection, task: Write, rows: str) -> list[Written]:
    model, data = task.model, task.data
    if model.declared.materialized == "daily":
        return [Written(*each) for each in data.write_days(db, model.name, rows)]
    file, count = data.write(db, model.name, rows, is_scanned_daily=bool(model.declared.key))
    # The columns of a project's own model are known only from its file.
    return [Written(WHOLE, file, count)] if count or not model.types else []


def _tested(db: Connection, task: Write, files: list[Written]) -> list[Written]:
    rows, failures = task.data.scan(each.file for each in files), {}
    for name, test in task.model.declared.tests.items() if files else ():
        try:
            [(count,)] = db.execute(test.failures(rows)).fetchall()
        except (duckdb.ProgrammingError, duckdb.DataError) as error:
            cause = str(error).splitlines()[0]
            failures[name] = f"{task.model.file}: the test {name} cannot be run: {cause}"
        else:
            if count:
                failures[name] = f"{task.model.file}: {count:,} rows fail the test {name}"
    if failures:
        raise DataTestError(failures)
    return files
