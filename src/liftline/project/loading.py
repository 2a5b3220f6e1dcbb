"""Reads a project's folder."""

from pathlib import Path

from pydantic import TypeAdapter

from liftline.common.errors import InputError, UsageError
from liftline.common.folders import SETTINGS_FILE
from liftline.common.settings import Subject
from liftline.common.yaml_file import read_settings
from liftline.metrics.catalogue import Catalogue
from liftline.project.features import SUBJECT_KINDS
from liftline.project.project import Problem, Project
from liftline.project.settings import ProjectSettings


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
    subjects: dict[str, dict[str, Subject]] = {folder: {} for folder in SUBJECT_KINDS}
    problems = []
    for folder, kind in SUBJECT_KINDS.items():
        parse = TypeAdapter(kind.settings_type()).validate_python
        for path in subject_files(root, folder):
            file = f"{folder}/{path.name}"
            try:
                if path.stem in subjects[folder]:
                    del subjects[folder][path.stem]
                    raise InputError(f"{file}: another file in {folder}/ has the same name")
                subjects[folder][path.stem] = read_settings(root, file, parse).named(path.stem)
            except InputError as error:
                problems.append(Problem(folder, path.stem, str(error)))
    project, known = Project(root, settings, subjects, tuple(problems)), Catalogue(settings.metrics)
    mere_activations = project.mere_activations
    for experiment in project.experiments:
        metrics = filter(None, map(known.metrics.get, experiment.metric_names))
        experiment.measuring(metrics, mere_activations)
        experiment.screening(settings.exclude, has_users=bool(settings.sources.users))
    return project


def subject_files(root: Path, folder: str) -> list[Path]:
    files = (root / folder).glob("[!.]*")
    return sorted(path for path in files if path.suffix.lower() in (".yaml", ".yml"))
