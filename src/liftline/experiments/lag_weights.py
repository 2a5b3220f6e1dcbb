"""The lag weights and delay curves, published for inspection."""

import numpy as np

from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments import tables
from liftline.experiments.experiment_data import EXPERIMENT_DATA, ExperimentData, experiment_data
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.settings import Experiment
from liftline.experiments.splits import split_files
from liftline.experiments.timeline import Block, block
from liftline.metrics.arm_group import ArmGroup
from liftline.stats.arrays import divide
from liftline.stats.lag_weights import day_weights_by_arm


def weigh_lags(experiment: Experiment, inputs: Inputs) -> Results:
    data = experiment_data(experiment, inputs)
    curves = [
        _curve_rows(result)
        for metrics in data.results
        for result in metrics
        if result.metric.adds_up and result.metric.name != "profit"
    ]
    daily = [_daily_rows(data, group) for group in data.groups]
    return {
        tables.LAG_WEIGHTS: data.timeline.table(curves, fill=False),
        tables.DAILY_USERS: data.timeline.table(daily, fill=False),
    }


def _curve_rows(result: MetricResult) -> Block:
    curves, group = result.curves, result.group
    _, arms, lags = curves.users.shape
    cumulative = curves.means.cumsum(axis=2)
    columns = {
        "metric": result.metric.name,
        "variant": group.variants[:arms, None],
        "lag": np.arange(lags),
        "users": curves.users,
        "weight": divide(curves.users[..., :1], curves.users),
        "total": curves.totals,
        "cumulative": cumulative,
        "cumulative_share": divide(cumulative, cumulative[..., -1:]),
        "chain_ladder": curves.chain_ladder[..., None],
    }
    return block(group.days, (curves.users > 0) & result.profile.known[:, None, None], columns)


def _daily_rows(data: ExperimentData, group: ArmGroup) -> Block:
    users = group.users - group.enrolled_by(group.days - 1)
    stratified = group.days[:, None] >= data.stratified_from
    columns = {
        "variant": group.variants,
        "users": users,
        "day_weight": np.where(stratified, day_weights_by_arm(users), np.nan),
    }
    return block(group.days, users > 0, columns)


LAG_WEIGHTS: Analysis[Experiment] = Analysis(
    name="lag_weights",
    description="Importance weights that stand in for conversions still to come.",
    folder="experiments",
    tables=(tables.LAG_WEIGHTS, tables.DAILY_USERS),
    run=weigh_lags,
    reads=EXPERIMENT_DATA,
    every_day=True,
    files=split_files,
)
