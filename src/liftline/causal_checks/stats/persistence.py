"""Whether a gain that a test measured is still there after the roll-out."""

from dataclasses import replace
from typing import Literal

import numpy as np

from liftline.studies.stats.counterfactual import Counterfactual, counterfactual
from liftline.studies.stats.effect import Effect
from liftline.studies.stats.regressors import Series
from liftline.studies.stats.verdict import judge_series

Fate = Literal["held", "shrank", "lost", "harms", "open", "unforecastable"]

_USUAL_DAILY_MOVE = 0.01


def forecast_rate(series: Series) -> Counterfactual | None:
    """For a daily mean per user, whose true level seldom moves by much over 1% a day.

    A few weeks of noisy days cannot show that by themselves, and would leave every gain in doubt.
    """
    if not series.known_before:
        return None
    level = abs(float(np.nanmean(series.outcome[: series.start])))
    step = _USUAL_DAILY_MOVE * level or np.inf
    return counterfactual(replace(series, usual_step=step, may_multiply=False))


def fate_of(tested: Effect, fit: Counterfactual, sign: int = 1) -> Fate:
    """`sign` makes a gain in the series positive, as `tested` is."""
    if judge_series(fit).call == "unreliable":
        return "unforecastable"
    gain = fit.average.scaled(sign)
    if gain.less(tested).sign < 0:
        return "shrank" if gain.sign > 0 else "lost"
    if gain.sign < 0:
        return "harms"
    return "held" if gain.sign > 0 else "open"
