"""Gives analyses what they read, and loads each thing once for all subjects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftline.analysis.contract import Gaps, Observations
from liftline.logs.cleaned import CleanedLog
from liftline.project import Project
from liftline.relation import Relation
from liftline.results.arrow import split_by_first_column
from liftline.results.observations import ObservationLoader
from liftline.settings.base import Subject
from liftline.settings.experiments import Experiment
from liftline.settings.sources import SourceKind
from liftline.sql import Connection, identifier, literals
from liftline.tables import Table
from liftline.templates import analysis_sql
from liftline.workspace import Workspace


class Library:
    """What all analyses of a run share."""

    def __init__(
        self,
        workspace: Workspace,
        logs: Mapping[SourceKind, CleanedLog],
        relations: Mapping[str, Relation],
    ) -> None:
        self.workspace = workspace
        self.logs = logs
        self._relations = relations
        self._loaders: list[ObservationLoader] = []
        self._shared_queries: dict[str, pd.DataFrame] = {}

    @cached_property
    def db(self) -> Connection:
        """Has the views to itself: a model that read one without `ref()` would never go stale."""
        db = self.workspace.db.cursor()
        for name, relation in self._relations.items():
            db.execute(f"create temp view {identifier(name)} as {relation.select()}")
        return db

    def query(self, name: str, values: Mapping[str, object]) -> pd.DataFrame:
        if not values and name in self._shared_queries:
            return self._shared_queries[name]
        rows = self.db.execute(analysis_sql(name, **values)).df()
        if not values:
            self._shared_queries[name] = rows
        return rows

    def observations(self, experiment: Experiment, peers: Sequence[Subject]) -> Observations:
        if not any(experiment in loader for loader in self._loaders):
            experiments = [peer for peer in peers if isinstance(peer, Experiment)]
            db, clicks = self.workspace.db, self.logs["clicks"]
            self._loaders.append(ObservationLoader(db, self._relations, clicks, experiments))
        return next(loader for loader in self._loaders if experiment in loader).load(experiment)


class Batch:
    """The subjects that one analysis is about to compute."""

    def __init__(
        self, library: Library, subjects: Sequence[Subject], stored: Callable[[Table], str]
    ) -> None:
        self.library = library
        self.subjects = subjects
        self._stored = stored
        self._results: dict[Table, Mapping[Any, pa.Table]] = {}

    def result(self, table: Table, subject: str) -> pa.Table:
        if table not in self._results:
            names = f"select unnest({literals(subject.name for subject in self.subjects)})"
            column = identifier(table.subject_column)
            query = f"from ({self._stored(table)}) where {column} in ({names}) order by all"
            rows = self.library.workspace.db.sql(query).to_arrow_table()
            self._results[table] = split_by_first_column(rows)
        return self._results[table][subject]


@dataclass(frozen=True)
class SubjectInputs:
    """The `Inputs` of one subject."""

    batch: Batch
    subject: Subject
    days: Sequence[date]
    own_tables: Sequence[Table]

    @property
    def project(self) -> Project:
        return self.batch.library.workspace.project

    @property
    def db(self) -> Connection:
        return self.batch.library.db

    def query(self, name: str, /, **values: object) -> pd.DataFrame:
        return self.batch.library.query(name, values)

    def observations(self) -> Observations:
        assert isinstance(self.subject, Experiment)
        return self.batch.library.observations(self.subject, self.batch.subjects)

    def result(self, table: Table) -> pd.DataFrame:
        rows = self.batch.result(table, self.subject.name)
        if table in self.own_tables:
            rows = rows.filter(pc.less(rows["as_of"], self.days[0]))
        return rows.to_pandas(use_threads=False)

    def gaps(self, source: SourceKind) -> Gaps:
        return self.batch.library.logs[source].gaps
