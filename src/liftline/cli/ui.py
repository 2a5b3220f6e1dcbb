"""`liftline ui`."""

import os
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec
from typing import Annotated

import typer

from liftline.cli.options import HERE, ProjectOption
from liftline.common.errors import UsageError, needs_extra


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
    project: ProjectOption = HERE,
) -> None:
    """Start the Dagster UI, and the daemon that runs the schedule and the sensors."""
    from liftline.project.loading import load_settings
    from liftline.resources.instance import dagster_home

    root = project.resolve()
    load_settings(root)
    if find_spec("dagster_webserver") is None:
        raise UsageError(f"the UI {needs_extra('ui')}")
    os.environ |= {"DAGSTER_HOME": str(dagster_home(root)), "LIFTLINE_PROJECT": str(root)}
    location = ["--workspace", str(files("liftline.pipelines") / "workspace.yaml")]
    address = ["--host", "127.0.0.1", "--port", str(port)]
    os.chdir(root)
    watcher = ["-m", "liftline.pipelines.reloading", str(root), str(port), str(os.getpid())]
    subprocess.Popen([sys.executable, *watcher])
    os.execv(sys.executable, [sys.executable, "-m", "dagster", "dev", *location, *address])
