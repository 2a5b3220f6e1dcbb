"""An analysis's tables in the store: one file each, for all subjects and days."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from liftline.common.fingerprint import fingerprint
from liftline.common.sql import identifier, literal, literals
from liftline.common.tables import Table
from liftline.engine.analysis import Analysis
from liftline.engine.catalog import writers
from liftline.engine.results.arrow import schema
from liftline.engine.workspace import Workspace
from liftline.store.manifest import AnalysisState, Archive
from liftline.store.relation import listed_rows, no_rows


class StoredResults:
    def __init__(self, workspace: Workspace, analysis: Analysis[Any]) -> None:
        self._workspace = workspace
        self._analysis = analysis
        self.state = workspace.manifest.analyses.setdefault(analysis.name, AnalysisState())

    def computed(self, table: Table) -> str:
        return self._select(table, self.state.tables)

    def select(self, table: Table) -> str:
        """A subject that has settled repeats its last rows, up to the run's day."""
        rows = self.computed(table)
        return self._repeated(table, rows, self.state.settled, self._workspace.through)

    def latest(self, table: Table) -> str:
        """Those rows of `select` that are as of the run's day."""
        through, name = f"date '{self._workspace.through}'", identifier(table.subject_column)
        return f"""
            select stored.* replace ({through} as as_of) from ({self.computed(table)}) as stored
            left join ({_last_days(self.state.settled)}) as last on stored.{name} = last.subject
            where stored.as_of = coalesce(last.day, {through})
        """

    def beyond(self, table: Table, archive: Archive) -> str:
        """Those rows of `select` that the archive lacks."""
        name, through = identifier(table.subject_column), self._workspace.through
        archived = set(archive.subjects)
        others = sorted(self.state.subjects.keys() - archived)
        settled = {each: day for each, day in self.state.settled.items() if each not in archived}
        rows = f"from ({self.computed(table)}) where {name} in {literals(others)}::varchar[]"
        return f"""
            ({self._repeated(table, rows, settled, through)})
            union all
            select latest.* replace (as_of - days.back::integer as as_of)
            from ({self.latest(table)}) as latest,
                range({(through - archive.through).days}) as days (back)
            where latest.{name} not in {literals(others)}::varchar[]
        """

    def _repeated(self, table: Table, rows: str, settled: Mapping[str, date], until: date) -> str:
        if not settled:
            return rows
        name, through = identifier(table.subject_column), f"date '{until}'"
        days = f"range(0, {through} - as_of + 1)" if self._analysis.every_day else "[0]"
        return f"""
            select * exclude (_days_back) replace (
                coalesce({through} - _days_back::integer, as_of) as as_of
            )
            from (
                select stored.*, unnest(if(last.day is null, [null], {days})) as _days_back
                from ({rows}) as stored
                left join ({_last_days(settled)}) as last
                    on stored.{name} = last.subject and stored.as_of = last.day
            )
        """

    def version(self, table: Table) -> object:
        settled = self.state.settled
        return self.state.tables.get(table.name), settled, settled and self._workspace.through

    def _select(self, table: Table, files: Mapping[str, str]) -> str:
        """Rows that an older release stored take today's shape, by column name."""
        if table.name not in files:
            return no_rows(table.types)
        stored = f"select * from {self._workspace.data.scan([files[table.name]])}"
        columns = ", ".join(map(identifier, table.columns))
        return f"select {columns} from ({no_rows(table.types)} union all by name {stored})"

    def replace(
        self, first_days: Mapping[str, date], new_rows: Mapping[Table, Sequence[pa.Table]]
    ) -> None:
        """Replaces each named subject's rows, from its first day on."""
        self._drop_archive_of(first_days)
        db = self._workspace.db
        cuts = ", ".join(f"({literal(name)}, date '{day}')" for name, day in first_days.items())
        for table in self._analysis.tables:
            rows = pa.concat_tables(new_rows.get(table) or [schema(table).empty_table()])
            db.register("new_rows", rows)
            kept = f"""
                from ({self.computed(table)}) as old
                anti join (values {cuts}) as cuts (subject, first_day)
                on old.{identifier(table.subject_column)} = cuts.subject
                    and old.as_of >= cuts.first_day
            """
            self._write(table, kept, f"select {_finite(table)} from new_rows")
            db.unregister("new_rows")

    def restore(self, subjects: Collection[str]) -> None:
        """Puts back the subjects' rows as they were last published."""
        self._drop_archive_of(subjects)
        published = self._workspace.manifest.published
        files = published.results.get(self._analysis.name, {})
        settled = published.settled.get(self._analysis.name, {})
        settled = {name: day for name, day in settled.items() if name in subjects}
        for table in self._analysis.tables:
            if settled or files.get(table.name) != self.state.tables.get(table.name):
                named = f"{identifier(table.subject_column)} in {literals(sorted(subjects))}"
                others = f"from ({self.computed(table)}) where not {named}"
                theirs = f"from ({self._select(table, files)}) where {named}"
                self._write(
                    table, others, self._repeated(table, theirs, settled, published.through)
                )
        for subject in subjects & self.state.subjects.keys():
            self.state.subjects[subject] = None

    def _drop_archive_of(self, subjects: Collection[str]) -> None:
        published = self._workspace.manifest.published
        archived = published.archive.subjects if published.archive else ()
        if self._analysis.every_day and not set(subjects).isdisjoint(archived):
            published.archive = None

    def _write(self, table: Table, kept: str, added: str) -> None:
        query = f"({kept}) union all ({added})"
        file, _ = self._workspace.data.write(self._workspace.db, table.name, query)
        self.state.tables[table.name] = file


class ResultTable:
    """A result table as a relation: the rows of every analysis that writes to it."""

    def __init__(self, workspace: Workspace, table: Table) -> None:
        self._table = table
        self._parts = [StoredResults(workspace, analysis) for analysis in writers(table.name)]

    def select(self, days: Collection[date] | None = None) -> str:
        return " union all ".join(f"({part.select(self._table)})" for part in self._parts)

    def version(self, day: date | None = None) -> str:
        return fingerprint([part.version(self._table) for part in self._parts])

    def rows(self, day: date) -> int:
        return 0


class SettledDays:
    """As a relation, the day on which each settled subject's results stopped."""

    def __init__(self, workspace: Workspace, table: Table) -> None:
        self._parts = [StoredResults(workspace, analysis) for analysis in writers(table.name)]

    def select(self, days: Collection[date] | None = None) -> str:
        return _last_days({n: d for part in self._parts for n, d in part.state.settled.items()})

    def version(self, day: date | None = None) -> str:
        return fingerprint(self.select())

    def rows(self, day: date) -> int:
        return 0


def _last_days(settled: Mapping[str, date]) -> str:
    return listed_rows({"subject": "VARCHAR", "day": "DATE"}, sorted(settled.items()))


def _finite(table: Table) -> str:
    columns = {name: identifier(name) for name in table.columns}
    return ", ".join(
        f"if(isfinite({column}), {column}, null)" if table.types[name] == "DOUBLE" else column
        for name, column in columns.items()
    )
