"""Follows a recipe as its reader would, from the page's own code blocks, in order.

| Block | What is done |
|---|---|
| Any that starts with a comment naming a file, `# experiments/lp.yaml` | The file is written. |
| `sh` | Each line is run, and must succeed unless it ends in `# exits with N`. |
| `python` | It is run. |
| `text` | The block before must have printed it. Spacing is free, and `…` stands for anything. |
"""

import io
import os
import re
import shlex
import subprocess
from contextlib import chdir, redirect_stdout
from unittest import mock

from typer.testing import CliRunner

from liftline.cli import app
from liftline.common.errors import LiftlineError
from liftline.engine.run import run

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|--|//) (\S+\.\w+)\n")


def follow(page, site):
    printed, promises, names = "", 0, {}
    with (
        chdir(site.root),
        mock.patch.dict(os.environ),
        # The same engine, without the seconds that Dagster takes to start.
        mock.patch("liftline.pipelines.launch.run_through", run),
    ):
        for language, text in BLOCK.findall(page):
            if named := FILE_NAME.match(text):
                site.write(named[1], text)
            elif language == "sh":
                printed = "".join(map(_type, text.replace("\\\n", "").splitlines()))
            elif language == "python":
                with redirect_stdout(io.StringIO()) as output:
                    exec(text, names)
                printed = output.getvalue()
            elif language == "text":
                assert _shows(printed, text), f"The page promises\n{text}\nbut got\n{printed}"
                promises += 1
    assert promises, "a recipe shows what comes back"


def _type(line):
    status, printed = _execute(line)
    expected = re.search(r"# exits with (\d+)$", line)
    assert status == (int(expected[1]) if expected else 0), f"{line}\n{printed}"
    return printed


def _execute(line):
    match [os.path.expandvars(word) for word in shlex.split(line, comments=True)]:
        case ["export", assignment]:
            name, _, value = assignment.partition("=")
            os.environ[name] = value
            return 0, ""
        case ["liftline", *arguments]:
            result = CliRunner().invoke(app, arguments)
            if isinstance(error := result.exception, LiftlineError):
                return error.exit_status, f"{result.output}error: {error}\n"
            if error and not isinstance(error, SystemExit):
                raise error
            return result.exit_code, result.output
    done = subprocess.run(["bash", "-ec", line], capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def _shows(printed, promised):
    parts = (re.escape(" ".join(part.split())) for part in promised.split("…"))
    return re.search(".*".join(parts), " ".join(printed.split()))
