from typing import Literal, Self

from liftline.metrics.measures import AnyMeasure, Converted, EventCount, Measure
from liftline.metrics.metric import MeasuredIn, Metric
from liftline.metrics.scope import Selection
from liftline.stats.adjustments import ratios
from liftline.stats.lag_weights import Moments

_PARTS = ("numerator", "denominator")


class _Mean(Metric):
    kind: str = "mean"
    of: Measure

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (self.of,)


class Ratio(Metric):
    """One mean over another, such as revenue per order."""

    kind: Literal["ratio"] = "ratio"
    numerator: AnyMeasure
    """The top of the ratio."""
    denominator: AnyMeasure
    """The bottom of the ratio."""
    adds_up = False

    @property
    def measures(self) -> tuple[Measure, ...]:
        top, bottom = map(self._filled, (self.numerator, self.denominator))
        is_average = isinstance(bottom, EventCount) and not bottom.value and top.reads_values
        if is_average and (top.event, top.where) == (bottom.event, bottom.where):
            # A conversion without a value would otherwise count as a zero.
            bottom = bottom.model_copy(update={"value": top.value, "money": top.money})
        return top, bottom

    def _filled(self, part: Measure) -> Measure:
        inherited = {} if part.value else {"value": self.value, "money": self.money}
        less_refunds = part.less_refunds or self.less_refunds
        return part.within(self).model_copy(update={**inherited, "less_refunds": less_refunds})

    @property
    def measured_in(self) -> MeasuredIn:
        top, bottom = self.measures
        if isinstance(top, Converted) and isinstance(bottom, Converted):
            return "share"
        return "money" if top.adds_money and not bottom.adds_money else "number"

    @property
    def parts(self) -> dict[str, Metric]:
        """Each is better the way that makes the ratio better."""
        ways = (self.better, "higher" if self.better == "lower" else "lower")
        return {
            name: _Mean(of=part, event=part.event, better=better, **self.timing)
            for name, part, better in zip(_PARTS, self.measures, ways, strict=True)
        }

    def following(self, sales: Selection) -> Self:
        parts = (part if part.event else part.following(sales) for part in self.measures)
        return self.model_copy(update=dict(zip(_PARTS, parts, strict=True)))

    def combine(self, moments: Moments) -> Moments:
        return ratios(moments)
