"""Each variant's value and its comparison with the control, frequentist and Bayesian."""

from dataclasses import replace

import numpy as np

from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments import tables
from liftline.experiments.columns import (
    add_adjusted_p,
    challengers,
    difference_columns,
    firmness,
    level_columns,
)
from liftline.experiments.experiment_data import EXPERIMENT_DATA, ExperimentData, experiment_data
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.power import power_rows
from liftline.experiments.segments import segment_tables
from liftline.experiments.settings import Experiment
from liftline.experiments.splits import split_files
from liftline.experiments.timeline import Block, Columns, block
from liftline.stats.arrays import Floats, pick
from liftline.stats.bayes import Posterior, contest, posterior, predicted_successes, prob_best

_NO_RANGE = "The control's value may yet be zero, so the lift has no range under daily looks."


def estimate(experiment: Experiment, inputs: Inputs) -> Results:
    data = experiment_data(experiment, inputs)
    results = [result for metrics in data.results for result in metrics]
    comparisons = [_comparison_rows(data, result) for result in results]
    add_adjusted_p(comparisons)
    table = data.timeline.table
    return {
        tables.VARIANT_ESTIMATES: table([_variant_rows(data, r) for r in results]),
        tables.COMPARISONS: table(comparisons),
        tables.POWER: table([power_rows(data, primary) for primary, *_ in data.results]),
        **segment_tables(data),
    }


def _variant_rows(data: ExperimentData, result: MetricResult) -> Block:
    group, own, cap = result.group, result.estimates.own, result.profile.cap[:, None]
    belief = posterior(own.estimate, result.metric.prior)
    low, high = belief.interval(result.alpha)
    levels = level_columns(result)
    has_interval = ~np.isnan(levels["ci_low"]) & (own.estimate.variance > 0)
    usual_variance = own.estimate.variance * own.estimate.textbook
    columns = {
        **levels,
        "role": result.metric.role,
        "measured_in": result.metric.definition.measured_in,
        "window_days": result.metric.window,
        "metric_number": [metric.name for metric in data.metrics].index(result.metric.name) + 1,
        "is_control": group.is_control,
        "matured_users": group.matured,
        "se": np.sqrt(np.where(has_interval, usual_variance, np.nan)),
        "posterior_mean": belief.mean,
        "posterior_sd": belief.sd,
        "posterior_median": belief.quantile(0.5),
        "posterior_low": low,
        "posterior_high": high,
        "posterior_alpha": belief.alpha,
        "posterior_beta": belief.beta,
        "prob_best": _prob_best(result),
        **_rate_forecasts(data.experiment, result, belief),
        "cap": np.where(cap > 0, cap, np.nan),
        **firmness(data, result, own.first_day + group.sample.window),
    }
    return block(group.days, data.shown(group), columns)


def _prob_best(result: MetricResult) -> Floats:
    """Each arm is placed by its difference from the control, so that drift favours none."""
    estimates = result.estimates
    belief = posterior(estimates.variant.estimate, result.metric.prior)
    base = estimates.control.estimate.mean
    belief = replace(belief, shift=belief.shift + (base[:, :1] - base).round(12))
    return prob_best(belief if result.metric.sign > 0 else belief.mirrored())


def _rate_forecasts(experiment: Experiment, result: MetricResult, belief: Posterior) -> Columns:
    """Of the primary metric if that is a rate, and of `conversion`."""
    metric = result.metric
    low = high = above = np.full(belief.shift.shape, np.nan)
    if metric.is_rate and (metric.role == "primary" or metric.name == "conversion"):
        low, high = predicted_successes(belief, experiment.next_users, result.alpha)
        if experiment.benchmark_rate:
            above = 1 - belief.cdf(experiment.benchmark_rate)
    return {"prob_above_benchmark": above, "next_buyers_low": low, "next_buyers_high": high}


def _comparison_rows(data: ExperimentData, result: MetricResult) -> Block:
    control, variant = result.estimates.control.estimate, result.estimates.variant.estimate
    sides = [pick(posterior(arm, result.metric.prior), np.s_[:, 1:]) for arm in (control, variant)]
    better, loss = np.full((2, *control.mean.shape), np.nan)
    if result.metric.sign < 0:
        sides.reverse()
    better[:, 1:], loss[:, 1:] = contest(*sides)
    columns = {
        **difference_columns(data, result, (np.isnan(result.sequential_lift.low), _NO_RANGE)),
        "role": result.metric.role,
        "control_estimate": control.mean,
        "seq_lift_low": result.sequential_lift.low,
        "seq_lift_high": result.sequential_lift.high,
        "decision_low": result.decisive.low,
        "decision_high": result.decisive.high,
        "decision_lift_low": result.decisive_lift.low,
        "decision_lift_high": result.decisive_lift.high,
        "prob_better": better,
        "expected_loss": loss,
    }
    group = result.group
    return block(group.days, data.shown(group) & challengers(result), columns)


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
    reads=EXPERIMENT_DATA,
    every_day=True,
    files=split_files,
    plot="""
        select as_of, concat_ws(' ', 'lift', experiment, variant), lift from {comparisons}
        where metric = 'conversion' and lift is not null
        qualify row_number() over (partition by as_of order by experiment, variant) <= 10
    """,
)
