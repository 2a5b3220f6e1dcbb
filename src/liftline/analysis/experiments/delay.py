"""The lag weights and delay curves, published for inspection."""

import numpy as np

from liftline.analysis.contract import Analysis, Inputs, Results
from liftline.analysis.experiments import tables
from liftline.analysis.experiments.evidence import Evidence, gather
from liftline.analysis.experiments.panel import Panel
from liftline.analysis.experiments.readout import Readout
from liftline.analysis.experiments.timeline import Block, block
from liftline.analysis.splits import split_files
from liftline.settings.experiments import Experiment
from liftline.stats.arrays import divide
from liftline.stats.lag_weights import day_weights


def weigh_lags(experiment: Experiment, inputs: Inputs) -> Results:
    evidence = gather(experiment, inputs)
    curves = [
        _curve_rows(readout)
        for metrics in evidence.readouts
        for readout in metrics
        if readout.metric.adds_up and readout.metric.name != "profit"
    ]
    daily = [_daily_rows(evidence, panel) for panel in evidence.panels]
    return {
        tables.LAG_WEIGHTS: evidence.timeline.table(curves, fill=False),
        tables.DAILY_USERS: evidence.timeline.table(daily, fill=False),
    }


def _curve_rows(readout: Readout) -> Block:
    curves, panel = readout.curves, readout.panel
    _, arms, lags = curves.users.shape
    cumulative = curves.means.cumsum(axis=2)
    columns = {
        "metric": readout.metric.name,
        "variant": panel.variants[:arms, None],
        "lag": np.arange(lags),
        "users": curves.users,
        "weight": divide(curves.users[..., :1], curves.users),
        "total": curves.totals,
        "cumulative": cumulative,
        "cumulative_share": divide(cumulative, cumulative[..., -1:]),
        "chain_ladder": curves.chain_ladder[..., None],
    }
    return block(panel.days, (curves.users > 0) & readout.valuation.known[:, None, None], columns)


def _daily_rows(evidence: Evidence, panel: Panel) -> Block:
    users = panel.users - panel.enrolled_by(panel.days - 1)
    weights = day_weights(users[:, :1], users)
    weights[:, 0] = weights[:, 1:].sum(axis=1)
    stratified = panel.days[:, None] >= evidence.stratified_from
    columns = {
        "variant": panel.variants,
        "users": users,
        "day_weight": np.where(stratified, weights, np.nan),
    }
    return block(panel.days, users > 0, columns)


LAG_WEIGHTS: Analysis[Experiment] = Analysis(
    name="lag_weights",
    description="Importance weights that stand in for conversions still to come.",
    folder="experiments",
    tables=(tables.LAG_WEIGHTS, tables.DAILY_USERS),
    run=weigh_lags,
    every_day=True,
    files=split_files,
)
