"""A study of a file with one row a period."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from liftline.common.errors import InputError
from liftline.sources.reading import ColumnType, read_table
from liftline.stats.calendar import day_numbers
from liftline.studies.findings import Findings
from liftline.studies.gaps import MAX_GAPS, too_sparse
from liftline.studies.periods import (
    MAX_HISTORY,
    check_begun,
    check_dropouts,
    check_one_offs,
    check_start,
    check_zero_end,
    even_grid,
    refuse_long_period,
    studied_periods,
)
from liftline.studies.settings import SeriesStudy
from liftline.studies.stats.counterfactual import MIN_HISTORY, counterfactual
from liftline.studies.stats.dates import Calendar
from liftline.studies.stats.diagnostics import Diagnostic, grade
from liftline.studies.stats.freaks import dropouts, one_offs
from liftline.studies.stats.regressors import Series
from liftline.studies.stats.seasons import check_season
from liftline.studies.stats.verdict import NO_FIGURE, judge_series
from liftline.studies.zeros import without_stray_zeros


def study_series(study: SeriesStudy, root: Path, run_day: date) -> list[Findings]:
    rows = studied_periods(study, read_series(study, root), run_day)
    periods, days, seasons = _on_grid(study, rows)
    # The grid adds the dates that have no row, so the limits apply again.
    start = int(np.sum(periods.index < study.first))
    refuse_long_period(study, len(periods) - start)
    skipped = max(start - MAX_HISTORY, 0)
    periods, days, start = periods.iloc[skipped:], days[skipped:], start - skipped

    periods, zeros = without_stray_zeros(periods, [study.outcome], start)
    outcome = periods[study.outcome]
    controls, gaps = _complete_controls(periods[list(study.controls)], outcome, start)
    checks = zeros + gaps
    series = Series(
        outcome.to_numpy(float),
        controls.to_numpy(float),
        start,
        seasons if study.seasons is None else study.seasons,
        calendar=_calendar(study, days),
    )
    checks += check_begun(study, run_day) or _check_outcome(study, series, run_day)
    jumped = one_offs(series.outcome, series.controls, start)
    checks += check_start(study, days, start) + check_one_offs(study, periods.index, jumped)

    fit = counterfactual(replace(series, outcome=np.where(jumped, np.nan, series.outcome)))
    if fit:
        checks += check_season(fit)
        checks += check_zero_end(series.outcome) or check_dropouts(
            study, periods.index, dropouts(fit)
        )
    verdict = judge_series(fit, f"average '{study.outcome}'") if fit else NO_FIGURE
    is_under_way = study.is_under_way(run_day)
    return [
        Findings(
            arm="treated",
            unit=f"{study.outcome} per period",
            verdict=(verdict.so_far() if is_under_way else verdict).given(checks),
            estimates={"counterfactual": fit.average if fit else None},
            diagnostics=checks,
            placebos=fit.placebos if fit else (),
            observed=outcome.iloc[start:].mean(),
            periods=series.known_after,
            provisional=is_under_way,
            counterfactual=fit,
            days=days,
        )
    ]


def read_series(study: SeriesStudy, root: Path) -> pd.DataFrame:
    """In order, and indexed like `study.first`."""
    numbers = (study.outcome, *study.controls)
    columns: dict[str, ColumnType] = dict.fromkeys(numbers, "number")
    if not study.date:
        rows = read_table(root, study, columns, nullable=numbers)
        return rows.set_axis(range(1, len(rows) + 1))
    rows = read_table(root, study, columns | {study.date: "date"}, nullable=numbers)
    dates = rows.pop(study.date).dt.date
    if (repeated := dates.duplicated()).any():
        line = repeated.idxmax()
        raise InputError(
            f"{study.label}, line {line}: a second row for {dates[line]}. A series has one row a "
            "period; add the rows up, or choose among them with `where`."
        )
    return rows.set_axis(dates.map(date.toordinal).astype(int)).sort_index()


def _calendar(study: SeriesStudy, days: list[date | None]) -> Calendar | None:
    numbers = day_numbers(filter(None, days))
    return Calendar(numbers, study.country, study.special_days) if len(numbers) else None


def _on_grid(
    study: SeriesStudy, rows: pd.DataFrame
) -> tuple[pd.DataFrame, list[date | None], tuple[float, ...]]:
    if not study.date or rows.empty:
        return rows, [None] * len(rows), ()
    grid = even_grid([date.fromordinal(day) for day in rows.index])
    return rows.reindex([day.toordinal() for day in grid.days]), [*grid.days], grid.seasons


def _complete_controls(
    controls: pd.DataFrame, outcome: pd.Series, start: int
) -> tuple[pd.DataFrame, list[Diagnostic]]:
    """Bridges short gaps and one-offs by a straight line, and leaves out a control with more."""
    needed, ours = outcome.notna(), outcome.to_numpy(float)[:, None]
    controls = controls.apply(lambda own: own.mask(one_offs(own.to_numpy(float), ours, start)))
    unusable = too_sparse(controls[needed], int(needed.iloc[:start].sum()))
    kept = controls.loc[:, ~unusable]
    checks = []
    if needed.any() and unusable.any():
        names = ", ".join(f"'{name}'" for name in unusable.index[unusable][:5])
        detail = f"Controls that lack over {MAX_GAPS:.0%} of values were left out: {names}."
        checks.append(Diagnostic("unusable_controls", "warn", unusable.sum(), detail))
    if bridged := int(kept[needed].isna().to_numpy().sum()):
        detail = f"{bridged:,} missing values or one-offs of the controls were bridged."
        checks.append(Diagnostic("control_gaps", "warn", bridged, detail))
    return (kept if kept.empty else kept.interpolate(limit_direction="both")), checks


def _count_missing(series: Series) -> int:
    """A weekday that never has an outcome, as in a file of working days, is not missed."""
    if series.calendar is None:
        return int(np.sum(~series.known))
    weekdays = series.calendar.days % 7
    is_daily = np.all(np.diff(series.calendar.days) == 1)
    is_closed = is_daily & ~np.isin(weekdays, weekdays[series.known])
    return int(np.sum(~series.known & ~is_closed))


def _check_outcome(study: SeriesStudy, series: Series, run_day: date) -> list[Diagnostic]:
    if not series.known_after:
        until = f" up to {run_day}" if study.date else ""
        detail = f"The file has no outcome from the start, {study.start},{until or ' on'}."
        return [Diagnostic("period", "fail", 0, detail)]
    known = series.known_before
    detail = f"{known:,} periods are known before the start"
    detail += f"; a forecast needs at least {2 * MIN_HISTORY}." if known < 2 * MIN_HISTORY else "."
    checks = [Diagnostic("history", grade(False, known < 2 * MIN_HISTORY), known, detail)]
    if missing := _count_missing(series):
        detail = f"{missing:,} periods have no outcome; they count as unknown, not as zero."
        checks.append(Diagnostic("missing_periods", "warn", missing, detail))
    past = series.outcome[: series.start]
    if known > 1 and np.nanmin(past) == np.nanmax(past):
        detail = "The outcome never varies before the start, so its noise cannot be measured."
        checks.append(Diagnostic("variation", "fail", None, detail))
    return checks
