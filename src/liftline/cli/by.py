"""`show --by`: an experiment's results by an attribute."""

from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from liftline.cli.options import Format
from liftline.cli.output import print_paragraph, print_rows, print_table
from liftline.common import wording
from liftline.common.errors import InputError, UsageError
from liftline.common.settings import nearest
from liftline.engine.cut import cut
from liftline.experiments.roles import ReportedMetric, reported_metrics
from liftline.experiments.settings import Experiment
from liftline.project.loading import load_project
from liftline.project.project import Project
from liftline.store.warehouse import open_warehouse

Row = dict[str, Any]


def print_cut(root: Path, name: str | None, attribute: str, day: date, form: Format) -> None:
    project = load_project(root)
    experiment = _experiment(project, name)
    table = cut(project, experiment, attribute, day)
    rows = table.to_pylist()
    if form is not Format.TABLE:
        print_rows(table.column_names, [list(row.values()) for row in rows], form)
    elif not rows:
        print(f"{name} has no users yet.")
    else:
        control = experiment.control_variant
        rows.sort(key=lambda row: (row["metric"], row["segment"], row["variant"] != control))
        print_paragraph(f"{name} by {attribute}, as of {rows[0]['as_of']}")
        by_metric = {key: list(own) for key, own in groupby(rows, lambda row: row["metric"])}
        with open_warehouse(root) as db:
            [(currency,)] = db.execute("select currency from warehouse_info").fetchall()
        for metric in reported_metrics(experiment, project.settings.metrics):
            if metric.name in by_metric:
                _print_metric(metric, by_metric[metric.name], attribute, currency)


def _experiment(project: Project, name: str | None) -> Experiment:
    for problem in project.problems:
        if (problem.kind, problem.name) == ("experiments", name):
            raise InputError(problem.message)
    known = {experiment.name: experiment for experiment in project.experiments}
    if name not in known:
        hint = f", such as '{nearest(name or '', known)}'" if known else ""
        raise UsageError(f"--by needs the name of an experiment{hint}")
    return known[name]


def _print_metric(
    metric: ReportedMetric, rows: list[Row], attribute: str, currency: str | None
) -> None:
    if all(row["estimate"] is None for row in rows):
        print_paragraph(metric.name, rows[0]["reason"] or "")
        return
    amount = partial(wording.amount, currency=currency if metric.is_money else None)
    level = wording.rate if metric.is_share else amount
    cells = [
        [
            *(row["segment"], row["variant"], wording.count(row["users"]), level(row["estimate"])),
            "" if row["lift"] is None else wording.lift(row["lift"]),
            ""
            if row["lift"] is None
            else wording.span(row["lift_low"], row["lift_high"], wording.lift),
        ]
        for row in rows
    ]
    columns = [attribute, "Variant", "Users", "Estimate", "Lift", "Range, at one look"]
    print_table(metric.name, columns, cells, are_numbers=True)
    if p_values := [row["heterogeneity_p"] for row in rows if row["heterogeneity_p"] is not None]:
        p_value = min(min(p_values) * (len({row["variant"] for row in rows}) - 1), 1)
        print_paragraph("", f"That the effect is the same in all has p = {p_value:.2g}.")
