"""Removes users from everything stored, for good."""

from collections.abc import Sequence

from liftline.common.errors import InputError
from liftline.engine.run import open_engine
from liftline.engine.scrubbing import scrub
from liftline.project.project import Project
from liftline.store.manifest import Manifest


def erase(project: Project, user_ids: Sequence[str]) -> int:
    """Also erases their anonymous ids, and publishes again. Gives how many log rows went."""
    with open_engine(project, project.settings.start) as engine:
        manifest = engine.workspace.manifest
        erased, before = manifest.erased_ids, _rows(manifest)
        spellings = {spelling for one in user_ids for spelling in erased.spellings_of(one)}
        manifest.erased_spellings = sorted({*manifest.erased_spellings, *spellings})
        scrub(engine.workspace, [erased.hash(one) for one in user_ids])
        # If the run fails, the next one finishes the erasure.
        engine.workspace.store.commit()
        after = _rows(manifest)
        engine.run()
        after |= _rows(manifest)
    if failed := [problem.message for problem in engine.problems if problem.kind == "publish"]:
        raise InputError(
            "The users are erased here, but stay in a published copy until a run replaces it: "
            + " ".join(failed)
        )
    return sum(rows - after[log_id] for log_id, rows in before.items())


def _rows(manifest: Manifest) -> dict[int, int]:
    return {log.id: log.rows for state in manifest.sources.values() for log in state.logs.values()}
