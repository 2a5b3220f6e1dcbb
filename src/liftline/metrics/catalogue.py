"""A project's metrics by name: the declared ones, the built-in ones and funnels' steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from liftline.metrics.kinds.rate import Rate
from liftline.metrics.kinds.sum import Sum
from liftline.metrics.metric import Metric
from liftline.metrics.scope import Selection


@dataclass(frozen=True)
class Catalogue:
    declared: Mapping[str, Metric]

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Money whose events are left open is that of `conversion`'s events, less refunds."""
        sales = self._written["conversion"].outcome
        metrics = {
            name: metric.following(sales) if metric.follows_sales else metric
            for name, metric in self._written.items()
        }
        for name in self._written:
            metrics = self.companions(name) | metrics
        return metrics

    def companions(self, name: str) -> dict[str, Metric]:
        rates = self._written[name].companions if name in self._written else {}
        return {f"{name}.{step}": rate for step, rate in rates.items()}

    def sales(self, adds_money: bool) -> Selection:
        """The events of `conversion` or, for money, of `revenue`."""
        outcome = self.metrics["revenue" if adds_money else "conversion"].outcome
        return Selection(event=outcome.event, where=outcome.where)

    def needs_one_event(self, name: str) -> bool:
        """Whether it rests on `conversion`'s events, and none has been chosen."""
        if name not in self._written or self._written["conversion"].outcome.is_chosen:
            return False
        return name == "conversion" or self._written[name].follows_sales

    @cached_property
    def _written(self) -> dict[str, Metric]:
        """`profit` is whatever `revenue` is, less each variant's cost."""
        metrics = {"conversion": Rate(), "revenue": Sum(), **self.declared}
        if metrics["revenue"].window_days is None and metrics["revenue"].follows_sales:
            window = {"window_days": metrics["conversion"].window_days}
            metrics["revenue"] = metrics["revenue"].model_copy(update=window)
        return {"profit": metrics["revenue"], **metrics}
