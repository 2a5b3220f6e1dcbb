"""Reads each published table once, and hands every subject its own rows."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from liftline.common.sql import Connection, literals

Row = SimpleNamespace


class Rows(list[Row]):
    def column(self, name: str) -> list[Any]:
        return list(map(attrgetter(name), self))

    def where(self, **values: object) -> "Rows":
        return Rows(row for row in self if values.items() <= vars(row).items())

    def having(self, name: str) -> "Rows":
        """The rows in which a column is not NULL."""
        return Rows(row for row in self if getattr(row, name) is not None)

    def by(self, *names: str) -> dict[Any, "Rows"]:
        """Groups, in the order of their first rows."""
        key, groups = attrgetter(*names), defaultdict[Any, Rows](Rows)
        for row in self:
            groups[key(row)].append(row)
        return dict(groups)


SubjectRows = Mapping[str, Rows]
"""One subject's rows, by the name of their query."""


def fetch(db: Connection, query: str) -> Rows:
    result = db.execute(query)
    names = [column[0] for column in result.description]
    return Rows(Row(**dict(zip(names, row, strict=True))) for row in result.fetchall())


def fetch_by_subject(
    db: Connection, subject: str, queries: Mapping[str, str]
) -> Mapping[str, SubjectRows]:
    """The first query decides which subjects there are."""
    first, *rest = queries
    groups = {first: fetch(db, queries[first]).by(subject)}
    if groups[first]:
        groups |= {name: fetch(db, queries[name]).by(subject) for name in rest}
    return {
        name: {query: rows.get(name, Rows()) for query, rows in groups.items()}
        for name in groups[first]
    }


def choose(db: Connection, subject: str, days: Mapping[str, date | None]) -> None:
    """Makes the table `chosen`, with each subject's name and `as_of`, for queries to join."""
    # Parameters would have DuckDB import pandas, which takes longer than all the rest.
    listed = {name: day for name, day in days.items() if day}
    db.execute(
        f"""
        create or replace temp table chosen as
        select unnest({literals(listed)}::varchar[]) as {subject},
            unnest({literals(listed.values())}::date[]) as as_of
        """
    )
