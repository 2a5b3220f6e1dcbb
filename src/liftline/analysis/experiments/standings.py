"""Turns a panel's readouts into what the decision rule asks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from liftline.analysis.experiments.columns import challengers
from liftline.analysis.experiments.evidence import Evidence
from liftline.analysis.experiments.readout import Readout
from liftline.analysis.experiments.rule import Standing
from liftline.settings.experiments import MAX_VARIANTS
from liftline.stats.arrays import Bools
from liftline.stats.intervals import Interval


class Veto(NamedTuple):
    """Days × arms: what one guardrail, or profit, has to say."""

    metric: str
    safe: Bools
    harmful: Bools


def standings(evidence: Evidence, readouts: Sequence[Readout]) -> tuple[Standing, list[Veto]]:
    """Days × arms."""
    primary, rule = readouts[0], evidence.experiment.decision
    panel, gain = primary.panel, primary.metric.sign * primary.comparison.diff
    days, ended = panel.days[:, None], primary.ended
    enough = np.minimum(panel.users, panel.users[:, :1]) >= rule.min_users
    old_enough = ended | (days - evidence.first_enrolment_day + 1 >= rule.min_days)
    measurable = primary.valuation.known[:, None] & panel.users.any(axis=1, keepdims=True)
    vetoes = [_veto(evidence, r) for r in readouts[1:] if _may_veto(evidence, r)]
    safe, harmful = np.full(gain.shape, True), np.full(gain.shape, False)
    for veto in vetoes:
        safe, harmful = safe & veto.safe, harmful | veto.harmful
    low, high = _gain_interval(primary)
    worthwhile = rule.min_lift * np.abs(primary.measured.control.estimate.mean)
    if evidence.experiment.arm_count > MAX_VARIANTS:
        worthwhile[:] = -np.inf  # Patterns that are not reported may yet win.
    standing = Standing(
        in_play=challengers(primary) & ((panel.users > 0) | _awaits_traffic(evidence, primary)),
        ready=challengers(primary) & primary.is_firm & enough & old_enough,
        gain=gain,
        low=low,
        high=high,
        worthwhile=worthwhile,
        safe=safe,
        harmful=harmful,
        ended=np.broadcast_to(ended & measurable, gain.shape),
    )
    return standing, vetoes


def _awaits_traffic(evidence: Evidence, primary: Readout) -> Bools:
    """Variants that the settings give traffic at some time."""
    experiment = evidence.experiment
    planned = {name for name, variant in experiment.variants.items() if variant.weight}
    planned.update(name for split in experiment.splits.values() for name in split if split[name])
    return np.array([name in planned for name in primary.panel.variants])


def _gain_interval(readout: Readout) -> Interval:
    low, high = readout.decisive
    return Interval(low, high) if readout.metric.sign > 0 else Interval(-high, -low)


def _may_veto(evidence: Evidence, readout: Readout) -> bool:
    is_profit = readout.metric.name == "profit" and evidence.experiment.has_costs
    return is_profit or readout.metric.role == "guardrail"


def _veto(evidence: Evidence, readout: Readout) -> Veto:
    name, (low, high) = readout.metric.name, _gain_interval(readout)
    if readout.metric.role != "guardrail":
        return Veto(name, np.full(low.shape, True), readout.is_firm & (high < 0))
    control, variant = readout.measured.control.estimate, readout.measured.variant.estimate
    margin = evidence.experiment.guardrails[name].margin * np.abs(control.mean)
    # An unwanted event that nobody has had gives no interval, and no cause for worry.
    unheard_of = (control.mean == 0) & (variant.mean == 0) & (readout.metric.sign < 0)
    return Veto(name, (low > -margin) | unheard_of, readout.is_firm & (high < -margin))
