"""Treated and untreated units, and the weighted contrast that every unit method ends in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from liftline.stats.arrays import Bools, Floats, Ints
from liftline.studies.stats.effect import Effect

FOLDS = 3
ROUNDING = 1e-10
LEAST_UNPULLED = 0.1
"""The least share of a row's error that is taken to show."""


@dataclass(frozen=True)
class Units:
    """One arm and its controls, a row each. No array has a missing value."""

    outcome: Floats
    treated: Bools
    history: Floats
    """The outcome in earlier windows, a column each, oldest first. It may have no columns."""
    stratum: Ints
    """0, 1, 2…: rows are compared only within one, and each has treated and untreated rows."""
    person: Ints
    """Rows that share one are not independent."""
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    activity: Mapping[str, Floats] = field(default_factory=dict)
    """Other measures by window, shaped like `history`, so that a placebo can hide its own."""
    window_names: tuple[str, ...] = ()

    @classmethod
    def independent(
        cls,
        outcome: Floats,
        treated: Bools,
        history: Floats | None = None,
        covariates: Mapping[str, Floats] | None = None,
    ) -> "Units":
        """One row a person, all in one stratum."""
        rows = len(outcome)
        history = np.empty((rows, 0)) if history is None else history
        stratum = np.zeros(rows, np.int64)
        return cls(outcome, treated, history, stratum, np.arange(rows), covariates or {})

    @property
    def windows(self) -> int:
        return int(self.history.shape[1])

    @cached_property
    def group_sizes(self) -> tuple[int, int]:
        """The numbers of treated and of untreated people."""
        controls = np.count_nonzero(np.bincount(self.person[~self.treated]))
        return int(self.treated.sum()), int(controls)

    @property
    def smaller_group(self) -> int:
        return min(self.group_sizes)

    @cached_property
    def fold(self) -> Ints:
        """Each row's cross-fitting fold. People stay whole, and the treated are spread evenly."""
        return self._draw % FOLDS

    def training_rows(self, fold: int) -> Ints:
        """The other folds' rows, a person at a time in random order, so any slice is a sample."""
        rows = np.flatnonzero(self.fold != fold)
        lots = np.random.default_rng(1).permutation(self._draw.max() + 1)[self._draw]
        return rows[np.argsort(lots[rows], kind="stable")]

    @cached_property
    def _draw(self) -> Ints:
        people, person = np.unique(self.person, return_inverse=True)
        ever_treated = np.bincount(person, self.treated) > 0
        order = np.lexsort((np.random.default_rng(0).random(len(people)), ever_treated))
        return np.argsort(order)[person]

    def window_name(self, window: int) -> str:
        return self.window_names[window] if self.window_names else f"window {window + 1}"

    def take(self, rows: Bools) -> "Units":
        """The chosen rows, less those whose stratum is left with only one side."""
        return self.only(self.comparable(rows))

    def only(self, rows: Bools) -> "Units":
        return replace(
            self,
            outcome=self.outcome[rows],
            treated=self.treated[rows],
            history=self.history[rows],
            stratum=np.unique(self.stratum[rows], return_inverse=True)[1],
            person=self.person[rows],
            covariates={name: values[rows] for name, values in self.covariates.items()},
            activity={name: values[rows] for name, values in self.activity.items()},
        )

    def comparable(self, rows: Bools) -> Bools:
        treated, controls = (self.totals(rows & side) for side in (self.treated, ~self.treated))
        return np.asarray(rows & ((treated > 0) & (controls > 0))[self.stratum])

    def seen_through(self, windows: range, outcome: Floats) -> "Units":
        """The same units with another outcome, knowing only these windows of their past."""
        return replace(
            self,
            outcome=outcome,
            history=self.history[:, windows],
            activity={name: values[:, windows] for name, values in self.activity.items()},
            window_names=tuple(map(self.window_name, windows)),
        )

    def totals(self, values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(self.stratum, values), float)

    def weights(self, odds: Floats | None = None) -> Floats:
        """Row weights that sum to one on each side, and give a stratum the same share of both."""
        raw = np.where(self.treated, 0.0, 1.0 if odds is None else odds)
        shares = self.totals(self.treated) / self.treated.sum()
        controls = raw * (shares / self.totals(raw))[self.stratum]
        return np.asarray(np.where(self.treated, 1 / self.treated.sum(), controls), float)

    def centred(self, values: Floats, weights: Floats) -> Floats:
        """Each value less the weighted mean of its stratum's controls."""
        controls = np.where(self.treated, 0.0, weights)
        means = self.totals(controls * values) / self.totals(controls)
        return np.asarray(values - means[self.stratum], float)

    def effective_controls(self, weights: Floats) -> float:
        """How many equally weighted people would be as informative as the weighted controls."""
        controls = ~self.treated
        return float(1 / np.sum(np.bincount(self.person[controls], weights[controls]) ** 2))


def contrast(units: Units, values: Floats, odds: Floats | None = None) -> Effect:
    """The treated mean less the controls' weighted mean, with errors clustered by person."""
    treated, weights = units.treated, units.weights(odds)
    gaps = units.centred(values, weights)
    effect = float(gaps[treated].mean())
    count = int(treated.sum())

    # A control pulls its stratum's mean towards itself, which hides part of its own error.
    pull = weights / units.totals(np.where(treated, 0.0, weights))[units.stratum]
    pull = np.where(treated, 1 / count, pull)
    errors = np.where(treated, gaps - effect, -gaps) / np.sqrt(np.maximum(1 - pull, LEAST_UNPULLED))
    variance = float(np.sum(np.bincount(units.person, weights * errors) ** 2))

    # A small group that happens to hold no big spender looks far steadier than it is.
    control_spread = np.sum((weights * errors**2)[~treated])
    variance += max(control_spread - np.mean(errors[treated] ** 2), 0.0) / count

    rounding = ROUNDING * float(np.abs(units.outcome).mean())
    freedom = min(count, units.effective_controls(weights)) - 1
    return Effect.student(effect, max(float(np.sqrt(variance)), rounding), freedom)


def contrast_within(
    units: Units, rows: Bools, values: Floats, odds: Floats | None = None
) -> Effect | None:
    """The contrast among some of the rows, or None where either side has under two people."""
    rows = units.comparable(rows)
    part = Units(units.outcome, units.treated, units.history[:, :0], units.stratum, units.person)
    part = part.take(rows)
    if part.smaller_group < 2:
        return None
    return contrast(part, values[rows], None if odds is None else odds[rows])
