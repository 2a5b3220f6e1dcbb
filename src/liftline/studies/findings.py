"""What any kind of study has found for one arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from liftline.studies.stats.counterfactual import Counterfactual
from liftline.studies.stats.diagnostics import Diagnostic
from liftline.studies.stats.effect import Effect, Method, Placebo
from liftline.studies.stats.methods import Methods
from liftline.studies.stats.synthetic import SyntheticControl
from liftline.studies.stats.verdict import Verdict


@dataclass(frozen=True)
class People:
    """The evidence on units, and who they are. Each row of the rest is a `Units.person`."""

    methods: Methods
    ids: pd.Series
    traits: pd.DataFrame
    history: pd.DataFrame


@dataclass(frozen=True)
class PanelUnits:
    """The evidence on a panel's units, and their outcomes: period × unit."""

    found: SyntheticControl
    treated: pd.DataFrame
    donors: pd.DataFrame


@dataclass(frozen=True)
class Findings:
    arm: str
    unit: str
    verdict: Verdict
    estimates: Mapping[Method, Effect | None]
    diagnostics: Sequence[Diagnostic] = ()
    placebos: Sequence[Placebo] = ()
    observed: float | None = None
    """The treated's mean outcome per period."""
    stands_for: float = 1
    """How many of the treated each one in `people` stands for."""
    periods: int | None = None
    provisional: bool = False
    people: People | None = None
    counterfactual: Counterfactual | None = None
    days: Sequence[date | None] = ()
    """Of the counterfactual's periods."""
    panel: PanelUnits | None = None

    @property
    def group_sizes(self) -> tuple[int, int] | None:
        """How many units were treated, and how many they were compared with."""
        if self.panel:
            return len(self.panel.treated.columns), len(self.panel.donors.columns)
        if not self.people:
            return None
        treated, controls = self.people.methods.units.group_sizes
        return round(treated * self.stands_for), controls
