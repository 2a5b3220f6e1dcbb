"""What a pooled test holds out: the gain from shipping a pattern, or nothing worth waiting for."""

from functools import cached_property

import numpy as np

from liftline.experiments.decision.money import MEASURED, expectations
from liftline.experiments.decision.scorecard import ODDS_TO_CLOSE, odds_of_gain
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.stats.lift_prior import DEFAULT_PRIOR
from liftline.multivariate.stats.verdict import PatternVerdict
from liftline.multivariate.timing import PatternTiming
from liftline.stats.arrays import Bools, divide


def expected_lift(verdict: PatternVerdict, control: float, sign: int) -> float:
    """The model shrinks the pattern, but leaves the control its own luck."""
    rate = control + verdict.diff
    if min(control, rate) <= 0:
        return np.nan
    lift, se = sign * np.log(rate / control), verdict.error / np.sqrt(control * rate)
    return float(np.expm1(sign * DEFAULT_PRIOR.expected(lift, se, sign)))


class Prospects:
    def __init__(self, data: ExperimentData, timing: PatternTiming) -> None:
        self._data, self._timing = data, timing

    def gain(self, verdict: PatternVerdict, diff: float, day: int) -> dict[str, float]:
        """Columns of `decisions`, if the pattern adds `diff` to the primary metric.

        Its creatives' own gains are summed. Where money follows the primary metric, the sum is
        corrected for the rest of `diff`: interactions, and the control's own term.
        """
        gain, worth, measured = 0.0, [], []
        for factor in np.flatnonzero(verdict.pattern).tolist():
            timing = self._timing.of_factor(factor)
            at = (self._timing.place(day), int(verdict.pattern[factor]))
            expected = expectations(timing, at, DEFAULT_PRIOR)
            primary, money = timing.results
            base, revenue = (each.estimates.control.estimate.mean[at] for each in timing.results)
            follows = money is primary or primary.metric.name == "conversion"
            worth.append(divide(revenue * timing.bound_of(money).growth[at], base) * follows)
            gain += expected.get("gain_per_user", np.nan)
            measured.append([expected.get(name, np.nan) for name in MEASURED])
            diff -= expected["expected_lift"] * abs(base)
        gain += diff * float(np.mean(worth))
        if np.isnan(gain):
            return {}
        [users] = self._data.daily_users(np.array([day]))
        gains, errors = np.transpose(measured)
        return {
            "gain_per_user": gain,
            "gain_per_30_days": gain * users * 30,
            "measured_gain": gains.sum(),
            "measured_gain_se": float(np.linalg.norm(errors)),
        }

    def is_fruitless(self, day: int) -> bool:
        """No gain explains the data far better than a gain from any one of the creatives."""
        experiment = self._data.experiment
        age = day - self._data.first_enrolment_day
        if experiment.end or age < max(
            self._data.metrics[0].window, experiment.decision.min_days - 1
        ):
            return False
        return bool(self._fruitless[self._timing.place(day)])

    @cached_property
    def _fruitless(self) -> Bools:
        odds = []
        for factor in range(len(self._data.experiment.factors)):
            primary = self._timing.of_factor(factor).results[0]
            users = primary.group.users
            enough = np.minimum(users, users[:, :1]) >= self._data.experiment.decision.min_users
            known = np.where(primary.is_firm & enough, odds_of_gain(self._data, primary), np.nan)
            odds.append(known[:, 1:])
        fruitless: Bools = np.hstack(odds).mean(axis=1) < ODDS_TO_CLOSE
        return fruitless
