"""The files that are made from the published warehouse."""

from liftline.layout import REPORTS_FOLDER
from liftline.workspace import Workspace


def write_outputs(workspace: Workspace) -> None:
    published, project = workspace.manifest.published, workspace.project
    index = project.root / REPORTS_FOLDER / "index.html"
    if published.reported == published.version and index.exists():
        return
    published.reported = published.version
