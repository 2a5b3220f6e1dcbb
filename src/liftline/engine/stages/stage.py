"""What a stage declares and does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from liftline.common.tables import Column
from liftline.project.project import Problem

if TYPE_CHECKING:
    from liftline.engine.run import Engine

ROWS = "rows"
"""The label of a day's count of rows, among its figures."""

DailyFigures = dict[date, dict[str, float]]


class CheckResult(NamedTuple):
    failures: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> CheckResult:
        return cls([problem.message for problem in problems])


class Summary(NamedTuple):
    """What there is to say of a stage that has run."""

    facts: Mapping[str, object] = {}
    checks: Mapping[str, CheckResult] = {}
    table: str | None = None
    """SQL for its rows."""
    preview: str | None = None
    """SQL for the rows worth showing first. A view, which is costly to read, has none."""
    rows: int | None = None
    is_built: bool = True
    """False for a stage that failed alone. Only its checks are then news."""


@dataclass(kw_only=True, eq=False)
class Stage(ABC):
    name: str
    group: str
    description: str
    reads: Sequence[str] = ()
    """The stages that must have run first."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """What each of its checks says when it passes."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    kinds: Sequence[str] = ("duckdb",)
    is_view: bool = False
    """It stores nothing, which spares a commit of the whole manifest."""

    @abstractmethod
    def run(self, engine: Engine) -> None:
        """Does the work that is stale, and no other."""

    @abstractmethod
    def summary(self, engine: Engine) -> Summary: ...

    def daily_figures(self, engine: Engine) -> DailyFigures | None:
        """None for a stage whose rows are not kept by day."""
        return None
