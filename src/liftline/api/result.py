"""What a comparison gives back. A figure that cannot be computed is None, never NaN."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date


@dataclass(frozen=True)
class Benchmark:
    """A variant against a known rate."""

    rate: float
    se: float
    z: float
    p_value: float
    prob_above: float


@dataclass(frozen=True)
class Forecast:
    """Bounds the buyers among the next `users`."""

    users: int
    low: int
    high: int


@dataclass(frozen=True)
class Arm:
    users: int
    observed: float | None
    """The plain figure."""
    estimate: float | None
    """Corrected for delay, or by a covariate, where either applies."""
    ci_low: float | None
    ci_high: float | None
    posterior_mean: float | None
    posterior_median: float | None
    credible_low: float | None
    credible_high: float | None
    prob_best: float | None
    """The chance that its true mean is the best."""
    benchmark: Benchmark | None = None
    next_buyers: Forecast | None = None
    units: int | None = None
    """How many its users come from, where a `unit` was randomised."""


@dataclass(frozen=True)
class Comparison:
    """A variant against the control."""

    diff: float | None
    diff_se: float | None
    diff_low: float | None
    diff_high: float | None
    lift: float | None
    lift_se: float | None
    lift_low: float | None
    lift_high: float | None
    p_value: float | None
    p_adjusted: float | None
    """Corrected for the number of variants, by Holm's method."""
    prob_better: float | None
    expected_loss: float | None
    """What choosing the variant gives up per user, on average."""
    reason: str | None
    """Why figures are missing, if any are."""


@dataclass(frozen=True)
class Result:
    """One metric. Printing it gives the figures and the verdict in plain words."""

    metric: str
    is_rate: bool
    alpha: float
    control: str
    arms: Mapping[str, Arm]
    comparisons: Mapping[str, Comparison]
    prior: tuple[float, float] | None = None
    """The Beta prior's shapes, unless it is flat."""
    profit: Result | None = None
    provisional_until: date | None = None
    """Set while a faster variant cannot yet be told from a better one."""
    daily: bool = False
    """The intervals and p-values hold however often the totals are looked at."""
    early_calls: tuple[str, ...] = ()
    """While it is provisional, the variants that are better whatever is still to come."""

    @property
    def verdict(self) -> str:
        from liftline.api.wording import verdict

        return verdict(self)

    def rows(self) -> list[dict[str, object]]:
        """A flat row for each variant, fit for `pandas.DataFrame`; the profit's rows follow."""
        blank = dict.fromkeys(Comparison.__dataclass_fields__)
        rows = []
        for name, arm in self.arms.items():
            row: dict[str, object] = {"metric": self.metric, "variant": name}
            for key, value in asdict(arm).items():
                if isinstance(value, dict):
                    row |= {f"{key}_{part}": figure for part, figure in value.items()}
                elif value is not None or key not in ("benchmark", "next_buyers", "units"):
                    row[key] = value
            rows.append(row | (asdict(self.comparisons[name]) if name != self.control else blank))
        return rows + (self.profit.rows() if self.profit else [])

    def __str__(self) -> str:
        from liftline.api.wording import describe

        return describe(self)
