"""Plans a geo test from a panel's history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from liftline.common.errors import InputError
from liftline.common.wording import listed, plural
from liftline.studies.gaps import MAX_GAPS, MOST_DONORS, filled, too_sparse
from liftline.studies.panel_file import Panel
from liftline.studies.periods import MAX_HISTORY, even_grid
from liftline.studies.stats.counterfactual import MIN_HISTORY
from liftline.studies.stats.geo_design import best_units, smallest_lift

_USUAL_LENGTHS = {1: (7, 14, 28, 56), 7: (2, 4, 8, 13)}
"""In periods, by the days in a period."""
_OTHER_LENGTHS = (1, 2, 3, 6)
_GROUP_SIZES = (1, 2, 3, 5, 10, 20)
_USUAL_MOST_UNITS = 5
_LEAST_UNITS = 3


@dataclass(frozen=True)
class GeoTest:
    treated: list[str]
    share: float
    """The treated's share of the outcome."""
    periods: int
    smallest_lift: float
    """The true lift that the study would find with the power that was asked for."""


@dataclass(frozen=True)
class GeoPlan:
    lift: float
    power: float
    period_days: int | None
    best: GeoTest
    """The least costly that would show `lift`, or else the most sensitive."""
    tests: list[GeoTest]
    notes: list[str]


def plan_geo_test(
    panel: Panel,
    *,
    before: int | None = None,
    treated: Sequence[str] = (),
    regions: int | None = None,
    days: int | None = None,
    lift: float = 0.1,
    power: float = 0.8,
) -> GeoPlan:
    """Uses the periods `before` a place on the panel's index. Any `treated` are tried as well."""
    own = panel.find(treated)
    history, notes = _history(panel, before, own)
    names, values = list(history.columns), history.to_numpy()
    step = None if panel.is_numbered else _period_days(history.index)
    most = min(regions or _USUAL_MOST_UNITS, len(names) // (2 if regions else _LEAST_UNITS))
    ranked = best_units(values, most)
    groups = [ranked[:size] for size in _GROUP_SIZES if size < len(ranked)] + [ranked]
    if own and sorted(yours := [names.index(name) for name in own]) not in map(sorted, groups):
        groups.insert(0, yours)
    tests = [
        GeoTest(
            [names[unit] for unit in group],
            float(values[:, group].sum() / values.sum()),
            periods,
            smallest_lift(values, group, periods, power),
        )
        for group in groups
        for periods in _lengths(panel, len(values), step or 1, days)
    ]
    enough = [test for test in tests if test.smallest_lift <= abs(lift)]
    best = min(tests, key=lambda test: test.smallest_lift)
    best = min(enough, key=lambda test: test.share * test.periods, default=best)
    return GeoPlan(lift, power, step, best, tests, notes)


def _history(panel: Panel, before: int | None, own: list[str]) -> tuple[pd.DataFrame, list[str]]:
    values = panel.values if before is None else panel.values[panel.values.index < before]
    values = values.dropna(how="all").iloc[-MAX_HISTORY:]
    unusable = too_sparse(values, len(values)) | (values.mean() <= 0) | (values.std() == 0)
    fault = f"lack over {MAX_GAPS:.0%} of their values, never vary, or are not above zero"
    if lost := [name for name in own if unusable[name]]:
        raise InputError(f"{panel.form.label}: these treated units {fault}: {listed(lost)}")
    notes = [note.detail for note in panel.notes]
    if unusable.any():
        notes.append(f"Units that {fault} were left out: {listed(values.columns[unusable])}.")
    values = values.loc[:, ~unusable]
    if len(values.columns) < max(_LEAST_UNITS, len(own) + 1) or len(values) < 2 * MIN_HISTORY:
        raise InputError(
            f"{panel.form.label}: a plan needs {_LEAST_UNITS} units, not all treated, over "
            f"{2 * MIN_HISTORY} periods; the history has "
            f"{plural(len(values.columns), 'usable unit')} over {len(values):,}"
        )
    if len(values.columns) > MOST_DONORS:
        notes.append(f"Of {len(values.columns):,} units, the {MOST_DONORS} largest were tried.")
        values = values[sorted({*values.mean().nlargest(MOST_DONORS).index, *own})]
    return filled(values), notes


def _period_days(ordinals: pd.Index) -> int:
    grid = even_grid([date.fromordinal(day) for day in ordinals]).days
    return round((grid[-1] - grid[0]).days / (len(grid) - 1))


def _lengths(panel: Panel, history: int, step: int, days: int | None) -> list[int]:
    longest = history // 3
    if days is None:
        usual = _USUAL_LENGTHS.get(step, _OTHER_LENGTHS)
        return [periods for periods in usual if periods <= longest] or [longest]
    if (periods := max(round(days / step), 1)) > longest:
        raise InputError(
            f"{panel.form.label}: {history:,} periods of history can rehearse a test of at most "
            f"{longest:,}, and {days:,} days are {periods:,}"
        )
    return [periods]
