"""The `liftline` command. Its modules import heavy libraries late, to keep start-up short."""

import sys

import typer

from liftline.errors import LiftlineError

app = typer.Typer(
    help="Turns daily click and conversion logs into marketing decisions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _options() -> None:
    pass


def main() -> None:
    try:
        app()
    except LiftlineError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
