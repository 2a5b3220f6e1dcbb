"""Reads a long file, with one row a unit and period, into a table of periods by units."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from liftline.common.errors import InputError
from liftline.common.settings import nearest
from liftline.common.wording import listed, plural
from liftline.sources.reading import ColumnType, read_table
from liftline.sources.reading.totals import TOLERANCE, TOTAL
from liftline.studies.levels import meaning
from liftline.studies.settings import PanelFile
from liftline.studies.stats.diagnostics import Diagnostic

MAX_CELLS = 20_000_000


@dataclass(frozen=True)
class Panel:
    form: PanelFile
    values: pd.DataFrame
    """A row for each period, by its number or its date's ordinal; NaN where a unit has no value."""
    is_numbered: bool
    notes: list[Diagnostic]

    def find(self, names: Sequence[str]) -> list[str]:
        """The units that these names mean, as the file spells them."""
        spelling = {meaning(unit): unit for unit in self.values.columns}
        for name in names:
            if meaning(name) not in spelling:
                hint = f"the nearest is '{nearest(name, spelling.values())}'" if spelling else ""
                raise InputError(
                    f"{self.form.label}: the column '{self.form.unit}' never has '{name}'; "
                    f"{hint or 'no row names a unit'}"
                )
        return sorted({spelling[meaning(name)] for name in names})


def read_panel(form: PanelFile, root: Path, *, numbered: bool = False) -> Panel:
    """With `numbered`, the `date` column holds the periods' numbers."""
    columns: dict[str, ColumnType] = {form.unit: "text", form.outcome: "number"}
    columns[form.date] = "number" if numbered else "date"
    rows = read_table(root, form, columns, nullable=(form.unit, form.outcome))
    rows = rows.set_axis(["unit", "outcome", "period"], axis="columns")
    notes = []
    if nameless := int(rows["unit"].isna().sum()):
        detail = f"{plural(nameless, 'row')} with no '{form.unit}' could not be used."
        notes.append(Diagnostic("missing_values", "warn", nameless, detail))
    rows = rows.dropna(subset="unit")
    rows["unit"] = rows["unit"].map(_one_spelling(rows["unit"]))
    if not form.add_up:
        _refuse_repeats(form, rows, numbered)
    if (cells := rows["unit"].nunique() * rows["period"].nunique()) > MAX_CELLS:
        raise InputError(
            f"{form.label}: its units and periods make {cells:,} pairs; "
            f"the limit is {MAX_CELLS:,}. "
            "Choose fewer with `where`, or group them with `computed` and `add_up`."
        )
    # Sorted, so that the order of the file's rows cannot change a sum's last digits.
    by_pair = rows.sort_values("outcome").groupby(["period", "unit"])["outcome"]
    values = by_pair.sum(skipna=False).unstack()
    if not numbered:
        values.index = pd.Index([day.toordinal() for day in values.index], dtype=int)
    if totals := _totals(values):
        detail = f"Rows for {listed(totals)} are totals, and were left out."
        notes.append(Diagnostic("totals", "pass", len(totals), detail))
    return Panel(form, values.drop(columns=totals), numbered, notes)


def _one_spelling(units: pd.Series) -> dict[str, str]:
    """Exports from different days may differ in case, or write 7 as 7.0."""
    spellings = sorted(units.unique(), key=lambda name: (len(name), name))
    first = {meaning(name): name for name in reversed(spellings)}
    return {name: first[meaning(name)] for name in spellings}


def _refuse_repeats(form: PanelFile, rows: pd.DataFrame, numbered: bool) -> None:
    if (repeated := rows.duplicated(["unit", "period"])).any():
        line = repeated.idxmax()
        unit, period = rows.loc[line, ["unit", "period"]]
        moment: date | str = f"{period:g}" if numbered else period.date()
        advice = (
            "Every such row repeats an earlier one's value, as when exports overlap: remove them."
            if rows.duplicated().equals(repeated)
            else "If such rows are parts of one figure, set `add_up: true`; or choose among them "
            "with `where`."
        )
        raise InputError(
            f"{form.label}, line {line}: a second row for '{unit}' in {moment}. {advice}"
        )


def _is_named_as_total(unit: str) -> bool:
    """`Total`, or a group's, as in `Kansai Total`."""
    return any(TOTAL.fullmatch(words) for words in (unit, *unit.split()[-1:]))


def _totals(values: pd.DataFrame) -> list[str]:
    """Units that are named as a total, or are the sum of the rest. They hold the treated too."""
    named = [unit for unit in values.columns if _is_named_as_total(unit)]
    rest = values.drop(columns=named)
    if len(rest.columns) < 3:
        return named
    whole = rest.interpolate(limit_direction="both").sum(axis="columns")
    is_sum = np.isclose(2 * rest, whole.to_numpy()[:, None], TOLERANCE, 0)
    return named + list(rest.columns[(is_sum & (rest != 0)).sum() > rest.count() / 2])
