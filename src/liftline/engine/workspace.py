"""What every stage of a run works with."""

from dataclasses import dataclass, field
from datetime import date

from liftline.common.days import Period
from liftline.common.errors import InputError
from liftline.common.sql import Connection
from liftline.engine.compute import Compute
from liftline.project.project import Project
from liftline.sources.reading.databases.opening import whole_version
from liftline.sources.settings import FileFormat
from liftline.store.folder import DataFolder
from liftline.store.manifest import Manifest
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
