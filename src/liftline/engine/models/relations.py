"""A model as a relation: its SELECT, or its stored rows."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, cached_property

import duckdb

from liftline.common.fingerprint import fingerprint
from liftline.common.sql_templates import MACROS
from liftline.engine.models.model import Declaration, Model, Ref, TemplateContext
from liftline.store.folder import DataFolder
from liftline.store.partitions import Partition, Piece
from liftline.store.relation import Relation, among, no_rows

WHOLE = date.min
"""The key of the one partition of a table without days."""
WRITE = "_write"
"""A stored column that tells a key's rows from those that replaced them."""

Days = Collection[date] | None
Reader = Callable[[str, Days], str]
"""Gives SQL for these days, or all, of a stored table, a log or a seed."""


class Query:
    """A model's SELECT over the relations that it refs. A view is just this."""

    def __init__(
        self, model: Model, context: TemplateContext, lookup: Callable[[str], Relation]
    ) -> None:
        self.model = model
        self.needs = model.needs(context)
        self._context = context
        self._inputs = {ref.name: lookup(ref.name) for ref in self.needs.refs}
        views = [each.code for each in self._inputs.values() if isinstance(each, Query)]
        # A model may store DuckDB's hash of a value, which can change between its releases.
        self.code: str = fingerprint(
            [model.text, model.declared.model_dump(), MACROS, duckdb.__version__],
            context.timezone,
            views,
        )
        self.version = cache(self._version)

    @cached_property
    def leaves(self) -> dict[str, Relation]:
        """What it reads in the end, through any views."""
        found: dict[str, Relation] = {}
        for name, relation in self._inputs.items():
            found |= relation.leaves if isinstance(relation, Query) else {name: relation}
        return found

    @cached_property
    def views(self) -> dict[str, "Query"]:
        """Those that it reads, directly or not."""
        found: dict[str, Query] = {}
        for name, relation in self._inputs.items():
            if isinstance(relation, Query):
                found |= {name: relation, **relation.views}
        return found

    def beside(self, text: str) -> "Query":
        """Another template, over the same leaves."""
        model = replace(self.model, text=text, declared=Declaration(materialized="view"))
        return Query(model, self._context, self.leaves.__getitem__)

    def select(self, days: Days = None) -> str:
        return self.sql(days, lambda name, days: self.leaves[name].select(days))

    def sql(
        self, days: Days, read: Reader, earlier: str = "", name: Callable[[str], str] = str
    ) -> str:
        """Each view's SQL is passed through `name`, which may give a name for it instead."""

        def select(ref: Ref) -> str:
            relation, wanted = self._inputs[ref.name], None if days is None else _around(days, ref)
            if isinstance(relation, Query):
                return name(relation.sql(wanted, read, name=name))
            return read(ref.name, wanted)

        return self.model.sql(self._context, select, lambda: earlier)

    def days_read(self, days: Days) -> dict[str, Days]:
        """For these days of the model, those that it reads of each leaf."""
        read: dict[str, Days] = {}

        def note(name: str, wanted: Days) -> str:
            read[name] = None if wanted is None else {*wanted, *(read.get(name) or ())}
            return ""

        self.sql(days, note)
        return read

    def _version(self, day: date | None = None) -> str:
        return fingerprint(self.code, [self._versions(ref, day) for ref in self.needs.refs])

    def _versions(self, ref: Ref, day: date | None) -> list[str]:
        days = [None] if day is None else sorted(_around([day], ref))
        return [version for d in days if (version := self._inputs[ref.name].version(d))]

    def rows(self, day: date) -> int:
        return max((relation.rows(day) for relation in self._inputs.values()), default=0)


def _around(days: Iterable[date], ref: Ref) -> set[date]:
    offsets = [timedelta(days=n) for n in range(-ref.days_before, ref.days_after + 1)]
    return {day + offset for day in days for offset in offsets}


class Stored:
    """The rows of a model's files, less those that were retracted."""

    def __init__(
        self, model: Model, partitions: Mapping[date, Partition], data: DataFolder
    ) -> None:
        self.model = model
        self.partitions = partitions
        self._data = data

    def only(self, partition: Partition) -> "Stored":
        """Of a model without days, the rows of other files."""
        return Stored(self.model, {WHOLE: partition}, self._data)

    def _on(self, days: Days) -> list[Partition]:
        wanted = self.partitions.keys()
        if days is not None and WHOLE not in wanted:
            return [self.partitions[day] for day in sorted(wanted & days)]
        return [self.partitions[day] for day in sorted(wanted)]

    def select(self, days: Days = None, ids: str | None = None, column: str = "") -> str:
        """`ids` is SQL for the only ones that are wanted, or for the values of another column."""
        rows = self.written(days, ids, column)
        return f"select * exclude ({WRITE}) from ({rows})" if self.model.declared.key else rows

    def written(self, days: Days = None, ids: str | None = None, column: str = "") -> str:
        """The same rows, with `WRITE`."""
        partitions, key = self._on(days), self.model.declared.key
        files = [file for partition in partitions for file in partition.files]
        if not files:
            return no_rows(self.model.types | ({WRITE: "BIGINT"} if key else {}))
        retracted = [file for partition in partitions for file in partition.retracted]

        def scan(files: list[str]) -> str:
            rows = f"select * from {self._data.scan(files)}"
            return among(rows, column or key[0], ids) if ids else rows

        if not retracted:
            return scan(files)
        # Left to itself, DuckDB may look for every row of history among the retracted.
        return f"""
            with written as {"materialized" if ids else ""} ({scan(files)})
            from written anti join ({scan(retracted)}) using ({", ".join((*key, WRITE))})
        """

    def version(self, day: date | None = None) -> str:
        partitions = self._on(None if day is None else [day])
        files = [file for each in partitions for file in (*each.files, *each.retracted)]
        return fingerprint(files) if files else ""

    def rows(self, day: date) -> int:
        return self.partitions[day].rows if day in self.partitions else 0

    def pieces(self) -> dict[str, Piece]:
        return {
            file: Piece(file, None if day == WHOLE else day, rows)
            for day, partition in self.partitions.items()
            for file, rows in (partition.files | partition.retracted).items()
        }
