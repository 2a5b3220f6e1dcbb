"""A project folder: its settings, its subjects and the paths that Liftline writes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from liftline.errors import InputError, UsageError
from liftline.layout import SETTINGS_FILE
from liftline.settings.base import Subject
from liftline.settings.budgets import Budget
from liftline.settings.experiments import Experiment
from liftline.settings.project import ProjectSettings
from liftline.settings.studies import parse_study
from liftline.settings.yaml_file import read_settings

Folder = Literal["experiments", "studies", "budgets"]

_PARSERS: Mapping[Folder, Callable[[Any], Subject]] = {
    "experiments": Experiment.model_validate,
    "studies": parse_study,
    "budgets": Budget.model_validate,
}


class Problem(NamedTuple):
    """A file or a subject that failed alone."""

    kind: str
    """A subject's folder, a source's name, or `models`."""
    name: str
    message: str


@dataclass(frozen=True)
class Project:
    root: Path
    settings: ProjectSettings
    subjects: Mapping[Folder, Mapping[str, Subject]]
    problems: tuple[Problem, ...]
    """The subjects whose files could not be read."""

    @property
    def experiments(self) -> list[Experiment]:
        return [e for e in self.subjects["experiments"].values() if isinstance(e, Experiment)]


def load_settings(root: Path) -> ProjectSettings:
    if not (root / SETTINGS_FILE).is_file():
        raise UsageError(
            f"{root / SETTINGS_FILE}: no such file. "
            "Name a project with --project, or start one with `liftline init`."
        )
    try:
        return read_settings(root, SETTINGS_FILE, ProjectSettings.model_validate)
    except InputError as error:
        raise UsageError(str(error)) from error


def load_project(root: Path) -> Project:
    root = root.resolve()
    settings = load_settings(root)
    subjects: dict[Folder, dict[str, Subject]] = {folder: {} for folder in _PARSERS}
    problems = []
    for folder, parse in _PARSERS.items():
        for path in subject_files(root, folder):
            file = f"{folder}/{path.name}"
            try:
                if path.stem in subjects[folder]:
                    del subjects[folder][path.stem]
                    raise InputError(f"{file}: another file in {folder}/ has the same name")
                subjects[folder][path.stem] = read_settings(root, file, parse).named(path.stem)
            except InputError as error:
                problems.append(Problem(folder, path.stem, str(error)))
    return Project(root, settings, subjects, tuple(problems))


def subject_files(root: Path, folder: str) -> list[Path]:
    files = (root / folder).glob("[!.]*")
    return sorted(path for path in files if path.suffix.lower() in (".yaml", ".yml"))
