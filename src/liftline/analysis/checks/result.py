"""What one check has found."""

from dataclasses import dataclass, field

import pandas as pd

from liftline.stats.causal.diagnostics import Status
from liftline.stats.causal.estimate import Estimate


@dataclass(frozen=True)
class Check:
    status: Status
    detail: str
    gain: Estimate | None = None
    """Signed so that higher is better."""
    evidence: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Rows of the check's own table."""
