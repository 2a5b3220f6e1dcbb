"""What any kind of study has found for one arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from liftline.stats.causal.counterfactual import Counterfactual
from liftline.stats.causal.diagnostics import Diagnostic
from liftline.stats.causal.estimate import Estimate, Method, Placebo
from liftline.stats.causal.evidence import Evidence
from liftline.stats.causal.verdict import Verdict


@dataclass(frozen=True)
class People:
    """The evidence on units, and who they are. Each row of the rest is a `Units.person`."""

    evidence: Evidence
    ids: pd.Series
    traits: pd.DataFrame
    history: pd.DataFrame


@dataclass(frozen=True)
class Findings:
    arm: str
    unit: str
    verdict: Verdict
    estimates: Mapping[Method, Estimate | None]
    diagnostics: Sequence[Diagnostic] = ()
    placebos: Sequence[Placebo] = ()
    observed: float | None = None
    """The treated's mean outcome per period."""
    periods: int | None = None
    provisional: bool = False
    people: People | None = None
    counterfactual: Counterfactual | None = None
    days: Sequence[date | None] = ()
    """Of the counterfactual's periods."""
