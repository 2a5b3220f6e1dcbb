"""Whether a variant's buyers spend less. Revenue itself is slow to tell, as a few large orders
drown it; the fourth root of a buyer's total tames those, and still follows sizes and refunds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from liftline.experiments.metric_result import MetricResult
from liftline.metrics.measures import Measure, TotalValue
from liftline.metrics.metric import Metric
from liftline.stats.adjustments import ratios
from liftline.stats.arrays import Floats, Ints
from liftline.stats.intervals import difference
from liftline.stats.lag_weights import Moments


class _RootOfTotal(TotalValue):
    def added(self, user: Ints, value: Floats) -> Floats:
        amounts = super().added(user, value)
        after = pd.Series(amounts).groupby(user, sort=False).cumsum().to_numpy()
        totals = np.stack([after, after - amounts]).round(9)
        roots: Floats = np.subtract(*(np.sign(totals) * np.sqrt(np.sqrt(np.abs(totals)))))
        return roots


class _HasPaid(TotalValue):
    def added(self, user: Ints, value: Floats) -> Floats:
        paid, first = np.flatnonzero(super().added(user, value) > 0), np.zeros(len(user))
        first[paid] = np.diff(user[paid], prepend=-1) != 0
        return first


class _Basket(Metric):
    kind: str = "basket"
    total: TotalValue

    @property
    def measures(self) -> tuple[Measure, ...]:
        return tuple(kind.scoped_as(self.total) for kind in (_RootOfTotal, _HasPaid))

    def combine(self, moments: Moments) -> Moments:
        return ratios(moments)


def basket_scores(money: MetricResult) -> Floats:
    """Days × arms: standard errors by which a buyer spends more than the control's; or NaN."""
    definition, profile = money.metric.definition, money.profile
    total, *others = definition.measures
    if others or not isinstance(total, TotalValue):
        return np.full(money.group.users.shape, np.nan)
    basket = _Basket(total=total, event=total.event, **definition.timing)
    plain = replace(profile, step=profile.step * np.nan, cap=profile.cap * 0)
    means = replace(money.group, cuped=False).means(basket, plain)
    gap = difference(means.control.estimate, means.variant.estimate)
    # Where each arm has one price, any gap between them is certain.
    certain = np.where(np.abs(gap.centre) > 1e-6, np.copysign(np.inf, gap.centre), 0)
    return np.where(np.isnan(gap.se), certain, gap.centre / gap.se)
