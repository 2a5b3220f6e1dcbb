import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import liftline
from liftline.cli import app

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = re.findall(
    r"```console\n\$ liftline (.*?)\n(.*?)```", (DOCS / "calculators.md").read_text("utf-8"), re.S
)


def modules_after(code):
    script = f"import sys, liftline; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_importing_the_package_loads_nothing_heavy():
    assert not modules_after("pass") & {"numpy", "duckdb", "pydantic"}


def test_the_calculators_load_only_what_they_need():
    loaded = modules_after("liftline.compare((1, 9), (2, 9)); liftline.plan(0.1, factors={'a': 2})")
    assert not loaded & {"pandas", "duckdb", "scipy.stats"}


def test_every_export_resolves_without_dagster():
    assert "dagster" not in modules_after("from liftline import *")


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(liftline, "comapre")


def test_the_python_guide_shows_real_output():
    text = (DOCS / "python.md").read_text("utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize(("command", "output"), COMMANDS, ids=[command for command, _ in COMMANDS])
def test_the_calculators_guide_shows_real_output(command, output):
    assert CliRunner().invoke(app, shlex.split(command)).output == output
