"""What an analysis is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Generic, NamedTuple, Protocol, TypeVar

import duckdb
import pandas as pd
import pyarrow as pa

from liftline.project import Folder, Project
from liftline.settings.base import Subject
from liftline.settings.sources import FileFormat, SourceKind
from liftline.sql import Connection
from liftline.tables import Table

S = TypeVar("S", bound=Subject)

NEVER = 2**30
"""The day number of something that has not happened."""

Results = Mapping[Table, pd.DataFrame | pa.Table | duckdb.DuckDBPyRelation]
"""Rows by table. The runner adds the subject's column, and `as_of` where it is absent.

It also casts to the declared types, fills absent columns, and stores NaN and infinity as NULL.
"""


@dataclass(frozen=True)
class Observations:
    """One experiment's users. Days are whole numbers that count from its start.

    A row counts as of day d if `valid_from <= d < left_on`, and an event only if also
    `day + lag <= d`. Both frames have `variant` (categorical; undeclared ones never appear),
    `day` (of the first click), `left_on` (NEVER for most), and a categorical column
    `segment:NAME` for each of the experiment's segments, where a blank is `(none)`.
    """

    cohorts: pd.DataFrame
    """Counts of `users`, valid from `day`. `crossed_on` is the day on which they were known to
    have seen a second variant, or NEVER; `left_on` already reflects it where the rule says so."""

    events: pd.DataFrame
    """Conversions in the window, and in the `cuped_days` before it, sorted by `user`, then time.

    `user`: 0, 1, 2…; one whose conversions came to light late appears once for each span of
    `valid_from` to `left_on`. `elapsed_days`: since the first click, negative before it.
    `lag`: calendar days since `day`, at most the window. `event`: categorical, may be missing.
    `revenue`: NaN where the log has none.
    """


class Gaps(NamedTuple):
    """Days on which a source gave nothing, in order."""

    absent: Sequence[date]
    """A promised file is not there, or has never been readable."""
    empty: Sequence[date]
    """No file was promised, and no event fell on the day."""


class Inputs(Protocol):
    """Everything that an analysis may read, for one subject."""

    @property
    def project(self) -> Project: ...

    @property
    def days(self) -> Sequence[date]:
        """The consecutive `as_of` days to compute. The last is the run's day."""

    @property
    def db(self) -> Connection:
        """Has the logs, cut at the run's day, and every SQL model, as views by their names."""

    def query(self, name: str, /, **values: object) -> pd.DataFrame:
        """Runs `dbt_like_sql/analyses/NAME.sql`, a Jinja template over `values`.

        Without values it runs once, and every subject gets the same frame.
        """

    def observations(self) -> Observations:
        """The experiment's users up to the run's day."""

    def result(self, table: Table) -> pd.DataFrame:
        """The subject's stored rows, in order of `as_of`; DATE columns hold `datetime.date`.

        An earlier analysis has every day. The one that is running has the days before `days`.
        """

    def gaps(self, source: SourceKind) -> Gaps:
        """From the project's start to the run's day; none if the source is not declared."""


@dataclass(frozen=True)
class Analysis(Generic[S]):
    """One step from data to result tables, and one Dagster asset.

    A result is kept until the subject's settings, the project's metrics, the named `sources` up
    to its day, its `files` or the analyses it comes `after` change. So `run` must give the same
    rows for a day whichever other days it is asked for. It raises InputError to fail its subject.
    """

    name: str
    description: str
    folder: Folder | None
    """Whose subjects it runs for. With None it runs once, for a subject named `project`."""
    tables: tuple[Table, ...]
    """The first is the one that Dagster describes. Analyses may share a table."""
    run: Callable[[S, Inputs], Results]
    sources: tuple[SourceKind, ...] = ("clicks", "conversions", "identities")
    after: tuple[str, ...] = ()
    every_day: bool = False
    """Rows for each day from the experiment's start, not only for the run's day."""
    applies: Callable[[S, Project], bool] = lambda subject, project: True
    files: Callable[[S], Sequence[FileFormat]] = lambda subject: ()
    """The users' own files that it reads."""
