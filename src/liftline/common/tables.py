"""How a published table is declared. The warehouse, Dagster and the docs all read this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

SqlType = Literal[
    "VARCHAR",
    "DOUBLE",
    "BIGINT",
    "BOOLEAN",
    "DATE",
    "TIMESTAMPTZ",
    "INTEGER",
    "UBIGINT",
    "STRUCT(matches BOOLEAN, is_undecided BOOLEAN, amount DOUBLE, note UTINYINT)[]",
    "STRUCT(user_id VARCHAR, day DATE, first_seen TIMESTAMPTZ)[]",
]

Status = Literal["pass", "warn", "fail"]
"""What a check found."""


class Column(NamedTuple):
    type: SqlType
    description: str


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    description: str
    """One sentence that states the grain."""
    columns: Mapping[str, Column]
    """In a result table: the subject's name, then `as_of`, then the rest."""

    @property
    def subject_column(self) -> str:
        return next(iter(self.columns))

    @property
    def types(self) -> dict[str, str]:
        return {name: column.type for name, column in self.columns.items()}


def result_table(name: str, description: str, subject: str, /, **columns: Column) -> Table:
    """Declares a table whose rows belong to one subject, named in the column `subject`."""
    keys = {
        subject: text("The name of the subject's settings file."),
        "as_of": day("The row uses only events up to the end of this day."),
    }
    return Table(name, description, keys | columns)


def text(description: str) -> Column:
    return Column("VARCHAR", description)


def number(description: str) -> Column:
    return Column("DOUBLE", description)


def count(description: str) -> Column:
    return Column("BIGINT", description)


def flag(description: str) -> Column:
    return Column("BOOLEAN", description)


def day(description: str) -> Column:
    return Column("DATE", description)


def instant(description: str) -> Column:
    return Column("TIMESTAMPTZ", description)
