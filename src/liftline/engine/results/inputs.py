"""Gives analyses what they have declared that they read, and loads each thing once."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftline.common.errors import InputError
from liftline.common.settings import Subject
from liftline.common.sql import Connection, identifier, literals
from liftline.common.sql_templates import analysis_sql
from liftline.common.tables import Table
from liftline.engine.analysis import FOLLOWED, OBSERVED, SUMS, Analysis, Inputs
from liftline.engine.catalog import writers
from liftline.engine.models.relations import Query, Stored
from liftline.engine.results.arrow import split_by_first_column
from liftline.engine.results.observations import ObservationLoader, check_columns
from liftline.engine.results.running_sums import EVENTS, RECORDS, RunningSums
from liftline.engine.results.stored import StoredResults
from liftline.engine.workspace import Workspace
from liftline.experiments.settings import FOLLOWED_DAYS, Experiment
from liftline.metrics.observations import NEVER, Observations
from liftline.metrics.summed import SummedObservations
from liftline.project.project import Project
from liftline.sources.feeds.findings import SOURCE_DAYS, Feeds
from liftline.sources.feeds.source_days import SourceDays
from liftline.sources.gaps import Gaps
from liftline.sources.logs.cleaned import CleanedLog
from liftline.sources.logs.silence import silent_days
from liftline.sources.schema import SourceKind
from liftline.store.relation import Relation

S = TypeVar("S", bound=Subject)
T = TypeVar("T")


class SharedInputs:
    """What all analyses of a run share."""

    def __init__(
        self,
        workspace: Workspace,
        logs: Mapping[SourceKind, CleanedLog],
        relation: Callable[[str], Relation],
        source_days: SourceDays,
        sums: RunningSums,
    ) -> None:
        self.workspace = workspace
        self.logs = logs
        self.relation = relation
        self.source_days = source_days
        self._sums = sums
        self.built: dict[tuple[object, str], tuple[Sequence[date], Any]] = {}
        """What `Inputs.shared` last made for each builder and subject, and for which days."""
        self._loaders: dict[Sequence[str], list[ObservationLoader]] = {OBSERVED: [], FOLLOWED: []}

    def observations(
        self, experiment: Experiment, peers: Sequence[Experiment], marts: Sequence[str]
    ) -> Observations:
        check_columns(experiment, self.logs)
        for fault in self.logs["conversions"].reader.unknown_columns(experiment.readings):
            raise InputError(fault)
        loaders = self._loaders[marts]
        if not any(experiment in loader for loader in loaders):
            queries = {name: self.relation(name).select() for name in marts if name != SUMS}
            summed = self.workspace.manifest.sums.experiments
            loaders.append(ObservationLoader(self.workspace.db, queries, peers, alone=summed))
        loader = next(loader for loader in loaders if experiment in loader)
        sums, late_by = self._sums.of(experiment), self.logs["conversions"].late_by
        observations = replace(
            loader.load(experiment, with_events=sums is None),
            silent_days=experiment.day_numbers(self.silent_days),
            late_by={(day - experiment.start).days: days for day, days in late_by.items()},
        )
        if sums is None:
            return observations

        def load() -> pd.DataFrame:
            return loader.load(experiment).events

        def stream(enrolled_by: int) -> Iterator[pd.DataFrame]:
            records, events = map(self.relation, (RECORDS, EVENTS))
            assert isinstance(records, Stored)
            assert isinstance(events, Query)
            day = date.max if enrolled_by == NEVER else experiment.date_of(enrolled_by)
            return self._sums.stream(records, events, experiment, day)

        return SummedObservations(observations, sums, load, stream)

    @cached_property
    def silent_days(self) -> list[date]:
        return silent_days(self.logs)


class AnalysisInputs:
    """What the stale subjects of one analysis share."""

    def __init__(
        self, run: SharedInputs, analysis: Analysis[Any], subjects: Sequence[Subject]
    ) -> None:
        self.run = run
        self.analysis = analysis
        self.subjects = subjects
        self._results: dict[Table, Mapping[Any, pa.Table]] = {}
        self._queries: dict[str, pd.DataFrame] = {}

    @cached_property
    def experiments(self) -> list[Experiment]:
        return [subject for subject in self.subjects if isinstance(subject, Experiment)]

    @cached_property
    def followed(self) -> list[Experiment]:
        return [e.followed for e in self.experiments if e.longest_window < FOLLOWED_DAYS]

    def allow(self, *tables: str) -> None:
        if undeclared := [name for name in tables if name not in self.analysis.reads]:
            raise LookupError(f"{self.analysis.name} does not declare that it reads {undeclared}")

    @cached_property
    def db(self) -> Connection:
        """A cursor of its own, so that these views are all that its queries can see."""
        db = self.run.workspace.db.cursor()
        for name in (name for name in self.analysis.reads if name not in (SOURCE_DAYS, SUMS)):
            db.execute(f"create temp view {identifier(name)} as {self.run.relation(name).select()}")
        return db

    def query(self, name: str, values: Mapping[str, object]) -> pd.DataFrame:
        if values:
            return self.db.execute(analysis_sql(name, **values)).df()
        if name not in self._queries:
            self._queries[name] = self.db.execute(analysis_sql(name)).df()
        return self._queries[name]

    def result(self, table: Table, subject: str) -> pa.Table:
        if table not in self._results:
            names = f"select unnest({literals(subject.name for subject in self.subjects)})"
            parts = (StoredResults(self.run.workspace, each) for each in writers(table.name))
            stored = " union all ".join(f"({part.computed(table)})" for part in parts)
            column = table.subject_column
            query = f"from ({stored}) where {identifier(column)} in ({names}) order by all"
            rows = self.run.workspace.db.sql(query).to_arrow_table()
            self._results[table] = split_by_first_column(rows)
        return self._results[table][subject]


@dataclass(frozen=True)
class SubjectInputs:
    """The `Inputs` of one subject."""

    common: AnalysisInputs
    subject: Subject
    days: Sequence[date]

    @property
    def project(self) -> Project:
        return self.common.run.workspace.project

    @property
    def erased(self) -> Container[str]:
        return self.common.run.workspace.manifest.erased_ids

    @property
    def db(self) -> Connection:
        return self.common.db

    def query(self, name: str, /, **values: object) -> pd.DataFrame:
        return self.common.query(name, values)

    def observations(self) -> Observations:
        assert isinstance(self.subject, Experiment)
        self.common.allow(*OBSERVED)
        return self.common.run.observations(self.subject, self.common.experiments, OBSERVED)

    def followed(self) -> Observations:
        assert isinstance(self.subject, Experiment)
        self.common.allow(*FOLLOWED)
        return self.common.run.observations(self.subject.followed, self.common.followed, FOLLOWED)

    def shared(self, build: Callable[[S, Inputs], T], subject: S) -> T:
        built, key = self.common.run.built, (build, subject.name)
        if key not in built or built[key][0] != self.days:
            built[key] = (self.days, build(subject, self))
        value: T = built[key][1]
        return value

    def result(self, table: Table) -> pd.DataFrame:
        is_own = table in self.common.analysis.tables
        if not is_own:
            self.common.allow(table.name)
        rows = self.common.result(table, self.subject.name)
        if is_own:
            rows = rows.filter(pc.less(rows["as_of"], self.days[0]))
        return rows.to_pandas(use_threads=False)

    def gaps(self, source: SourceKind) -> Gaps:
        self.common.allow(source)
        return self.common.run.logs[source].gaps

    def currency(self, source: SourceKind) -> str | None:
        return self.common.run.logs[source].money.currency

    def feeds(self) -> Feeds:
        self.common.allow(SOURCE_DAYS)
        return self.common.run.source_days.feeds
