"""What an analysis is given, and what it gives back."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Generic, Protocol, TypeVar

import duckdb
import pandas as pd
import pyarrow as pa

from liftline.common.settings import Subject
from liftline.common.sql import Connection
from liftline.common.tables import Table
from liftline.metrics.observations import Observations
from liftline.project.project import Project
from liftline.sources.feeds.findings import Feeds
from liftline.sources.gaps import Gaps
from liftline.sources.schema import SourceKind
from liftline.sources.settings import FileFormat

S = TypeVar("S", bound=Subject)
T = TypeVar("T")

SUMS = "cohort_sums"
"""The stage that adds up large experiments' events."""
OBSERVED = ("cohorts", "converter_events", SUMS)
"""What `Inputs.observations` reads."""
FOLLOWED = ("cohorts", "followed_events", SUMS)
"""What `Inputs.followed` reads."""

Results = Mapping[Table, pd.DataFrame | pa.Table | duckdb.DuckDBPyRelation]
"""Rows by table. The runner adds the subject's column, and `as_of` where it is absent.

It also casts to the declared types, fills absent columns, and stores NaN and infinity as NULL.
"""


class Inputs(Protocol):
    """What an analysis may read, for one subject. A table that it has not declared is an error."""

    @property
    def project(self) -> Project: ...

    @property
    def erased(self) -> Container[str]:
        """The ids to leave out of a file of the users' own. The logs are already without them."""

    @property
    def days(self) -> Sequence[date]:
        """The consecutive `as_of` days to compute. The last is the run's, unless the subject has
        settled."""

    @property
    def db(self) -> Connection:
        """Has the logs and models that it reads, cut at the run's day, as views by their names."""

    def query(self, name: str, /, **values: object) -> pd.DataFrame:
        """Runs `dbt_like_sql/analyses/NAME.sql`, a Jinja template over `values`.

        Without values it runs once, and every subject gets the same frame.
        """

    def observations(self) -> Observations:
        """The experiment's users up to the run's day."""

    def followed(self) -> Observations:
        """The same for `Experiment.followed`, where the experiment's window is shorter."""

    def shared(self, build: Callable[[S, "Inputs"], T], subject: S) -> T:
        """`build(subject, inputs)`, made once for all analyses that ask for the same days."""

    def result(self, table: Table) -> pd.DataFrame:
        """The subject's stored rows, in order of `as_of`; DATE columns hold `datetime.date`.

        An earlier analysis has every day. The one that is running has the days before `days`.
        """

    def gaps(self, source: SourceKind) -> Gaps:
        """From the project's start to the run's day; none if the source is not declared."""

    def currency(self, source: SourceKind) -> str | None:
        """The one that the source's amounts are given in, if the settings or its files say."""

    def feeds(self) -> Feeds:
        """What the feed checks found, for an analysis that reads `source_days`."""


@dataclass(frozen=True, eq=False)
class Analysis(Generic[S]):
    """One step from data to result tables, and one Dagster asset.

    A result is kept until the subject's settings, the project's metrics, its `files`, or what it
    `reads` up to its day change. So `run` must give the same rows for a day whichever other days
    it is asked for. It raises InputError to fail its subject.
    """

    name: str
    description: str
    folder: str | None
    """Whose subjects it runs for. With None it runs once, for a subject named `project`."""
    tables: tuple[Table, ...]
    """The first is the one that Dagster describes. Analyses may share a table."""
    run: Callable[[S, Inputs], Results]
    reads: tuple[str, ...]
    """The logs, models and other analyses' tables that it may read. These are its edges."""
    reads_across: tuple[str, ...] = ()
    """Those of `reads` in which it reads other subjects' rows too. They must be small."""
    every_day: bool = False
    """Rows for each day from the experiment's start, not only for the run's day."""
    applies: Callable[[S, Project], bool] = lambda subject, project: True
    files: Callable[[S], Sequence[FileFormat]] = lambda subject: ()
    """The users' own files that it reads."""
    also_depends_on: Callable[[S, Project], object] = lambda subject, project: None
    """Settings that it reads beyond the dump of its subject's."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """By `check_name`, the rows of its first table that are also asset checks, described."""
    plot: str | None = None
    """SQL over `{table}` names for a day, a label and a number, which Dagster plots by day."""
