"""The analysis: weights for the run's day, the model trained with them, and its backtest."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta

import numpy as np
import pandas as pd

from liftline.click_weights.labelled import Labelled, label_clicks
from liftline.click_weights.settings import Fsiw
from liftline.click_weights.stats.additive_logit import AdditiveLogit
from liftline.click_weights.stats.backtest import backtest
from liftline.click_weights.stats.fsiw import ClickCells, fit_fsiw
from liftline.click_weights.status import no_clicks, statuses
from liftline.click_weights.tables import (
    CLICK_WEIGHTS,
    CONVERSION_BACKTEST,
    CONVERSION_RATES,
    FSIW_STATUS,
)
from liftline.common.settings import Subject
from liftline.common.sql_templates import analysis_sql
from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.engine.screened_clicks import SCREENED_CLICKS
from liftline.sources.feeds.findings import SOURCE_DAYS

_RATE_COLUMNS = {"fsiw": "estimate", "unweighted": "unweighted", "matured_only": "matured_only"}


def weigh_clicks(_: Subject, inputs: Inputs) -> Results:
    settings = inputs.project.settings.fsiw or Fsiw()
    labelled = label_clicks(settings, inputs)
    if labelled is None:
        return {FSIW_STATUS: pd.DataFrame([no_clicks(settings)])}
    in_span = labelled.cells.age < settings.span
    cells = labelled.cells.where(in_span)
    fit = fit_fsiw(cells)
    weighed = labelled.keys[in_span].assign(
        converted=cells.converted,
        weight=fit.weights,
        prob_arrived=fit.arrived,
        prob_never=fit.stays_unconverted,
        predicted_rate=np.nan,
    )
    # Without a conversion the models would only repeat their prior.
    models = fit.models if cells.converted.any() else {}
    if models:
        weighed["predicted_rate"] = models["fsiw"].predict(cells.profiles.codes)[cells.profile]
    inputs.db.register("fsiw_cells", weighed)
    return {
        CLICK_WEIGHTS: inputs.db.sql(analysis_sql("fsiw_weights")),
        CONVERSION_RATES: pd.concat(_rates(labelled, cells, models), ignore_index=True),
        CONVERSION_BACKTEST: _backtest(labelled, settings, inputs),
        FSIW_STATUS: statuses(settings, inputs, fit.deadlines, labelled.left_out),
    }


def _rates(
    labelled: Labelled, cells: ClickCells, models: dict[str, AdditiveLogit]
) -> Iterator[pd.DataFrame]:
    codes = cells.profiles.codes
    clicks = cells.by_profile(np.ones(len(cells.clicks)))
    totals = {"observed": cells.by_profile(cells.converted)}
    totals |= {_RATE_COLUMNS[name]: model.predict(codes) * clicks for name, model in models.items()}
    features = [("(all)", ["(all)"]), *labelled.levels]
    for index, row in enumerate([np.zeros_like(codes[0]), *codes]):
        feature, levels = features[index]
        rates = pd.DataFrame({"feature": feature, "level": levels})
        rates["clicks"] = np.bincount(row, clicks, len(levels))
        for column, total in totals.items():
            rates[column] = np.bincount(row, total, len(levels)) / rates["clicks"]
        if models:
            rates["log_odds"] = [models["fsiw"].intercept, *models["fsiw"].effects][index]
        yield rates[rates["clicks"] > 0]


def _backtest(labelled: Labelled, settings: Fsiw, inputs: Inputs) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "day": inputs.days[-1] - timedelta(days=fold.age),
            "model": fold.model,
            "unbiased": fold.unbiased,
            **asdict(fold.scores),
        }
        for fold in backtest(
            labelled.cells, settings.span, settings.backtest_days, labelled.campaigns
        )
    )


WEIGH_CLICKS: Analysis[Subject] = Analysis(
    name="click_weights",
    description="Weights that correct clicks' labels for delay, and the model trained with them.",
    folder=None,
    tables=(CLICK_WEIGHTS, CONVERSION_RATES, CONVERSION_BACKTEST, FSIW_STATUS),
    run=weigh_clicks,
    reads=(*SCREENED_CLICKS, "conversions", "identities", SOURCE_DAYS),
    applies=lambda _, project: project.settings.fsiw is not None,
)
