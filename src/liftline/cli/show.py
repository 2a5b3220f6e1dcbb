"""The commands that print results."""

from datetime import date
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated

import typer

from liftline.cli.options import HERE, Format, FormatOption, ProjectOption, day_option
from liftline.cli.output import print_paragraph, print_rows
from liftline.errors import UsageError

if TYPE_CHECKING:
    from liftline.sql import Connection

_OVERVIEW = """
    with checks as (
        select experiment, as_of, string_agg(detail, ' ' order by check_name) as checks
        from causal_checks group by all
    ),
    verdicts as (
        select 'experiment' as kind, experiment as subject, as_of, decision, variant, reason, checks
        from decisions left join checks using (experiment, as_of) where as_of <= $day
        qualify as_of = max(as_of) over (partition by experiment)
        union all
        select 'study', study, as_of, verdict, arm, reason, null from study_verdicts
        union all
        select 'budget', budget, as_of, strategy, null, reason, null from budget_strategies
    )
    from verdicts
    order by list_position(['experiment', 'study', 'budget'], kind), subject, variant, decision
"""

_DETAILS = {
    "experiment": """
        select experiment, as_of, decision, metric, variant, users, observed, estimate,
            ci_low, ci_high, lift, lift_low, lift_high, prob_better
        from variant_estimates
        join (select experiment, as_of, decision from decisions) using (experiment, as_of)
        left join comparisons using (experiment, as_of, metric, variant)
        where experiment = $name and as_of = $day order by all
    """,
    "study": """
        select study, as_of, arm, method, estimate, ci_low, ci_high from causal_estimates
        where study = $name and as_of = $day order by all
    """,
    "budget": """
        select budget, as_of, strategy, channel, sum(spend) as spend, sum(revenue) as revenue
        from budget_plans where budget = $name and as_of = $day group by all order by all
    """,
}


def show(
    name: Annotated[str | None, typer.Argument(help="A subject or a table.")] = None,
    day: Annotated[date | None, day_option("--day", "Experiments as of this day.")] = None,
    form: FormatOption = Format.TABLE,
    project: ProjectOption = HERE,
) -> None:
    """Print the latest decisions, one subject's results, or a table."""
    from liftline.sql import identifier
    from liftline.warehouse import open_warehouse

    with open_warehouse(project) as db:
        if name is None:
            return print_overview(db, form, day)
        subjects = [row for row in _overview(db, day) if row[1] == name]
        tables = [table for (table,) in db.execute("show tables").fetchall()]
        if subjects:
            if form is Format.TABLE:
                _print_verdicts(subjects)
            for kind in dict.fromkeys(row[0] for row in subjects):
                as_of = max(row[2] for row in subjects if row[0] == kind)
                _print_query(db, _DETAILS[kind], form, name=name, day=as_of)
        elif name in tables:
            _print_query(db, f"from {identifier(name)}", form)
        else:
            [nearest] = get_close_matches(name, [r[1] for r in _overview(db)] + tables, 1, 0)
            raise UsageError(
                f"no subject or table '{name}' has results; the nearest is '{nearest}'"
            )
    return None


def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL over the warehouse.")],
    form: FormatOption = Format.TABLE,
    project: ProjectOption = HERE,
) -> None:
    """Run a query on the warehouse, which is opened read-only."""
    import duckdb

    from liftline.warehouse import open_warehouse

    with open_warehouse(project) as db:
        try:
            _print_query(db, query, form)
        except duckdb.Error as error:
            raise UsageError(str(error)) from error


def print_overview(db: "Connection", form: Format = Format.TABLE, day: date | None = None) -> None:
    if form is not Format.TABLE:
        _print_query(db, _OVERVIEW, form, day=day or date.max)
    elif rows := _overview(db, day):
        _print_verdicts(rows)
    else:
        print("No experiment, study or budget has results yet.")


def _overview(db: "Connection", day: date | None = None) -> list[tuple[str, ...]]:
    return db.execute(_OVERVIEW, {"day": day or date.max}).fetchall()


def _print_verdicts(rows: list[tuple[str, ...]]) -> None:
    for kind, subject, as_of, verdict, variant, reason, checks in rows:
        heading = f"{subject} ({kind}, as of {as_of}): {verdict} {variant or ''}"
        print_paragraph(heading, f"{reason} Checks: {checks}" if checks else reason)


def _print_query(db: "Connection", query: str, form: Format, **values: object) -> None:
    result = db.execute(query, values)
    if result is not None and result.description:
        print_rows([column[0] for column in result.description], result.fetchall(), form)
