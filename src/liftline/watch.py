"""Tells, without reading them, whether any of a project's files has changed."""

from collections.abc import Iterator

from liftline.analysis.catalog import ANALYSES
from liftline.errors import InputError
from liftline.fingerprint import fingerprint
from liftline.layout import MODELS_FOLDER
from liftline.logs.schema import LOGS
from liftline.project import Project
from liftline.reading import discover
from liftline.settings.sources import Source


def input_signature(project: Project) -> str:
    subjects = {
        f"{folder}/{name}": subject.model_dump_json()
        for folder, named in project.subjects.items()
        for name, subject in named.items()
    }
    files = [_stamps(project, source) for source in _watched(project)]
    return fingerprint(project.settings.model_dump_json(), subjects, project.problems, files)


def _watched(project: Project) -> Iterator[Source]:
    for kind in LOGS:
        yield from project.settings.sources.blocks(kind)
    forms = {
        form.path: form
        for analysis in ANALYSES
        if analysis.folder
        for subject in project.subjects[analysis.folder].values()
        for form in analysis.files(subject)
    }
    yield from (Source(path=f.path, storage_options=f.storage_options) for f in forms.values())
    yield Source(path=f"{MODELS_FOLDER}/*")


def _stamps(project: Project, source: Source) -> object:
    try:
        return [(file.name, file.stamp) for file in discover(project.root, source)]
    except InputError:
        return None
