"""An experiment's traffic by day, as the search for a roll-out needs it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liftline.experiments.settings import Experiment
from liftline.experiments.stats.lean import Lean
from liftline.stats.arrays import Floats, divide
from liftline.stats.calendar import WEEK

LEAST_SHARE = 0.1
"""Of a day's visitors. It picks the few worth following from any number of patterns."""
_DRIFT = 0.2
"""Visitors may drift this much of the way to one variant only because it brings users back."""
_ORDINARY_DIP = 0.85


@dataclass(frozen=True)
class Traffic:
    """Days count from the experiment's start."""

    variants: list[str]
    """The control, and any that had `LEAST_SHARE` on some day: the columns of the leans."""
    newcomers: Lean
    """Against the declared split. It is the sharper of the two, while new users keep coming."""
    visitors: Lean
    """Returning users too, against the earlier days."""

    @classmethod
    def of(
        cls, experiment: Experiment, rows: pd.DataFrame, splits: pd.DataFrame, days: int
    ) -> Traffic:
        """From the rows of `daily_traffic.sql`, and those of `served_weights`."""
        names = [name for name in rows["variant"].dropna().unique() if experiment.declares(name)]
        rows = rows[rows["variant"].isin(names)]
        if experiment.unit:
            rows = rows.assign(newcomers=0.0)  # Users of one unit are no independent draws.
        is_large = rows["visitors"] >= LEAST_SHARE * _by_day(rows, "visitors", days)[rows["day"]]
        variants = sorted({experiment.control_variant, *rows.loc[is_large, "variant"]})
        of_variants = [rows[rows["variant"] == name] for name in variants]
        declared = _declared_shares(rows, splits, variants, days)

        def counted(column: str) -> tuple[Floats, Floats]:
            counts = np.column_stack([_by_day(each, column, days) for each in of_variants])
            return counts, _by_day(rows, column, days)[:, None]

        visitors = counted("visitors")
        earlier = pd.DataFrame(divide(*visitors)).expanding().median().shift().to_numpy()
        usual = np.fmax(earlier, declared)
        return cls(
            variants,
            Lean(*counted("newcomers"), declared),
            Lean(*visitors, usual + _DRIFT * (1 - usual)),
        )

    def has_moved(self, variant: int, began: int, days: range, is_strict: bool = False) -> bool:
        """Whether the others' visitors went over to the variant on these days, and were not lost.

        A variant that is no longer logged leaves a lean too, but takes its traffic with it. Where
        that loss would be as small as an ordinary dip, only a strict test tells the two apart.
        """
        counts, totals = self.visitors.counts[:, variant], self.visitors.totals[:, 0]
        before = np.flatnonzero(totals[:began])[-WEEK:]
        now = np.array([day for day in days if totals[day]], dtype=int)
        if not len(before) or not len(now):
            return False
        by_weekday = {day % WEEK: totals[day] for day in before}
        expected = sum(by_weekday.get(day % WEEK, totals[before].mean()) for day in now)
        was, has_become = (counts[part].sum() / totals[part].sum() for part in (before, now))
        if_lost = float(divide(was, has_become, 1))
        halfway, beyond_chance = np.sqrt(if_lost), if_lost + 3 * np.sqrt(if_lost / expected)
        least = min(halfway, 1) if is_strict else min(max(halfway, beyond_chance), _ORDINARY_DIP)
        return bool(totals[now].sum() >= least * expected)


def _by_day(rows: pd.DataFrame, column: str, days: int) -> Floats:
    return np.bincount(rows["day"], rows[column], days).astype(np.float64)


def _declared_shares(
    rows: pd.DataFrame, splits: pd.DataFrame, variants: list[str], days: int
) -> Floats:
    """Until it declares a split, a multivariate test is even over the patterns seen so far."""
    seen = np.bincount(rows.groupby("variant")["day"].min(), minlength=days).cumsum()
    shares = np.repeat(divide(1, seen, 1)[:, None], len(variants), axis=1)
    for day, split in splits.groupby("day"):
        listed = dict(zip(split["variant"], split["share"], strict=True))
        shares[day:] = [listed.get(name, 0) for name in variants]
    return shares
