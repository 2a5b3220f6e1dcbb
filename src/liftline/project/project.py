"""A project folder: its settings and its subjects."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from liftline.budgets.settings import Budget
from liftline.common.settings import Subject
from liftline.experiments.settings import Experiment
from liftline.metrics.catalogue import Catalogue
from liftline.metrics.readings import Reading
from liftline.project.settings import ProjectSettings


class Problem(NamedTuple):
    """A file, a subject, a model or a published copy that failed alone."""

    kind: str
    """A subject's folder, a source's name, `models`, `publish` or `project`."""
    name: str
    message: str


@dataclass(frozen=True)
class Project:
    root: Path
    settings: ProjectSettings
    subjects: Mapping[str, Mapping[str, Subject]]
    """By folder, then by name."""
    problems: tuple[Problem, ...]
    """The subjects whose files could not be read."""

    @property
    def experiments(self) -> list[Experiment]:
        return [e for e in self.subjects["experiments"].values() if isinstance(e, Experiment)]

    @property
    def readings(self) -> list[Reading]:
        """What experiments need of each conversion, and what tells the others which are sales."""
        sales = map(Catalogue(self.settings.metrics).sales, (False, True))
        found = [Reading(each.where, None) for each in sales if each.where]
        found += [reading for each in self.experiments for reading in each.readings]
        return list(dict.fromkeys(found))

    @property
    def mere_activations(self) -> list[str]:
        """Events that activate and are in no metric. They start and stop with their tests."""
        metrics = self.settings.metrics.values()
        return sorted({name for e in self.experiments for name in e.activations_beyond(metrics)})

    @property
    def budgets(self) -> list[Budget]:
        return [b for b in self.subjects["budgets"].values() if isinstance(b, Budget)]
