"""The commands about all of a project's tests."""

from datetime import date
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from liftline.cli.options import HERE, Format, FormatOption, ProjectOption, day_option
from liftline.cli.output import print_rows, printable
from liftline.common.errors import UsageError


class Status(StrEnum):
    PLANNED = auto()
    RUNNING = auto()
    DECIDED = auto()
    SHIPPED = auto()
    CLOSED = auto()


def programme(
    words: Annotated[
        list[str] | None, typer.Argument(help="Sought in names, owners, tags and hypotheses.")
    ] = None,
    status: Annotated[Status | None, typer.Option(help="Only tests at this stage.")] = None,
    owner: Annotated[str | None, typer.Option(help="Only this owner's tests.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only tests with this tag.")] = None,
    first: Annotated[date | None, day_option("--from", "Only outcomes from this day.")] = None,
    last: Annotated[date | None, day_option("--to", "Only outcomes up to this day.")] = None,
    form: FormatOption = Format.TABLE,
    project: ProjectOption = HERE,
) -> None:
    """Search the tests, and add up the gains of those that shipped."""
    from liftline.cli.pages import print_page
    from liftline.programme.page import programme_page
    from liftline.programme.summary import Search
    from liftline.programme.tables import PROGRAMME
    from liftline.store.warehouse import current_tables, open_warehouse

    search = Search(" ".join(words or ()), status, owner, tag, first, last)
    with open_warehouse(project) as db, current_tables():
        if form is Format.TABLE:
            print_page(programme_page(db, search))
        else:
            rows = [list(vars(row).values()) for row in search.rows(db)]
            print_rows(list(PROGRAMME.columns), rows, form)


def draft(
    name: Annotated[str, typer.Argument(help="An experiment that the last run saw in the clicks.")],
    project: ProjectOption = HERE,
) -> None:
    """Write experiments/NAME.yaml from what the clicks show."""
    from liftline.common.settings import nearest
    from liftline.project.loading import subject_files
    from liftline.store.warehouse import current_tables, open_warehouse

    for file in subject_files(project, "experiments"):
        if file.stem == name:
            raise UsageError(f"{file} already exists")
    with open_warehouse(project) as db, current_tables():
        drafts = dict(db.execute("select experiment, draft from undeclared_experiments").fetchall())
    if name not in drafts:
        hint = f"; the nearest is {nearest(name, drafts)!r}" if drafts else ""
        raise UsageError(f"the last run saw no experiment {name!r} with two variants{hint}")
    if Path(name).name != name or name.startswith("."):
        raise UsageError(
            f"{name!r} cannot name a file; rename it under sources.clicks.computed, and run again"
        )
    file = project / "experiments" / f"{name}.yaml"
    file.parent.mkdir(exist_ok=True)
    # Where case is ignored, another experiment's file may have this name.
    with file.open("x", encoding="utf-8") as new:
        new.write(drafts[name])
    print(printable(f"Wrote {file}:\n\n{drafts[name]}"), end="")
