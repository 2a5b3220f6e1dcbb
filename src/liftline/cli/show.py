"""The commands that print results."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from liftline.cli.options import HERE, Format, FormatOption, ProjectOption, day_option
from liftline.cli.output import print_paragraph, print_rows
from liftline.common.errors import UsageError
from liftline.common.wording import listed
from liftline.project.features import SUBJECT_KINDS

if TYPE_CHECKING:
    from liftline.common.sql import Connection

_VERDICTS = " union all by name ".join(
    f"(select {place} as place, '{kind.noun}' as kind, * from ({kind.verdicts_sql}))"
    for place, kind in enumerate(SUBJECT_KINDS.values())
)
_SUBJECTS = f"select kind, subject, as_of from ({_VERDICTS}) order by place, subject"
_OPEN_WORK = f"""
    select kind, subject, as_of, decision, variant, reason, checks from ({_VERDICTS}) as verdicts
    anti join rollouts
        on kind = 'experiment' and subject = experiment and verdicts.as_of = rollouts.as_of
            and recorded
    order by place, subject, variant, decision
"""
_DIGITS = 4


def show(
    name: Annotated[str | None, typer.Argument(help="A subject or a table.")] = None,
    day: Annotated[date | None, day_option("--day", "Experiments as of this day.")] = None,
    by: Annotated[str | None, typer.Option(help="Cut an experiment by this attribute.")] = None,
    form: FormatOption = Format.TABLE,
    project: ProjectOption = HERE,
) -> None:
    """Print the latest decisions, one subject's results, or a table."""
    from liftline.store.warehouse import current_tables, open_warehouse

    if by is not None:
        from liftline.cli.by import print_cut

        print_cut(project, name, by, day or date.max, form)
        return
    with open_warehouse(project) as db:
        if name is None and form is Format.TABLE:
            print_latest(db, project, day or date.max)
        elif name is None:
            with current_tables():
                _print_query(db, _OPEN_WORK, form, day=day or date.max)
        elif not _print_subject(db, project, name, day or date.max, form):
            _print_named_table(db, name, form)


def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL over the warehouse.")],
    form: FormatOption = Format.TABLE,
    project: ProjectOption = HERE,
) -> None:
    """Run a query on the warehouse, which is opened read-only."""
    import duckdb

    from liftline.store.warehouse import open_warehouse

    with open_warehouse(project) as db:
        try:
            _print_query(db, query, form)
        except duckdb.Error as error:
            raise UsageError(str(error)) from error


def print_latest(db: "Connection", project: Path, day: date = date.max) -> None:
    from liftline.cli.pages import print_overview
    from liftline.publish.summaries import summaries

    print_overview(summaries(db, project, day))
    query = "select experiment from undeclared_experiments order by last_day desc, experiment"
    if names := [name for (name,) in db.execute(query).fetchall()]:
        advice = "Draft one with `liftline draft NAME`."
        print_paragraph(f"In the logs, with no file: {listed(names)}.", advice)


def _print_subject(db: "Connection", project: Path, name: str, day: date, form: Format) -> bool:
    """Gives whether there is one. Subjects of different kinds may share a name."""
    from liftline.cli.pages import print_page
    from liftline.publish.summaries import KINDS, summaries, with_evidence

    if form is Format.TABLE:
        pages = [page for page in summaries(db, project, day) if page.name == name]
        for page in with_evidence(db, pages):
            print_page(page)
        return bool(pages)
    verdicts = db.execute(_SUBJECTS, {"day": day}).fetchall()
    days = {kind: as_of for kind, subject, as_of in verdicts if subject == name}
    for kind, as_of in days.items():
        _print_query(db, KINDS[kind].details_sql, form, name=name, day=as_of)
    return bool(days)


def _print_named_table(db: "Connection", name: str, form: Format) -> None:
    from liftline.common.settings import nearest
    from liftline.common.sql import identifier

    listing = "select table_name from information_schema.tables where table_catalog <> 'temp'"
    tables = [table for (table,) in db.execute(listing).fetchall()]
    if name not in tables:
        subjects = [row[1] for row in db.execute(_SUBJECTS, {"day": date.max}).fetchall()]
        meant = nearest(name, subjects + tables)
        raise UsageError(f"no subject or table '{name}' has results; the nearest is '{meant}'")
    rows = f"from {identifier(name)}"
    # Settled experiments' rows may be stored ahead of the others'.
    order = " order by all" * (db.sql(rows).columns[1:2] == ["as_of"])
    _print_query(db, rows + order, form, digits=_DIGITS)


def _print_query(
    db: "Connection", query: str, form: Format, *, digits: int = 6, **values: object
) -> None:
    result = db.execute(query, values)
    if result is not None and result.description:
        columns = [column[0] for column in result.description]
        print_rows(columns, result.fetchall(), form, digits=digits)
