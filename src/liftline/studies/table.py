"""A study of a file with one row a unit."""

from collections.abc import Container
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd

from liftline.common.errors import InputError
from liftline.sources.reading import ColumnType, read_table
from liftline.studies.covariates import encode
from liftline.studies.findings import Findings, People
from liftline.studies.levels import meaning
from liftline.studies.settings import TableStudy
from liftline.studies.stats.diagnostics import Diagnostic, diagnose, grade
from liftline.studies.stats.methods import Methods
from liftline.studies.stats.units import Units
from liftline.studies.stats.verdict import judge

MAX_ARMS = 20
MAX_FEATURES = 400
_MAX_WINDOWS = 12


def study_table(study: TableStudy, root: Path, erased: Container[str]) -> list[Findings]:
    rows = read_units(study, root)
    if study.id and erased:
        rows = rows[[unit not in erased for unit in rows[study.id]]]
    arm = rows[study.treatment]
    levels = sorted(arm.dropna().unique())
    control = _control(study, levels)
    return [
        _study_arm(study, rows[arm.isin([control, level]) | arm.isna()], level, len(levels) - 1)
        for level in levels
        if level != control
    ]


def read_units(study: TableStudy, root: Path) -> pd.DataFrame:
    """Sorted by content, so that the order of the file's rows changes nothing."""
    columns: dict[str, ColumnType] = {study.treatment: "text"}
    columns |= dict.fromkeys(study.covariates, "auto")
    columns |= dict.fromkeys((study.outcome, *study.pre_outcomes), "number")
    if study.id:
        columns[study.id] = "text"
    rows = read_table(root, study, columns, nullable=columns)
    return rows.rename_axis(None).sort_values(list(columns), kind="stable")


def _control(study: TableStudy, levels: list[str]) -> str:
    """The level as typed, or else the one that is the same number: tools save 0 as 0.0."""
    column = f"{study.label}: the column '{study.treatment}'"
    if len(levels) > MAX_ARMS + 1:
        raise InputError(
            f"{column} has {len(levels):,} values; the limit is a control and {MAX_ARMS} arms. "
            "Group them with `computed`."
        )
    alike = [level for level in levels if meaning(level) == meaning(study.control)]
    if not alike:
        found = ", ".join(f"'{level}'" for level in levels) or "no values"
        raise InputError(
            f"{column} never has the `control` value '{study.control}'; it has {found}"
        )
    if len(levels) == 1:
        raise InputError(f"{column} has only the `control` value, so no unit is treated")
    return study.control if study.control in alike else alike[0]


def _study_arm(study: TableStudy, given: pd.DataFrame, arm: str, arms: int) -> Findings:
    rows = given.dropna(subset=[study.treatment, study.outcome])
    treated = (rows[study.treatment] == arm).to_numpy(bool)
    traits = rows[[name for name in study.covariates if name not in study.pre_outcomes]]
    earlier = rows[list(study.pre_outcomes)].dropna(axis="columns", how="all")
    history = _history(earlier)

    covariates = encode(traits, treated)
    if len(covariates) > MAX_FEATURES:
        raise InputError(
            f"{study.label}: the covariates and their levels make {len(covariates):,} features; "
            f"the limit is {MAX_FEATURES}"
        )
    covariates["earlier outcomes missing"] = earlier.isna().sum(axis=1).to_numpy(float)
    outcome = rows[study.outcome].to_numpy(float)
    units = Units.independent(outcome, treated, history.to_numpy(float), covariates)
    methods = Methods(replace(units, window_names=tuple(history.columns)))

    checks = _completeness(given, rows, study.treatment, arm)
    ids = rows[study.id] if study.id else rows.index.to_series().astype("str")
    return Findings(
        arm=arm,
        unit=f"{study.outcome} per unit",
        verdict=judge(methods, f"average '{study.outcome}'").among(arms).given(checks),
        estimates={
            method: estimate
            for method, estimate in methods.estimates.items()
            if method != "counterfactual" and (method != "did" or study.pre_outcomes)
        },
        diagnostics=[*checks, *diagnose(methods)],
        placebos=methods.placebos,
        observed=float(outcome[treated].mean()) if treated.any() else None,
        periods=1,
        people=People(methods, ids, traits, history),
    )


def _history(earlier: pd.DataFrame) -> pd.DataFrame:
    """Fills a gap from the unit's other periods, and pools many periods into fewer windows."""
    typical = earlier.mean()
    own_level = (earlier - typical).mean(axis=1).fillna(0)
    filled = earlier.fillna({name: own_level + typical[name] for name in earlier})
    count = len(earlier.columns)
    if count <= _MAX_WINDOWS:
        return filled
    edges = [count * window // _MAX_WINDOWS for window in range(_MAX_WINDOWS + 1)]
    windows = [filled.iloc[:, first:after] for first, after in pairwise(edges)]
    return pd.DataFrame(
        {f"{part.columns[0]} to {part.columns[-1]}": part.mean(axis=1) for part in windows}
    )


def _completeness(
    given: pd.DataFrame, used: pd.DataFrame, treatment: str, arm: str
) -> list[Diagnostic]:
    lost = len(given) - len(used)
    if not lost:
        return []
    treated_lost = 1 - (used[treatment] == arm).sum() / (given[treatment] == arm).sum()
    share = max(lost / len(given), treated_lost)
    detail = (
        f"{lost:,} of {len(given):,} rows, and {treated_lost:.0%} of the treated, "
        "lack the treatment or the outcome and were left out."
    )
    return [Diagnostic("missing_values", grade(warns=True, fails=share > 0.3), lost, detail)]
