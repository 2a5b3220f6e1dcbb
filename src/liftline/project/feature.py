"""What a feature's folder declares about itself. `features.py` lists each one once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from liftline.common.sql import Connection
    from liftline.engine.analysis import Analysis
    from liftline.experiments.settings import Experiment
    from liftline.metrics.requests import Request
    from liftline.project.project import Project
    from liftline.report.content import Page
    from liftline.store.manifest import Change


class Feature(ABC):
    """Methods import what they return, so that a command loads only what it uses."""

    @abstractmethod
    def analyses(self) -> Sequence[Analysis[Any]]:
        """Each becomes a Dagster asset, and its tables are cached, published and documented."""

    def sums(self, experiment: Experiment, project: Project) -> Iterable[Request]:
        """Those to keep stored for a large experiment. Any other costs a pass over its rows."""
        return ()


class SubjectKind(Feature):
    """A feature whose subjects are the YAML files in one folder of a project."""

    folder: ClassVar[str]
    noun: ClassVar[str]
    """What one subject is called."""
    verdicts_sql: ClassVar[str]
    """For `show` as CSV or JSON: `subject, as_of, decision, variant, reason, checks` by `$day`."""
    details_sql: ClassVar[str]
    """The same for `show NAME`: the figures of the subject `$name` as of `$day`."""

    @abstractmethod
    def settings_type(self) -> Any:
        """What pydantic reads a subject's file as."""

    @abstractmethod
    def summaries(self, warehouse: Connection, day: date) -> Sequence[Page]:
        """The head of each subject's page, as of `day` if it keeps earlier results. Be quick."""

    @abstractmethod
    def with_evidence(self, warehouse: Connection, pages: Sequence[Page]) -> Sequence[Page]:
        """Completes some of the summaries that were last read on this connection, in order."""

    @abstractmethod
    def is_affected(self, subject: Any, change: Change) -> bool:
        """Whether a change in a log is among those that may have restated the subject."""

    def settles_on(self, subject: Any, last_click: date | None) -> date | None:
        """The last day on which its results can move, given that of the last click to name it."""
        return None

    def check(self, subject: Any, project: Project) -> None:
        """For `liftline check`: raises InputError for a fault that the file alone cannot show."""
