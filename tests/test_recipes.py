"""Every page of docs/recipes does what it says.

`tests/recipes/NAME.py` has `write_logs(site)`, which supplies the files that the reader brings.
It may have `check(site)` too, for what the page claims in prose.
"""

from importlib import import_module

import pytest

from scripts.reference import DOCS
from tests.recipes.following import follow
from tests.support import Site


@pytest.mark.parametrize("page", sorted(DOCS.glob("recipes/*.md")), ids=lambda page: page.stem)
def test_a_recipe_does_what_it_says(page, tmp_path):
    recipe = import_module(f"tests.recipes.{page.stem.replace('-', '_')}")
    site = Site(tmp_path)
    recipe.write_logs(site)
    follow(page.read_text("utf-8"), site)
    if hasattr(recipe, "check"):
        recipe.check(site)


def test_a_false_promise_fails(tmp_path):
    page = "```yaml\n# a.yaml\nusers: 12\n```\n```sh\ncat a.yaml\n```\n```text\n{}\n```\n"
    follow(page.format("a.yaml … 12"), Site(tmp_path))
    with pytest.raises(AssertionError, match="promises"):
        follow(page.format("users: 13"), Site(tmp_path))
