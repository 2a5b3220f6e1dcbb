"""The command that validates a project without running it."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from liftline.cli.options import HERE, ProjectOption
from liftline.cli.output import print_rows
from liftline.errors import InputError

if TYPE_CHECKING:
    from liftline.reading.preview import Preview


def check(
    everything: Annotated[
        bool, typer.Option("--all", help="Read every file in full, not just the latest.")
    ] = False,
    project: ProjectOption = HERE,
) -> None:
    """Validate the settings and preview how each source is read. Writes nothing."""
    from liftline.project import load_project
    from liftline.reading.preview import previews

    loaded = load_project(project)
    errors = [problem.message for problem in loaded.problems]
    for folder, subjects in loaded.subjects.items():
        if subjects:
            print(f"{folder}: {', '.join(subjects)}")
    for preview in previews(loaded.root, loaded.settings, everything=everything):
        _print_preview(preview)
        errors += preview.errors
    for message in errors:
        print(f"error: {message}", file=sys.stderr)
    if errors:
        raise typer.Exit(InputError.exit_status)
    print("\nNo errors.")


def _print_preview(preview: "Preview") -> None:
    print(f"\n{preview.title}")
    for note in preview.notes:
        print(f"  {note}")
    if preview.rows:
        print_rows(preview.columns, preview.rows)
