"""The files that are made from the published warehouse."""

from liftline.common.folders import REPORTS_FOLDER, REPORTS_INDEX
from liftline.engine.workspace import Workspace
from liftline.publish.allocations import write_allocations
from liftline.publish.site import write_reports
from liftline.store.warehouse import open_warehouse


def write_outputs(workspace: Workspace) -> None:
    published, project = workspace.manifest.published, workspace.project
    index = project.root / REPORTS_FOLDER / REPORTS_INDEX
    with open_warehouse(project.root) as db:
        write_allocations(db, project)
        if published.reported != published.version or not index.exists():
            write_reports(db, project.root)
    published.reported = published.version
