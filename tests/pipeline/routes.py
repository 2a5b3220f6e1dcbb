"""Ways to reach a day's tables, for tests that compare them."""

import shutil
import tempfile
from pathlib import Path

from liftline.engine.run import open_engine
from liftline.project.loading import load_project
from tests.support import Site


def copy_of_the_files(site, parent=None):
    """What the user wrote, and nothing that a run did. By default it lies beside the site."""
    written = shutil.ignore_patterns(".liftline", "warehouse.duckdb", "reports", "allocations")
    folder = Path(tempfile.mkdtemp(dir=parent or site.root.parent), "site")
    return Site(shutil.copytree(site.root, folder, ignore=written))


def from_scratch(site, last_day):
    with tempfile.TemporaryDirectory() as folder:
        copy = copy_of_the_files(site, folder)
        copy.run(last_day)
        return copy.tables()


def computed(site, last_day, reprocess=None):
    with open_engine(load_project(site.root), last_day, reprocess) as engine:
        engine.run()
        return engine.models.computed


def stored_files(site):
    return sorted((site.root / ".liftline/data").rglob("*.parquet"))
