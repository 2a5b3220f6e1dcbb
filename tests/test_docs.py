import os
import re
import subprocess
from pathlib import Path

import pytest

from scripts.reference import DOCS, pages
from tests.support import COMMAND

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def test_the_reference_pages_are_current():
    for path, text in pages().items():
        assert path.read_text("utf-8") == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_tutorial_does_what_it_says(tmp_path):
    blocks = re.findall(r"```(sh|text)\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)
    script = "".join(text for kind, text in blocks if kind == "sh")
    path = os.pathsep.join([str(Path(COMMAND).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    promised = ".*".join(re.escape(text) for kind, text in blocks if kind == "text")
    assert re.search(promised, done.stdout, re.DOTALL), done.stdout
