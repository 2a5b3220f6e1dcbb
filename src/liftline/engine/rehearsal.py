"""Does part of a run exactly as a run would, in a store that is thrown away."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from liftline.common.days import Period
from liftline.common.folders import STATE_FOLDER
from liftline.engine.compute import Limits, LocalCompute
from liftline.engine.run import Engine
from liftline.engine.stages.logs import LOG_FILES
from liftline.engine.workspace import Workspace
from liftline.project.project import Project
from liftline.store.store import Store


@contextmanager
def rehearse_logs(project: Project, *, read_again: bool) -> Iterator[Engine]:
    """Files that a run has already read cost nothing, unless they are to be `read_again`."""
    settings = project.settings
    through = max(settings.start, settings.yesterday())
    reprocess = Period(settings.start, through) if read_again else None
    with _scratch_engine(project, through, reprocess) as engine:
        engine.run(LOG_FILES)
        yield engine


@contextmanager
def rehearse_results(project: Project, through: date) -> Iterator[Engine]:
    """On the logs as the last run left them."""
    with _scratch_engine(project, through) as engine:
        engine.take_logs_as_stored()
        yield engine


@contextmanager
def _scratch_engine(
    project: Project, through: date, reprocess: Period | None = None
) -> Iterator[Engine]:
    with TemporaryDirectory(prefix="liftline-") as scratch:
        store = _understudy(project.root, Path(scratch))
        with Limits(project.settings.compute.memory_limit, store.spill_folder).connect() as db:
            yield Engine(Workspace(project, store, db, LocalCompute(db), through, reprocess))


def _understudy(root: Path, scratch: Path) -> Store:
    """A copy of the manifest, with links to the stored files, which never change."""
    real = Store(root)
    (scratch / STATE_FOLDER).mkdir()
    for manifest in (root / STATE_FOLDER).glob("manifest.json"):
        shutil.copy(manifest, scratch / STATE_FOLDER)
    store = Store(scratch)
    store.spill_folder.mkdir()
    for file in store.manifest.stored_files():
        link = store.data.path / file
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(real.data.path / file)
    return store
