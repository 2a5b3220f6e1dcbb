"""What may stop a variant that wins on the primary metric: a guardrail, or money."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from liftline.experiments.decision.baskets import basket_scores
from liftline.experiments.decision.timing import Timing
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.power import Pace
from liftline.metrics.names import name_only_refunds
from liftline.stats.arrays import Bools, Floats, divide

_LIKELY_LOSS, _SHOWN_GAIN, _SMALLER_BASKETS = ndtri([0.1, 0.975, 0.05])
_FIRST_FORECAST_DAY = 7


class Veto(NamedTuple):
    """Days × arms: what one guardrail, or money, has to say."""

    result: MetricResult
    safe: Bools
    harmful: Bools


def find_vetoes(
    data: ExperimentData, results: Sequence[MetricResult], timing: Timing
) -> list[Veto]:
    """Money vetoes unless it decides, or the settings give it a margin of its own."""
    vetoes = [_guardrail(result, timing) for result in results if result.metric.role == "guardrail"]
    money = money_result(data, results)
    if money.metric.role == "secondary":
        vetoes.append(money_veto(money, timing))
    return vetoes


def money_result(data: ExperimentData, results: Iterable[MetricResult]) -> MetricResult:
    name = "profit" if data.experiment.has_costs else "revenue"
    return next(result for result in results if result.metric.name == name)


def money_veto(money: MetricResult, timing: Timing) -> Veto:
    """More buyers mean more money unless each spends less.

    So a loss must be likely to hold a ship back; but where baskets are smaller, a gain must be
    shown and outlast the control's tail, and where the variant costs more, it must be likelier
    than not.
    """
    score = money.metric.sign * money.cautious.centre / money.cautious.se
    needed = np.where(money.log_lift.extra_cost > 0, 0, _LIKELY_LOSS)
    safe, is_shown = ~(score < needed), score >= _SHOWN_GAIN
    is_early = timing.is_early | timing.results[0].is_firm & ~money.is_firm
    if is_early.any():
        is_shown &= ~is_early | (timing.bound_of(money).least_gain.centre > 0)
    # Baskets take a pass over the orders, so they are read only where they could change a call.
    in_doubt = (timing.results[0].gain_interval.low > 0) & (needed <= score) & ~is_shown
    if in_doubt.any():
        safe &= ~(in_doubt & (basket_scores(money) < _SMALLER_BASKETS))
    return Veto(money, safe, money.is_firm & (money.gain_interval.high < 0))


def _guardrail(result: MetricResult, timing: Timing) -> Veto:
    """One that is not measured has no interval, and so is not safe."""
    control = result.estimates.control.estimate
    margin = timing.data.experiment.guardrails[result.metric.name].margin * np.abs(control.mean)
    low, high = result.gain_interval
    safe, outlasts_primary = low > -margin, timing.results[0].is_firm & ~result.is_firm
    if (safe & outlasts_primary).any():
        safe &= ~outlasts_primary | timing.is_settled(result)
    return Veto(result, safe, result.is_firm & (high < -margin))


def counts_refunds(guardrail: MetricResult) -> bool:
    """Refunds per user, that is, which rise with sales even if no buyer is less content."""
    return guardrail.metric.adds_up and name_only_refunds(guardrail.metric.definition.event)


def least_margin(data: ExperimentData, primary: MetricResult, guardrail: MetricResult) -> Floats:
    """Days × arms: the tightest margin that the test has an even chance to show in time.

    The harm is what one would expect, as far as that is within a standard error of the harm seen.
    NaN in the first week.
    """
    pace, gap = Pace.of(data, guardrail), guardrail.cautious
    base = np.abs(guardrail.estimates.control.estimate.mean)
    follows = counts_refunds(guardrail) and primary.metric.name == "conversion"
    expected = base * np.nan_to_num(primary.comparison.lift) * follows
    seen = -guardrail.metric.sign * gap.centre
    harm = np.maximum(np.clip(expected, seen - gap.se, seen + gap.se), 0)
    margin = divide(harm + pace.threshold(pace.horizon) * pace.se(pace.horizon), base)
    return np.where(pace.age >= _FIRST_FORECAST_DAY, margin, np.nan)
