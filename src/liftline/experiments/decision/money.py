"""What to expect after shipping. A variant leads partly by luck or speed, and neither lasts."""

import numpy as np

from liftline.experiments.decision.timing import Timing
from liftline.experiments.decision.vetoes import money_result
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.stats.lift_prior import DEFAULT_PRIOR, LiftPrior
from liftline.stats.arrays import divide

Cell = tuple[int, int]
"""A day's row, and an arm."""
MEASURED = ("measured_gain", "measured_gain_se")


def expectations(timing: Timing, at: Cell, prior: LiftPrior) -> dict[str, float]:
    """Columns of `decisions`. Those of money are left out where there is none to speak of."""
    data, primary = timing.data, timing.results[0]
    money, lift = money_result(data, timing.results), timing.bound.at_close(primary.lasting.lift)
    expected = prior.expected(lift.value[at], lift.se[at], lift.sign)
    diff = _diff(primary, expected, at)
    columns = {
        "expected_lift": float(divide(diff, abs(primary.estimates.control.estimate.mean[at])))
    }
    if np.isnan(money.comparison.diff[at] + money.comparison.diff_se[at]):
        return columns
    gain = diff if money is primary else _diff(money, _money_lift(primary, money, expected, at), at)
    [users] = data.daily_users(primary.group.days[[at[0]]])
    # Costs are paid at once, and revenue is still coming.
    cost, growth = money.log_lift.extra_cost[at], timing.bound_of(money).growth[at]
    low, high = (end[at] for end in money.decisive)
    so_far = np.array([gain, money.comparison.diff[at], low, high])
    gain, measured, low, high = so_far + (growth - 1) * (so_far + np.nan_to_num(cost))
    if timing.is_early[at]:
        low = np.fmin(low, timing.bound_of(money).least_gain.centre[at])
    return columns | {
        "gain_per_user": gain,
        "gain_low": low,
        "gain_high": high,
        "measured_gain": measured,
        "measured_gain_se": growth * money.cautious.se[at],
        "gain_per_30_days": gain * users * 30,
    }


def _money_lift(primary: MetricResult, money: MetricResult, expected: float, at: Cell) -> float:
    """Money follows `conversion`, as far as a change in what buyers spend has not been shown."""
    lift, buyers = money.log_lift, primary.log_lift
    if primary.metric.name != "conversion" or min(lift.sign, buyers.sign) < 0:
        return DEFAULT_PRIOR.expected(lift.value[at], lift.se[at], lift.sign)
    se = np.sqrt(np.maximum(lift.se[at] ** 2 - buyers.se[at] ** 2, 0))
    return expected + DEFAULT_PRIOR.expected(lift.value[at] - buyers.value[at], se)


def _diff(result: MetricResult, lift: float, at: Cell) -> float:
    """A value of zero or less has no ratio to shrink, so its plain difference stands."""
    return float((result.comparison.diff if np.isnan(lift) else result.log_lift.diff(lift))[at])
