"""Turns a group's results into what the decision rule asks."""

from collections.abc import Sequence

import numpy as np

from liftline.experiments.columns import challengers
from liftline.experiments.decision.rule import Scorecard
from liftline.experiments.decision.timing import Timing
from liftline.experiments.decision.vetoes import Veto, find_vetoes
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.power import PATIENT_DAYS, Pace
from liftline.experiments.settings import MAX_VARIANTS
from liftline.stats.arrays import Bools, Floats, divide

_SURE = 100
"""Log odds past this would only overflow."""
_FINDABLE = 3.3
"""Standard errors at which daily looks find a lift more often than not."""
ODDS_TO_CLOSE = 1 / 30
"""So a test with a lift worth finding is closed at most this often, ever."""


def score(
    data: ExperimentData, results: Sequence[MetricResult], timing: Timing
) -> tuple[Scorecard, list[Veto]]:
    """Days × arms."""
    primary, rule = results[0], data.experiment.decision
    group, gain = primary.group, primary.metric.sign * primary.comparison.diff
    days, ended = group.days[:, None], timing.ended
    enough = np.minimum(group.users, group.users[:, :1]) >= rule.min_users
    enough &= ~(primary.estimates.fewest_units < rule.min_units)
    old_enough = ended | (days - data.first_enrolment_day + 1 >= rule.min_days)
    measurable = primary.profile.known[:, None] & group.users.any(axis=1, keepdims=True)
    vetoes = find_vetoes(data, results, timing)
    safe, harmful = np.full(gain.shape, True), np.full(gain.shape, False)
    for veto in vetoes:
        safe, harmful = safe & veto.safe, harmful | veto.harmful
    low, high = primary.gain_interval
    worthwhile = rule.min_lift * np.abs(primary.estimates.control.estimate.mean)
    futile = (high < worthwhile) | (odds_of_gain(data, primary) < ODDS_TO_CLOSE)
    is_known = primary.is_firm | timing.is_early | harmful
    scorecard = Scorecard(
        in_play=challengers(primary) & ((group.users > 0) | _awaits_traffic(data, primary)),
        ready=challengers(primary) & is_known & enough & old_enough,
        gain=gain,
        low=low,
        high=high,
        # Patterns that are not reported may yet win.
        futile=futile & (data.experiment.arm_count <= MAX_VARIANTS),
        contradicted=primary.lasting.is_lost | timing.is_undone,
        safe=safe,
        harmful=harmful,
        ended=np.broadcast_to(ended & measurable, gain.shape),
    )
    return scorecard, vetoes


def _awaits_traffic(data: ExperimentData, primary: MetricResult) -> Bools:
    """Variants that the settings give traffic at some time."""
    experiment = data.experiment
    planned = {name for name, variant in experiment.variants.items() if variant.weight}
    planned.update(name for split in experiment.splits.values() for name in split if split[name])
    return np.array([name in planned for name in primary.group.variants])


def _lasting_gain(primary: MetricResult) -> tuple[Floats, Floats]:
    """With its standard error: among the later users if the lift has faded, or else among all."""
    lift, faded, overall = primary.lasting.lift, primary.lasting.faded, primary.cautious
    diff = np.where(faded, lift.diff(lift.value), overall.centre)
    se = np.where(faded, lift.base * lift.se, overall.se * primary.estimates.allowance)
    return primary.metric.sign * diff, se


def odds_of_gain(data: ExperimentData, primary: MetricResult) -> Floats:
    """How much better a gain worth waiting for explains the data than none; NaN with an `end`.

    That is the least that this traffic could find in a patient wait, so a busy site holds out for
    smaller lifts. A quiet one still waits for half of its target.
    """
    gain, se = _lasting_gain(primary)
    if primary.has_end:
        return np.full(gain.shape, np.nan)
    rule, base = data.experiment.decision, np.abs(primary.estimates.control.estimate.mean)
    findable = _FINDABLE * Pace.of(data, primary).se(PATIENT_DAYS)
    sought = np.maximum(np.minimum(findable, rule.target_lift / 2 * base), rule.min_lift * base)
    odds: Floats = np.exp(divide(sought * (gain - sought / 2), se**2).clip(max=_SURE))
    return odds
