"""An A/B or multivariate test."""

from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from liftline.settings.base import Settings, Subject
from liftline.settings.checks import CausalChecks
from liftline.settings.traffic import Traffic


class Variant(Settings):
    weight: float = Field(1, ge=0)
    """The variant's share of traffic, relative to the others."""
    cost_per_user: float | None = None
    """What it costs to serve one user."""


def _named_variants(value: Any) -> Any:
    return {name: {} for name in value} if isinstance(value, list) else value


class Experiment(Subject):
    start: date
    """The first day of enrolment."""
    end: date | None = None
    """The last day of enrolment."""
    window_days: int = Field(7, ge=0, le=365)
    """How long after a user's first click a conversion counts, both ends included."""
    control: str = ""
    """The variant that the others are compared with."""
    variants: Annotated[dict[str, Variant], BeforeValidator(_named_variants)] = {}
    """The variants by name, or a plain list for an even split."""
    factors: dict[str, tuple[str, ...]] = {}
    """In a multivariate test, each factor's levels; the first is its control."""
    splits: dict[date, dict[str, float]] = {}
    """Weights by variant, from a day on."""
    segments: tuple[str, ...] = ()
    """Attributes of a user's first click to break results down by."""
    cuped_days: int = Field(0, ge=0, le=365)
    """Days of activity before enrolment that reduce variance (CUPED); 0 is off."""
    traffic: Traffic = Traffic()
    """How tomorrow's traffic is split."""
    checks: CausalChecks = CausalChecks()
    """Causal checks to run beside the decision."""

    @property
    def control_variant(self) -> str:
        if self.factors:
            return "/".join(levels[0] for levels in self.factors.values())
        return self.control or next(iter(self.variants))

    @property
    def has_one_even_split(self) -> bool:
        """Only then can users seen in two variants be left out without favouring an arm."""
        weights = {variant.weight for variant in self.variants.values()}
        return len(weights) <= 1 and not self.splits and self.traffic.served is None
