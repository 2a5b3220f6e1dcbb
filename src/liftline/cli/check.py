"""The command that validates a project without running it."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from liftline.cli.options import HERE, ProjectOption
from liftline.cli.output import print_message, print_rows, printable
from liftline.common.errors import InputError, LiftlineError

if TYPE_CHECKING:
    from liftline.engine.run import Engine
    from liftline.project.project import Project


def check(
    everything: Annotated[
        bool, typer.Option("--all", help="Also read again the files that a run has read.")
    ] = False,
    project: ProjectOption = HERE,
) -> None:
    """Validate the settings, and show how the next run will read each source. Writes nothing."""
    from liftline.engine.rehearsal import rehearse_logs
    from liftline.engine.stages.graph import team_models
    from liftline.project.loading import load_project
    from liftline.store.store import Store

    loaded = load_project(project)
    for folder, subjects in loaded.subjects.items():
        if subjects:
            print(f"{folder}: {', '.join(subjects)}")
    erased = Store(loaded.root).manifest.erased_ids
    errors = [*team_models(loaded.root).errors, *_subject_faults(loaded)]
    try:
        with rehearse_logs(loaded, read_again=everything) as engine:
            _print_sources(engine)
            errors += [*(problem.message for problem in engine.problems), *_click_faults(engine)]
            errors += _condition_faults(engine)
    except LiftlineError as error:
        errors += [*(problem.message for problem in loaded.problems), str(error)]
    for message in errors:
        print_message("error", erased.redact_message(message))
    if errors:
        raise typer.Exit(InputError.exit_status)
    print("\nNo errors.")
    if not any(loaded.subjects.values()):
        print(_next_step(loaded))


def _next_step(project: "Project") -> str:
    """For a project that has nothing to decide yet."""
    if project.settings.sources.clicks:
        return "No experiment has a file yet. `liftline run` lists those that are in the clicks."
    return "There are no clicks yet. For an experiment, name them under `sources` in liftline.yaml."


def _subject_faults(project: "Project") -> Iterator[str]:
    from liftline.project.features import SUBJECT_KINDS

    for folder, subjects in project.subjects.items():
        for name, subject in subjects.items():
            try:
                SUBJECT_KINDS[folder].check(subject, project)
            except InputError as error:
                yield f"{folder}/{name}: {error}"


def _click_faults(engine: "Engine") -> Iterator[str]:
    from liftline.engine.models.attributes import absent_attributes
    from liftline.experiments.click_check import click_faults, click_warning
    from liftline.experiments.unnamed_events import unnamed_events

    clicks, conversions = engine.logs["clicks"], engine.logs["conversions"]
    if warning := unnamed_events(engine.workspace.db, conversions):
        print_message("warning", f"conversions: {warning}")
    for experiment in engine.workspace.project.experiments:
        place = f"experiments/{experiment.name}"
        if warning := click_warning(experiment, clicks):
            print_message("warning", f"{place}: {warning}")
        faults = chain(
            absent_attributes(experiment, engine.logs),
            click_faults(experiment, engine.workspace.db, clicks),
            conversions.reader.unknown_columns(experiment.readings),
        )
        yield from (f"{place}: {fault}" for fault in faults)


def _condition_faults(engine: "Engine") -> Iterator[str]:
    from liftline.engine.models.attributes import unreadable_values

    project = engine.workspace.project
    conditions = {f"experiments/{each.name}: where": each.where for each in project.experiments}
    for place, text in ({"liftline.yaml: exclude": project.settings.exclude} | conditions).items():
        found = unreadable_values(text, engine.workspace.db, engine.logs) if text else ()
        for cause, is_error in found:
            if is_error:
                yield f"{place}: {cause}"
            else:
                print_message("warning", f"{place}: {cause}")


def _print_sources(engine: "Engine") -> None:
    from liftline.sources.logs.preview import preview

    for kind, log in engine.logs.items():
        if engine.workspace.project.settings.sources.blocks(kind):
            shown = preview(engine.workspace, kind, log)
            print(f"\n{shown.title}")
            for note in shown.notes:
                print(f"  {printable(note)}")
            if shown.rows:
                print_rows(shown.columns, shown.rows)
