"""The Dagster instance that the commands share with the UI."""

import os
import re
from pathlib import Path

import dagster as dg

from liftline.common.files import replacing
from liftline.common.folders import STATE_FOLDER
from liftline.resources.event_log import ConnectedEventLog

_SETTINGS = "telemetry:\n  enabled: false\nnux:\n  enabled: false\n"


def dagster_home(root: Path) -> Path:
    """$DAGSTER_HOME, or else a folder of the project's own."""
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "true"
    if home := os.environ.get("DAGSTER_HOME"):
        return Path(home).expanduser()
    settings = root / STATE_FOLDER / "dagster" / "dagster.yaml"
    if not settings.exists():
        with replacing(settings) as draft:
            draft.write_text(_SETTINGS)
    return settings.parent


def open_instance(root: Path) -> dg.DagsterInstance:
    """Despite its name, `local_temp` opens the lasting instance that a folder's settings give."""
    home = dagster_home(root)
    event_log = {
        "module": ConnectedEventLog.__module__,
        "class": ConnectedEventLog.__name__,
        "config": {"base_dir": str(home / "history" / "runs")},
    }
    overrides = {"event_log_storage": event_log} if _has_default_storage(home) else {}
    return dg.DagsterInstance.local_temp(str(home), overrides)


def _has_default_storage(home: Path) -> bool:
    file = home / "dagster.yaml"
    return not (file.exists() and re.search(rb"storage|instance_class", file.read_bytes()))
