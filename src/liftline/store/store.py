"""Opens the store under its lock, commits to it and vacuums it."""

import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from liftline.common.errors import LiftlineError
from liftline.common.files import replacing
from liftline.common.folders import STATE_FOLDER
from liftline.store.folder import DataFolder
from liftline.store.manifest import FORMAT, Manifest
from liftline.store.migrations import MIGRATIONS


class Store:
    def __init__(self, root: Path) -> None:
        self._path = root / STATE_FOLDER / "manifest.json"
        self.data = DataFolder(root / STATE_FOLDER / "data")
        self.spill_folder = root / STATE_FOLDER / "spill"
        self.scratch = DataFolder(self.spill_folder, is_durable=False)
        """For files that last only as long as the run."""
        self._committed = self._path.read_bytes() if self._path.exists() else b""
        self.manifest = self._parse()

    def _parse(self) -> Manifest:
        if not self._path.exists():
            return Manifest()
        try:
            state = json.loads(self._committed)
            if state["format"] > FORMAT:
                raise LiftlineError(
                    f"{self._path} has format {state['format']}, and this Liftline reads "
                    f"format {FORMAT}. Upgrade Liftline."
                )
            for older in range(state["format"], FORMAT):
                MIGRATIONS[older](state)
            return Manifest.model_validate(state | {"format": FORMAT})
        except (ValueError, KeyError, TypeError) as error:
            raise LiftlineError(f"{self._path} is damaged. Restore it from a backup.") from error

    def commit(self) -> None:
        state = self.manifest.model_dump_json().encode()
        if state != self._committed:
            with replacing(self._path) as draft:
                draft.write_bytes(state)
            self._committed = state

    def vacuum(self, grace_hours: float) -> None:
        """Deletes what neither the manifest nor a recent warehouse refers to."""
        published = self.manifest.published
        oldest = time.time() - (0 if self.manifest.is_erasing else grace_hours * 3600)
        published.viewed_until = {
            file: until
            for file, until in published.viewed_until.items()
            if until is None or until > oldest
        }
        stored = self.manifest.stored_files()
        if stored.issuperset(published.viewed_until):
            self.manifest.is_erasing = False
        if self._path.exists():
            self.commit()
        keep = stored | published.viewed_until.keys()
        for folder, _, names in os.walk(self.data.path, topdown=False):
            prefix = Path(folder).relative_to(self.data.path).as_posix()
            litter = [name for name in names if f"{prefix}/{name}" not in keep]
            for name in litter:
                Path(folder, name).unlink()
            if len(litter) == len(names):
                with suppress(OSError):
                    Path(folder).rmdir()
        shutil.rmtree(self.spill_folder, ignore_errors=True)
        self.spill_folder.mkdir()
