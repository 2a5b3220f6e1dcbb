"""The share of a metric's events that lack their value, as a metric that arms are compared on."""

import numpy as np

from liftline.metrics.kinds.ratio import Ratio
from liftline.metrics.measures import EventCount
from liftline.metrics.metric import Metric
from liftline.metrics.sample import Sample
from liftline.stats.arrays import Bools


class _Logged(EventCount):
    """With or without a value."""

    def rows(self, sample: Sample, period: Bools) -> Bools:
        return sample.selected(self, period)


class _Blank(EventCount):
    def rows(self, sample: Sample, period: Bools) -> Bools:
        blank: Bools = sample.selected(self, period) & np.isnan(sample.values(self))
        return blank


def blank_share(metric: Metric) -> Ratio | None:
    """Only for an average or a quantile of one event's `value`.

    In a sum, a blank may well mean none, and of several events, some may never have the column.
    """
    measure = metric.measures[-1]
    if metric.adds_up or not measure.column or len(measure.event) != 1:
        return None
    blank, logged = _Blank.scoped_as(measure), _Logged.scoped_as(measure)
    return Ratio(numerator=blank, denominator=logged, **metric.timing)
