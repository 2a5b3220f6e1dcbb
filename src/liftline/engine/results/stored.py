"""An analysis's tables in the store: a file each, and another for many settled subjects."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from liftline.common.fingerprint import fingerprint
from liftline.common.sql import identifier, literals
from liftline.common.tables import Table
from liftline.engine.analysis import Analysis
from liftline.engine.catalog import writers
from liftline.engine.results.arrow import schema
from liftline.engine.workspace import Workspace
from liftline.store.manifest import AnalysisState, Archive
from liftline.store.relation import listed_rows, no_rows

FEWEST_SET_ASIDE = 20
MOST_GROWTH = 1.2
"""Of the settled subjects, before the newer ones are set aside too."""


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
        return _files(table, self.state.tables), settled, settled and self._workspace.through

    def _select(self, table: Table, files: Mapping[str, str]) -> str:
        """Rows that an older release stored take today's shape, by column name."""
        stored = [f"from {self._workspace.data.scan([file])}" for file in _files(table, files)]
        rows = " union all by name ".join([no_rows(table.types), *stored])
        return f"select {', '.join(map(identifier, table.columns))} from ({rows})"

    def replace(
        self,
        first_days: Mapping[str, date],
        new_rows: Mapping[Table, Sequence[pa.Table]],
        settled: Collection[str],
    ) -> None:
        """Replaces each named subject's rows, from its first day on."""
        self._drop_archive_of(first_days)
        db, aside = self._workspace.db, self.state.set_aside
        is_regrouping = len(settled) > MOST_GROWTH * len(aside)
        is_regrouping |= not first_days.keys().isdisjoint(aside)
        if is_regrouping:
            self.state.set_aside = sorted(settled) if len(settled) >= FEWEST_SET_ASIDE else []
        cuts = listed_rows({"subject": "VARCHAR", "first_day": "DATE"}, first_days.items())
        for table in self._analysis.tables:
            rows = pa.concat_tables(new_rows.get(table) or [schema(table).empty_table()])
            db.register("new_rows", rows)
            files = dict(self.state.tables)
            if not is_regrouping:
                files.pop(_aside(table), None)
            query = f"""
                from ({self._select(table, files)}) as old anti join ({cuts}) as cuts
                on old.{identifier(table.subject_column)} = cuts.subject
                    and old.as_of >= cuts.first_day
                union all select {_finite(table)} from new_rows
            """
            if is_regrouping:
                self._write_all(table, query)
            else:
                self._write(table.name, query)
            db.unregister("new_rows")

    def restore(self, subjects: Collection[str]) -> None:
        """Puts back the subjects' rows as they were last published."""
        self._drop_archive_of(subjects)
        published = self._workspace.manifest.published
        files = published.results.get(self._analysis.name, {})
        settled = published.settled.get(self._analysis.name, {})
        settled = {name: day for name, day in settled.items() if name in subjects}
        for table in self._analysis.tables:
            if settled or _files(table, files) != _files(table, self.state.tables):
                named = f"{identifier(table.subject_column)} in {literals(sorted(subjects))}"
                theirs = f"from ({self._select(table, files)}) where {named}"
                restored = self._repeated(table, theirs, settled, published.through)
                self._write_all(
                    table, f"{self.computed(table)} where not {named} union all ({restored})"
                )
        for subject in subjects & self.state.subjects.keys():
            self.state.subjects[subject] = None

    def _drop_archive_of(self, subjects: Collection[str]) -> None:
        published = self._workspace.manifest.published
        archived = published.archive.subjects if published.archive else ()
        if self._analysis.every_day and not set(subjects).isdisjoint(archived):
            published.archive = None

    def _write_all(self, table: Table, query: str) -> None:
        self.state.tables.pop(_aside(table), None)
        if self.state.set_aside:
            names = f"select unnest({literals(self.state.set_aside)})"
            is_aside = f"{identifier(table.subject_column)} in ({names})"
            self._write(_aside(table), f"from ({query}) where {is_aside}")
            query = f"from ({query}) where not {is_aside}"
        self._write(table.name, query)

    def _write(self, key: str, query: str) -> None:
        self.state.tables[key], _ = self._workspace.data.write(self._workspace.db, key, query)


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


def _aside(table: Table) -> str:
    """The key, among an analysis's tables, of the rows that are set aside."""
    return f"{table.name}-settled"


def _files(table: Table, files: Mapping[str, str]) -> list[str]:
    return [files[key] for key in (_aside(table), table.name) if key in files]


def _last_days(settled: Mapping[str, date]) -> str:
    return listed_rows({"subject": "VARCHAR", "day": "DATE"}, sorted(settled.items()))


def _finite(table: Table) -> str:
    columns = {name: identifier(name) for name in table.columns}
    return ", ".join(
        f"if(isfinite({column}), {column}, null)" if table.types[name] == "DOUBLE" else column
        for name, column in columns.items()
    )
