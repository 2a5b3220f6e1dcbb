"""Campaigns with too few sales for a curve of their own borrow from their group.

    revenue = spend unit × ROAS × exp(demand) × z(1 + b) / (z + b)

Demand and carry-over are the group's. Each campaign has its own ROAS and bend, drawn from the
group's, so that its own sales move it only as far as they can be trusted. Noise is a count's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import expit, gammaln, logit, softmax, xlogy

from liftline.budgets.stats.calendar import Calendar
from liftline.budgets.stats.carry_over import spread
from liftline.budgets.stats.gp import Posterior, fit_log_linear, largest_credible
from liftline.budgets.stats.history import ChannelHistory
from liftline.budgets.stats.response import BEND_SD, NONE, Own, Response, recent_spend
from liftline.stats.arrays import Bools, Floats, divide

MEMORY_DAYS = 455
_BENDS = np.linspace(-3, 3, 19)
_GROUP_BENDS = np.linspace(-3, 3, 121)
_BEND_SPREAD = 0.4
"""Among a group's campaigns: about 0.1 in elasticity."""
_SHARES = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
_CLEAR_CARRY_OVER = 4.0
"""In log likelihood."""
_BLOCK_DAYS = 56
"""Bends are learnt within blocks of days, so a campaign that wears out does not mislead them."""
_ROAS_HALF_LIFE = 120
_ROAS_DRIFT_SD = 0.1
_ORDERS_FOR_OWN_NOISE = 20


class Pool(NamedTuple):
    responses: Mapping[str, Response]
    level_sds: Mapping[str, float]
    """Each campaign's own, relative."""
    elasticity_sd: float
    """Of the group's mean, which is an error that all of its campaigns share."""


@dataclass(frozen=True)
class Campaigns:
    """Arrays have a row for each day and a column for each campaign."""

    z: Floats
    """Spend over the campaign's unit."""
    revenue: Floats
    used: Bools
    """It spent, and its revenue is known. Elsewhere `revenue` is zero."""
    demand: Floats
    """A factor for each day, as one column."""
    share: float = 0.0

    def exposure(self, bend: Floats | float) -> Floats:
        """Revenue per unit of the campaign's height."""
        b = np.exp(bend)
        earned = self.z * (1 + b) / (self.z + b)
        due = spread(earned, self.share, earned[:28].mean(axis=0)) if self.share else earned
        exposure: Floats = self.used * self.demand * due
        return exposure

    def fitted(self, bend: Floats | float) -> Floats:
        exposure = self.exposure(bend)
        return exposure * divide(self.revenue.sum(axis=0), exposure.sum(axis=0), 0)

    @cached_property
    def dispersion(self) -> Floats:
        """Each campaign's variance over its mean, which is about the value of an order."""
        fitted = self.fitted(0.0)
        squares, totals = np.sum((self.revenue - fitted) ** 2, axis=0), fitted.sum(axis=0)
        own = divide(squares, totals, 0)
        typical = max(float(np.median(own[totals > 0])), 1e-4 * float(fitted[fitted > 0].mean()))
        orders = totals / typical
        trust = divide(orders, orders + _ORDERS_FOR_OWN_NOISE)
        return trust * own + (1 - trust) * typical

    def log_likelihoods(self, bends: Floats) -> Floats:
        """Bends × campaigns, given each block's revenue."""
        blocks = np.arange(0, len(self.z), _BLOCK_DAYS)
        totals = np.add.reduceat(self.revenue, blocks)
        return np.array(
            [
                xlogy(self.revenue, exposure).sum(axis=0)
                - xlogy(totals, np.add.reduceat(exposure, blocks)).sum(axis=0)
                for exposure in map(self.exposure, bends)
            ]
        )


def fit_pool(
    histories: Mapping[str, ChannelHistory], calendar: Calendar, share: float | None
) -> Pool:
    """For daily histories within the calendar's span, some with revenue. None fits the share."""
    days = np.arange(calendar.first, calendar.last + 1)
    units = np.array([recent_spend(history.cost) for history in histories.values()])
    campaigns = _lay_out(histories, units, calendar)
    features = calendar.features(days)
    campaigns, demand = _with_demand(campaigns, 0.0, features, calendar)
    dispersion = campaigns.dispersion
    share = _best_share(campaigns) if share is None else share
    campaigns = replace(campaigns, share=share)
    bends, bend_sds, group_sd = _bends(campaigns.log_likelihoods(_BENDS) / dispersion)
    campaigns, demand = _with_demand(campaigns, bends, features, calendar)

    recency = 0.5 ** ((days[-1] - days) / _ROAS_HALF_LIFE)
    orders = recency @ campaigns.revenue / dispersion
    roas, roas_sds = _roas(orders, recency @ campaigns.exposure(bends) * units / dispersion, units)
    responses = {}
    for n, name in enumerate(histories):
        height = roas[n] * units[n]
        own = {Own.BEND: (bends[n], bend_sds[n]), Own.LEVEL: (demand.weights[-1], roas_sds[n])}
        posterior = _posterior(demand, own, share).with_variance_at_one(dispersion[n] / height)
        responses[name] = Response(posterior, units[n], height, at_sale=True)
    elasticity = expit(bends.mean())
    level_sds = dict(zip(histories, roas_sds, strict=True))
    return Pool(responses, level_sds, float(elasticity * (1 - elasticity) * group_sd))


def _lay_out(
    histories: Mapping[str, ChannelHistory], units: Floats, calendar: Calendar
) -> Campaigns:
    shape = calendar.last - calendar.first + 1, len(histories)
    cost, revenue = np.zeros(shape), np.full(shape, np.nan)
    for column, history in enumerate(histories.values()):
        cost[history.days - calendar.first, column] = history.cost
        revenue[history.days - calendar.first, column] = history.revenue
    used = (cost > 0) & ~np.isnan(revenue)
    revenue = np.where(used, np.maximum(revenue, 0), 0)
    caps = [largest_credible(own) if own.any() else 0 for own in revenue.T]
    return Campaigns(cost / units, np.minimum(revenue, caps), used, np.ones((shape[0], 1)))


def _with_demand(
    campaigns: Campaigns, bends: Floats | float, features: Floats, calendar: Calendar
) -> tuple[Campaigns, Posterior]:
    """Demand is the group's revenue over what its spend would earn on an ordinary day."""
    expected = (campaigns.fitted(bends) / campaigns.demand).sum(axis=1)
    active = expected > 0
    observed = campaigns.revenue.sum(axis=1)[active]
    scale = observed.mean()
    fit = fit_log_linear(
        features[active], observed / scale, calendar.kernels, expected[active] / scale
    )
    demand = np.exp(features @ fit.weights[:-1] + fit.weights[-1])
    return replace(campaigns, demand=demand[:, None]), fit


def _best_share(campaigns: Campaigns) -> float:
    """The carry-over that fits best with one bend for all; none unless it is clearly better."""
    bends = _BENDS[3:-3:2]
    scores = [
        np.max(
            replace(campaigns, share=share).log_likelihoods(bends) @ (1 / campaigns.dispersion)
            - (bends / BEND_SD) ** 2 / 2
        )
        - _CLEAR_CARRY_OVER * bool(share)
        for share in _SHARES
    ]
    return _SHARES[int(np.argmax(scores))]


def _bends(log_likelihoods: Floats) -> tuple[Floats, Floats, float]:
    """Each campaign's posterior mean and deviation, and the deviation of the group's mean."""
    likelihoods = softmax(log_likelihoods, axis=0)
    about_group = softmax(-(((_BENDS - _GROUP_BENDS[:, None]) / _BEND_SPREAD) ** 2) / 2, axis=1)
    by_group = about_group @ likelihoods
    chances = softmax(np.log(by_group).sum(axis=1) - (_GROUP_BENDS / BEND_SD) ** 2 / 2)
    own = likelihoods * (about_group.T @ (chances[:, None] / by_group))
    means = _BENDS @ own
    sds = np.sqrt(np.sum(own * (_BENDS[:, None] - means) ** 2, axis=0))
    return means, sds, float(np.sqrt(chances @ (_GROUP_BENDS - chances @ _GROUP_BENDS) ** 2))


def _roas(orders: Floats, exposure: Floats, units: Floats) -> tuple[Floats, Floats]:
    """Gamma-Poisson means and relative errors. The group's ROAS may depend on a campaign's size."""
    size = np.log(units) - np.log(units).mean()
    overall = orders.sum() / exposure.sum()

    def prior(parameters: Floats) -> tuple[float, Floats]:
        log_shape, level, slope = parameters
        shape = 6 * np.exp(log_shape)
        return shape, shape / (overall * np.exp(level + slope * size))

    def cost(parameters: Floats) -> float:
        shape, rate = prior(parameters)
        log_likelihood = (
            gammaln(shape + orders)
            - gammaln(shape)
            - shape * np.log1p(exposure / rate)
            - orders * np.log1p(divide(rate, exposure, 0))
        )
        return float(np.sum((parameters / [1.5, 3, 0.3]) ** 2) / 2 - log_likelihood.sum())

    shape, rate = prior(scipy.optimize.minimize(cost, np.zeros(3), bounds=[(-5, 5)] * 3).x)
    return (shape + orders) / (rate + exposure), np.sqrt(1 / (shape + orders) + _ROAS_DRIFT_SD**2)


def _posterior(
    demand: Posterior, own: Mapping[Own, tuple[float, float]], share: float
) -> Posterior:
    """The group's demand, whose level is the first of `Own`, with a campaign's own weights."""
    more = len(Own) - 1
    weights, covariance = np.pad(demand.weights, (0, more)), np.pad(demand.covariance, (0, more))
    weights[[Own.FLOOR, Own.DELAY]] = NONE, max(logit(share), NONE)
    for place, (mean, sd) in own.items():
        weights[place] = mean
        covariance[place, place] += sd**2
    return replace(demand, weights=weights, covariance=covariance)
