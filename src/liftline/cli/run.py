"""The commands that run the pipeline."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from liftline.cli.loading import lasting_objects
from liftline.cli.options import HERE, ProjectOption, day_option
from liftline.cli.output import print_message, print_paragraph
from liftline.common.errors import InputError, UsageError
from liftline.common.folders import REPORTS_FOLDER, REPORTS_INDEX


def run(
    day: Annotated[date | None, day_option("--day", "The last day. Default: yesterday.")] = None,
    project: ProjectOption = HERE,
) -> None:
    """Bring everything up to date, with any new, changed or deleted files and settings."""
    with lasting_objects():
        from liftline.project.loading import load_settings

        settings = load_settings(project)
        day = day or settings.yesterday()
        settings.check_day(day)

        from liftline.pipelines.launch import run_through

    run_through(project.resolve(), day)
    summarise(project, day)


def backfill(
    first: Annotated[date, day_option("--from", "The first day.")],
    last: Annotated[date, day_option("--to", "The last day.")],
    project: ProjectOption = HERE,
) -> None:
    """Reprocess these days and all that depends on them, changed or not."""
    from liftline.common.days import Period
    from liftline.project.loading import load_settings

    settings = load_settings(project)
    if first > last:
        raise UsageError(f"--from {first} is after --to {last}")
    settings.check_day(first)
    settings.check_day(last)

    from liftline.pipelines import launch

    launch.backfill(project.resolve(), Period(first, last))
    summarise(project)


def summarise(project: Path, asked: date = date.max) -> None:
    """Prints the outcome, and exits with 1 if anything failed."""
    from liftline.cli.show import print_latest
    from liftline.publish.alerts import standing_warnings
    from liftline.store.warehouse import open_warehouse

    with open_warehouse(project) as db:
        print_latest(db, project)
        warnings = standing_warnings(db)
        problems = db.execute("select message from problems").fetchall()
        [(through,)] = db.execute("select through from warehouse_info").fetchall()
    if through and asked < through:
        print_paragraph(
            f"These results go on to {through}, as an earlier run did.",
            f"For {asked}, use `liftline show --day {asked}`.",
        )
    print(f"Report: {project / REPORTS_FOLDER / REPORTS_INDEX}")
    for warning in warnings:
        print_message("warning", warning)
    for (message,) in problems:
        print_message("error", message)
    if problems:
        raise typer.Exit(InputError.exit_status)
