"""A fingerprint of all that a result depends on: the libraries too, but not how it is shown."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from liftline.common.fingerprint import code_fingerprint, fingerprint
from liftline.common.sql_templates import SQL_FOLDER

_NOT_IN_RESULTS = {"api", "assets", "cli", "demo", "pipelines", "publish", "report", "resources"}
_LIBRARIES = ("duckdb", "econml", "holidays", "lightgbm", "numpy", "scikit-learn", "scipy")


@cache
def code_version() -> str:
    package = Path(__file__).parents[2]
    folders = [
        folder
        for folder in sorted(package.iterdir())
        if folder.is_dir() and folder.name not in _NOT_IN_RESULTS
    ]
    return fingerprint(code_fingerprint(*folders, SQL_FOLDER), list(map(version, _LIBRARIES)))
