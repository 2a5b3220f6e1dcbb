"""JSON Schemas of the settings files, for editors."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from liftline.settings.budgets import Budget
from liftline.settings.experiments import Experiment
from liftline.settings.project import ProjectSettings
from liftline.settings.studies import Study

_FILES: dict[str, Any] = {
    "liftline": ProjectSettings,
    "experiments": Experiment,
    "studies": Study,
    "budgets": Budget,
}


def json_schemas() -> dict[str, dict[str, Any]]:
    return {name: TypeAdapter(kind).json_schema() for name, kind in _FILES.items()}


def write_schemas(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, schema in json_schemas().items():
        (folder / f"{name}.json").write_text(json.dumps(schema, indent=1) + "\n", "utf-8")
