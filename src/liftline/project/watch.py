"""Tells, without reading them, whether any of a project's files has changed."""

from collections.abc import Iterator

from liftline.common.errors import InputError
from liftline.common.fingerprint import fingerprint
from liftline.common.folders import MODELS_FOLDER
from liftline.engine.catalog import ANALYSES
from liftline.project.project import Project
from liftline.sources.reading import discover
from liftline.sources.reading.databases.address import Address
from liftline.sources.schema import LOGS
from liftline.sources.settings import FileFormat


def input_signature(project: Project) -> str:
    subjects = {
        f"{folder}/{name}": (subject.model_dump_json(), subject.notes)
        for folder, named in project.subjects.items()
        for name, subject in named.items()
    }
    watched = {
        (form.path, form.connection, str(form.storage_options)): form
        for form in watched_files(project)
    }
    files = [_stamps(project, form) for form in watched.values()]
    return fingerprint(project.settings.model_dump_json(), subjects, project.problems, files)


def watched_files(project: Project) -> Iterator[FileFormat]:
    for kind in LOGS:
        yield from project.settings.sources.blocks(kind)
    for analysis in ANALYSES:
        for subject in project.subjects[analysis.folder].values() if analysis.folder else ():
            yield from analysis.files(subject)
    yield FileFormat(path=f"{MODELS_FOLDER}/*")


def _stamps(project: Project, source: FileFormat) -> object:
    try:
        if source.query:
            return Address.of(project.root, source.connection).file_stamps()
        return [(file.name, file.stamp) for file in discover(project.root, source)]
    except InputError:
        return None
