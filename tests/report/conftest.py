from datetime import date
from types import SimpleNamespace

import pytest

from liftline.demo.project import write_demo
from tests.browser import browser  # noqa: F401
from tests.report.awkward import write_awkward
from tests.report.ordinary import LAST_DAY, write_ordinary
from tests.support import Site


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """With another seed than the command's, and logs that end on a leap day."""
    site = Site(tmp_path_factory.mktemp("demo"))
    stories = write_demo(site.root, date(2024, 3, 1), seed=1)
    assert not site.run("2024-02-29").problems
    return SimpleNamespace(site=site, stories=stories, reports=site.root / "reports")


@pytest.fixture(scope="session")
def ordinary(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("ordinary"))
    write_ordinary(site)
    assert not site.run(LAST_DAY).problems
    return site


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("awkward"))
    write_awkward(site)
    assert [problem.name for problem in site.run(LAST_DAY).problems] == ["mistyped"]
    return site
