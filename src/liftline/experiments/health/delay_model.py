"""Lag weights against the chain ladder."""

from collections.abc import Iterator

import numpy as np

from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck, on_computed_days
from liftline.experiments.metric_result import MetricResult
from liftline.stats.arrays import Floats, divide
from liftline.stats.calendar import WEEK

_LADDER_ERRORS = 1.5
"""Standard errors between lag weights and the chain ladder that count as disagreement."""
_LUCK_ERRORS = 3
_ORDINARY_DRIFT = 0.7
"""Weekends and daily noise move rates by 10% to 20% and come in runs, so they stay within this."""


def _check(data: ExperimentData) -> Iterator[Finding]:
    """A trend in the rate biases lag weights, and leaves the chain ladder alone."""
    for metrics in data.results:
        findings = [Finding("pass", "Two ways of forecasting late conversions agree.")]
        findings *= len(metrics[0].group.days)
        for result in (result for result in reversed(metrics) if result.metric.is_rate):
            curves = result.curves
            # Weekly batches upset the ladder, while the estimate allows for them.
            is_weekly = result.group.is_weekly(result.metric.definition)[:, None]
            gaps = np.where((_drift(result) > _ORDINARY_DRIFT) & ~is_weekly, curves.disagreement, 0)
            gaps /= result.estimates.unit_noise[:, : gaps.shape[1]]
            for place in np.flatnonzero(gaps.max(axis=1) > _LADDER_ERRORS):
                arm = gaps[place].argmax()
                detail = (
                    f"For {result.metric.name} in {result.group.variants[arm]}, the estimate is "
                    f"{curves.means[place, arm].sum():.2%}, but a second way of forecasting late "
                    f"conversions gives {curves.chain_ladder[place, arm]:.2%}. The rate seems to "
                    "be drifting: trust the gaps between variants more than each one's own rate."
                )
                findings[place] = Finding("warn", detail, gaps[place, arm])
        yield from findings


def _drift(result: MetricResult) -> Floats:
    """By how much click days' rates would have to differ for such a gap to be typical.

    The chain ladder weighs a click day by its users, and lag weights favour the old days. Zero
    in the first week, when a weekend cannot be told from a trend.
    """
    curves = result.curves
    mean, users = curves.means.sum(axis=2), curves.users
    by_age = divide(divide(curves.means, users, 0).cumsum(axis=2), mean[..., None], 0)
    favour = by_age - divide(1, users[..., :1], 0)
    days = np.searchsorted(result.leading_triangle.days, result.group.days, side="right")
    daily_users = divide(users[..., 0], days[:, None], 0)
    leverage = -np.diff(users, append=0) * favour**2
    # Where few convert at once, the ladder grows the youngest days from next to nothing.
    luck = divide(leverage, curves.means.cumsum(axis=2), 0).sum(axis=2)
    gap = divide(mean - curves.chain_ladder, mean, 0) ** 2 - _LUCK_ERRORS**2 * luck
    variance = divide(gap.clip(min=0), leverage.sum(axis=2) * daily_users, 0)
    return np.where(days[:, None] > WEEK, np.sqrt(variance), 0)


DELAY_MODEL = HealthCheck(
    "delay_model", "Two ways of forecasting late conversions agree.", on_computed_days(_check)
)
