"""What is added up by arm, cohort and lag."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from liftline.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from liftline.metrics.metric import Metric
    from liftline.metrics.sample import Sample


@dataclass(frozen=True)
class Series(ABC):
    """Figures of a metric that each event adds to its cell. Its `repr` names it among sums."""

    metric: Metric
    cap: float

    has_products: ClassVar[bool] = False
    """Whether each user's products are added up too, as errors by user need."""

    def __post_init__(self) -> None:
        # 0, 0.0 and NumPy's zero must have one name.
        object.__setattr__(self, "cap", float(self.cap))

    @abstractmethod
    def of(self, sample: Sample) -> tuple[Ints, Floats]:
        """The events that add anything, and events × series."""


@dataclass(frozen=True)
class TriangleOf(Series):
    cuped: bool

    has_products: ClassVar[bool] = True

    def of(self, sample: Sample) -> tuple[Ints, Floats]:
        return sample.series(self.metric, self.cap, self.cuped)


@dataclass(frozen=True)
class TotalsOf(TriangleOf):
    """A triangle without products, which errors by unit do not need."""

    has_products: ClassVar[bool] = False
