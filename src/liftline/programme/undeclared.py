"""Experiments that are in the clicks and have no file, each with a draft of one."""

import re

import pandas as pd
import yaml

from liftline.common.settings import Subject
from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments.settings import FOLLOWED_DAYS, MAX_VARIANTS
from liftline.programme.tables import UNDECLARED_EXPERIMENTS
from liftline.project.project import Project
from liftline.stats.calendar import WEEK

_MOST_LISTED = 200
_STRAY = 0.005
"""A label whose best day is under this share of the largest variant's is no variant."""
_REHEARSAL = 0.02
"""Days with under this share of the best day's visitors come before the start."""
_UNEVEN = 1.8
"""A split that is less uneven than this may be a broken one, and is left for the check."""
_SIGNS_OF_A_CONTROL = ("control|ctrl", "baseline|original|default|holdout", "^(a|0|off|old|false)$")
"""The surest first: beside `control`, `A` is a challenger."""


def list_undeclared(_: Subject, inputs: Inputs) -> Results:
    # An empty list is no SQL, and no experiment has an empty name.
    declared = ["", *_with_files(inputs.project)]
    days = inputs.query("undeclared_visitors", declared=declared, most=_MOST_LISTED)
    rows = []
    for name, of_one in days.groupby("experiment"):
        peaks = of_one.groupby("variant")["visitors"].max()
        variants = peaks.index[peaks >= _STRAY * peaks.max()]
        if 2 <= len(variants) <= MAX_VARIANTS:
            by_day = of_one.pivot_table("visitors", "day", "variant", fill_value=0)[variants]
            rows.append({"experiment": name, **_described(by_day)})
    return {UNDECLARED_EXPERIMENTS: pd.DataFrame(rows)}


def _with_files(project: Project) -> list[str]:
    unreadable = [problem.name for problem in project.problems if problem.kind == "experiments"]
    return sorted([*project.subjects["experiments"], *unreadable])


def _described(by_day: pd.DataFrame) -> dict[str, object]:
    """`by_day` has visitors, with a row a day and a column a variant."""
    return {
        "first_day": by_day.index[0].date(),
        "last_day": by_day.index[-1].date(),
        "variants": ", ".join(by_day.columns),
        "visits": int(by_day.to_numpy().sum()),
        "draft": _draft(by_day),
    }


def _draft(by_day: pd.DataFrame) -> str:
    totals = by_day.sum(axis="columns")
    is_under_way = (totals >= _REHEARSAL * totals.max()) & ((by_day > 0).sum(axis="columns") > 1)
    start = is_under_way.idxmax()
    first_week = by_day.loc[start:].head(WEEK).sum()
    names, shares = list(by_day.columns), first_week / first_week.sum()
    likely = (name for sign in _SIGNS_OF_A_CONTROL for name in names if re.search(sign, name, re.I))
    control = next(likely, names[0])
    variants: object = names
    if shares.max() >= _UNEVEN * shares.min():
        variants = {name: {"weight": _round_percent(share)} for name, share in shares.items()}
    return (
        "# Drafted from the clicks. Check the control, and the split against what was meant.\n"
        f"start: {start.date()}\n"
        f"window_days: {FOLLOWED_DAYS}\n"
        f"{_as_yaml(control=control, variants=variants)}"
        "hypothesis:\nowner:\ntags: []\n"
    )


def _round_percent(share: float) -> int:
    """People choose splits in steps of 5%, but for thirds and very small shares."""
    percent = float(100 * share)
    choices = (round(percent / 5) * 5 or max(round(percent), 1), 33, 67)
    return min(choices, key=lambda choice: abs(choice - percent))


def _as_yaml(**settings: object) -> str:
    return yaml.safe_dump(settings, default_flow_style=None, allow_unicode=True, sort_keys=False)


UNDECLARED: Analysis[Subject] = Analysis(
    name="undeclared_experiments",
    description="Experiments that are in the clicks and have no file.",
    folder=None,
    tables=(UNDECLARED_EXPERIMENTS,),
    run=list_undeclared,
    reads=("daily_visitors",),
    also_depends_on=lambda _, project: _with_files(project),
)
