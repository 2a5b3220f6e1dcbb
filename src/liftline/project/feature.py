"""What a feature's folder declares about itself. `features.py` lists each one once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from liftline.common.sql import Connection
    from liftline.engine.analysis import Analysis
    from liftline.project.project import Project
    from liftline.report.content import Page
    from liftline.store.manifest import Change


class Feature(ABC):
    """Methods import what they return, so that a command loads only what it uses."""

    @abstractmethod
    def analyses(self) -> Sequence[Analysis[Any]]:
        """Each becomes a Dagster asset, and its tables are cached, published and documented."""


class SubjectKind(Feature):
    """A feature whose subjects are the YAML files in one folder of a project."""

    folder: ClassVar[str]
    noun: ClassVar[str]
    """What one subject is called."""
    verdicts_sql: ClassVar[str]
    """For `show`: `subject, as_of, decision, variant, reason`, and any `checks`, up to `$day`."""
    details_sql: ClassVar[str]
    """For `show NAME`: the figures of the subject `$name` as of `$day`."""
    more_details_sql: ClassVar[tuple[str, ...]] = ()
    """Further tables of the same form. Each is printed if it has rows, except as CSV or JSON."""

    @abstractmethod
    def settings_type(self) -> Any:
        """What pydantic reads a subject's file as."""

    @abstractmethod
    def pages(self, warehouse: Connection) -> Sequence[Page]:
        """A page of the report for each subject."""

    @abstractmethod
    def is_affected(self, subject: Any, change: Change) -> bool:
        """Whether a change in a log is among those that may have restated the subject."""

    def check(self, subject: Any, project: Project) -> None:
        """For `liftline check`: raises InputError for a fault that the file alone cannot show."""
