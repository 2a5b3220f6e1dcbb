"""Each variant's value and its comparison with the control, frequentist and Bayesian."""

from dataclasses import replace

import numpy as np

from liftline.analysis.contract import Analysis, Inputs, Results
from liftline.analysis.experiments import tables
from liftline.analysis.experiments.columns import (
    add_adjusted_p,
    challengers,
    difference_columns,
    firmness,
    level_columns,
)
from liftline.analysis.experiments.evidence import Evidence, gather
from liftline.analysis.experiments.outlook import power_rows
from liftline.analysis.experiments.readout import Readout
from liftline.analysis.experiments.segments import segment_tables
from liftline.analysis.experiments.timeline import Block, Columns, block
from liftline.analysis.splits import split_files
from liftline.settings.experiments import Experiment
from liftline.stats.arrays import Floats, pick
from liftline.stats.bayes import Posterior, contest, posterior, predicted_successes, prob_best

_NO_RANGE = "The control's value may yet be zero, so the lift has no range under daily looks."


def estimate(experiment: Experiment, inputs: Inputs) -> Results:
    evidence = gather(experiment, inputs)
    readouts = [readout for metrics in evidence.readouts for readout in metrics]
    comparisons = [_comparison_rows(evidence, readout) for readout in readouts]
    add_adjusted_p(comparisons)
    table = evidence.timeline.table
    return {
        tables.VARIANT_ESTIMATES: table([_variant_rows(evidence, r) for r in readouts]),
        tables.COMPARISONS: table(comparisons),
        tables.POWER: table([power_rows(evidence, primary) for primary, *_ in evidence.readouts]),
        **segment_tables(evidence),
    }


def _variant_rows(evidence: Evidence, readout: Readout) -> Block:
    panel, own, cap = readout.panel, readout.measured.own, readout.valuation.cap[:, None]
    belief = posterior(own.estimate, readout.metric.prior)
    low, high = belief.interval(readout.alpha)
    levels = level_columns(evidence, readout)
    has_interval = ~np.isnan(levels["ci_low"]) & (own.estimate.variance > 0)
    columns = {
        **levels,
        "role": readout.metric.role,
        "is_control": ~challengers(readout),
        "matured_users": panel.matured,
        "se": np.sqrt(np.where(has_interval, own.estimate.variance, np.nan)),
        "posterior_mean": belief.mean,
        "posterior_sd": belief.sd,
        "posterior_median": belief.quantile(0.5),
        "posterior_low": low,
        "posterior_high": high,
        "posterior_alpha": belief.alpha,
        "posterior_beta": belief.beta,
        "prob_best": _prob_best(readout),
        **_rate_forecasts(evidence.experiment, readout, belief),
        "cap": np.where(cap > 0, cap, np.nan),
        **firmness(evidence, readout, own.first_day + panel.sample.window),
    }
    return block(panel.days, evidence.shown(panel), columns)


def _prob_best(readout: Readout) -> Floats:
    """Each arm is placed by its difference from the control, so that drift favours none."""
    measured = readout.measured
    belief = posterior(measured.variant.estimate, readout.metric.prior)
    base = measured.control.estimate.mean
    belief = replace(belief, shift=belief.shift + (base[:, :1] - base).round(12))
    return prob_best(belief if readout.metric.sign > 0 else belief.mirrored())


def _rate_forecasts(experiment: Experiment, readout: Readout, belief: Posterior) -> Columns:
    """Of the primary metric if that is a rate, and of `conversion`."""
    metric = readout.metric
    low = high = above = np.full(belief.shift.shape, np.nan)
    if metric.is_rate and (metric.role == "primary" or metric.name == "conversion"):
        low, high = predicted_successes(belief, experiment.next_users, readout.alpha)
        if experiment.benchmark_rate:
            above = 1 - belief.cdf(experiment.benchmark_rate)
    return {"prob_above_benchmark": above, "next_buyers_low": low, "next_buyers_high": high}


def _comparison_rows(evidence: Evidence, readout: Readout) -> Block:
    control, variant = readout.measured.control.estimate, readout.measured.variant.estimate
    sides = [pick(posterior(arm, readout.metric.prior), np.s_[:, 1:]) for arm in (control, variant)]
    better, loss = np.full((2, *control.mean.shape), np.nan)
    better[:, 1:], loss[:, 1:] = contest(*sides[:: readout.metric.sign])
    columns = {
        **difference_columns(evidence, readout, (np.isnan(readout.sequential_lift.low), _NO_RANGE)),
        "role": readout.metric.role,
        "control_estimate": control.mean,
        "seq_lift_low": readout.sequential_lift.low,
        "seq_lift_high": readout.sequential_lift.high,
        "decision_low": readout.decisive.low,
        "decision_high": readout.decisive.high,
        "decision_lift_low": readout.decisive_lift.low,
        "decision_lift_high": readout.decisive_lift.high,
        "prob_better": better,
        "expected_loss": loss,
    }
    panel = readout.panel
    return block(panel.days, evidence.shown(panel) & challengers(readout), columns)


ESTIMATES: Analysis[Experiment] = Analysis(
    name="estimates",
    description="Each variant's metrics, corrected for delay and compared with the control.",
    folder="experiments",
    tables=(
        tables.VARIANT_ESTIMATES,
        tables.COMPARISONS,
        tables.SEGMENT_ESTIMATES,
        tables.SEGMENT_COMPARISONS,
        tables.POWER,
    ),
    run=estimate,
    after=("lag_weights",),
    every_day=True,
    files=split_files,
)
