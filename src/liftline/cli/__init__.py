"""The `liftline` command. Its modules import heavy libraries late, to keep start-up short."""

import atexit
import gc
import logging
import os
import sys

import typer

from liftline.cli import (
    check,
    choose_js,
    compare,
    demo,
    erase,
    forget,
    init,
    plan,
    programme,
    report,
    run,
    show,
    simulate,
    ui,
)
from liftline.cli.output import print_message
from liftline.common.errors import LiftlineError

app = typer.Typer(
    help="Turns daily click and conversion logs into marketing decisions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(init.init)
app.command()(check.check)
app.command()(run.run)
app.command()(run.backfill)
app.command()(show.show)
app.command()(show.sql)
app.command()(programme.programme)
app.command()(programme.draft)
app.command()(report.report)
app.command()(simulate.simulate)
app.command()(ui.ui)
app.command()(compare.compare)
app.command()(plan.plan)
app.command()(choose_js.choose_js)
app.command()(erase.erase)
app.command()(forget.forget)
app.command()(forget.keep)


def main() -> None:
    # Imports make many objects that live to the end; tracing them costs a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    progress = logging.getLogger("liftline")
    progress.setLevel(logging.INFO)
    # Dagster redirects the standard streams during a run, and may drop their last lines.
    terminal = os.fdopen(os.dup(sys.stderr.fileno()), "w", errors="backslashreplace")
    progress.addHandler(logging.StreamHandler(terminal))
    try:
        app()
    except LiftlineError as error:
        print_message("error", str(error))
        sys.exit(error.exit_status)
    except OSError as error:
        print_message("error", str(error))
        sys.exit(LiftlineError.exit_status)
