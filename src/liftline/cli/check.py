"""The command that validates a project without running it."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from liftline.cli.options import HERE, ProjectOption
from liftline.cli.output import print_rows
from liftline.errors import InputError

if TYPE_CHECKING:
    from liftline.project import Project
    from liftline.reading.preview import Preview
    from liftline.settings.base import Subject


def check(
    everything: Annotated[
        bool, typer.Option("--all", help="Read every file in full, not just the latest.")
    ] = False,
    project: ProjectOption = HERE,
) -> None:
    """Validate the settings and preview how each source is read. Writes nothing."""
    from liftline.engine import RESERVED_NAMES
    from liftline.models.model import team_models
    from liftline.project import load_project
    from liftline.reading.preview import previews

    loaded = load_project(project)
    _, model_problems = team_models(loaded.root, RESERVED_NAMES)
    errors = [problem.message for problem in (*loaded.problems, *model_problems)]
    for folder, subjects in loaded.subjects.items():
        if subjects:
            print(f"{folder}: {', '.join(subjects)}")
        for name, subject in subjects.items():
            try:
                _check_subject(subject, loaded)
            except InputError as error:
                errors.append(f"{folder}/{name}: {error}")
    for preview in previews(loaded.root, loaded.settings, everything=everything):
        _print_preview(preview)
        errors += preview.errors
    for message in errors:
        print(f"error: {message}", file=sys.stderr)
    if errors:
        raise typer.Exit(InputError.exit_status)
    print("\nNo errors.")


def _check_subject(subject: "Subject", project: "Project") -> None:
    """What a subject's own file cannot show: the metrics and the columns that it names."""
    from liftline.reading import ColumnType, read_table
    from liftline.settings.experiments import Experiment
    from liftline.settings.studies import SeriesStudy, TableStudy

    columns: dict[str, ColumnType]
    if isinstance(subject, Experiment):
        from liftline.analysis.experiments.metrics import reported_metrics

        reported_metrics(subject, project.settings.metrics)
    elif isinstance(subject, TableStudy):
        columns = dict.fromkeys((subject.treatment, *subject.covariates), "text")
        columns |= dict.fromkeys((subject.outcome, *subject.pre_outcomes), "number")
        read_table(project.root, subject, columns, nullable=columns)
    elif isinstance(subject, SeriesStudy):
        numbers = (subject.outcome, *subject.controls)
        columns = {subject.date: "date"} if subject.date else {}
        columns |= dict.fromkeys(numbers, "number")
        read_table(project.root, subject, columns, nullable=numbers)


def _print_preview(preview: "Preview") -> None:
    print(f"\n{preview.title}")
    for note in preview.notes:
        print(f"  {note}")
    if preview.rows:
        print_rows(preview.columns, preview.rows)
