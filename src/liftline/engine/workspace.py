"""What every stage of a run works with."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from math import ceil

from liftline.common.days import Period
from liftline.common.errors import InputError
from liftline.common.sql import Connection
from liftline.engine.compute import Compute, rows_in_memory
from liftline.project.project import Project
from liftline.sources.reading.databases.opening import whole_version
from liftline.sources.settings import FileFormat
from liftline.store.folder import DataFolder
from liftline.store.manifest import Manifest
from liftline.store.relation import T, batches
from liftline.store.store import Store


@dataclass(frozen=True)
class Workspace:
    project: Project
    store: Store
    db: Connection
    compute: Compute
    through: date
    """The last day whose events count."""
    reprocess: Period | None
    """Days to compute again even if nothing has changed."""
    _contents: dict[str, str | None] = field(default_factory=dict, repr=False)

    @property
    def manifest(self) -> Manifest:
        return self.store.manifest

    @property
    def data(self) -> DataFolder:
        return self.store.data

    def batches(
        self, items: Collection[T], rows: Callable[[T], int], times_memory: int = 1
    ) -> Iterator[list[T]]:
        """Each is a task that fits in memory, and no more than one worker's share."""
        share = ceil(sum(map(rows, items)) / self.compute.workers)
        return batches(items, rows, min(share, times_memory * rows_in_memory(self.db)))

    def write_each(
        self,
        table: str,
        queries: Sequence[str],
        *,
        is_scanned_daily: bool = False,
        light: bool = False,
    ) -> Iterator[tuple[str, int]]:
        """As `DataFolder.write`, for each query, on the workers."""
        write = partial(_write, self.data, table, is_scanned_daily)
        return self.compute.map(write, queries, light=light)

    def content_version(self, form: FileFormat) -> str | None:
        """Of a subject's own file or query, asked for once a run.

        One that cannot be read is for the analysis to report, or to do without.
        """
        if (key := form.model_dump_json()) not in self._contents:
            try:
                self._contents[key] = whole_version(self.project.root, form)
            except InputError:
                self._contents[key] = None
        return self._contents[key]


def _write(
    data: DataFolder, table: str, is_scanned_daily: bool, db: Connection, query: str
) -> tuple[str, int]:
    return data.write(db, table, query, is_scanned_daily=is_scanned_daily)
