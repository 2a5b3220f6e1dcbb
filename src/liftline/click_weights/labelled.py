"""Labels the clicks in SQL, and hands them to Python as cells."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from liftline.click_weights.levels import (
    Levels,
    choose_levels,
    label_columns,
    merge_levels,
    show_levels,
)
from liftline.click_weights.settings import Fsiw
from liftline.click_weights.stats.additive_logit import Feature
from liftline.click_weights.stats.fsiw import UNCONVERTED, ClickCells, Profiles
from liftline.common.sql_templates import analysis_sql
from liftline.engine.analysis import Inputs
from liftline.engine.sales import Sales
from liftline.engine.screened_clicks import kept_clicks
from liftline.stats.arrays import Ints

HOUR = "hour_of_day"
OTHER = "(other)"


@dataclass(frozen=True)
class Labelled:
    cells: ClickCells
    keys: pd.DataFrame
    """For each cell, the columns that find its clicks in `fsiw_clicks`."""
    levels: list[tuple[str, list[str]]]
    """Each feature's name, and its levels' names by number."""
    left_out: list[str]
    """The attributes that give the label away."""

    @property
    def campaigns(self) -> Ints:
        """Each profile's campaign, by number. Campaign is a feature only where it varies."""
        codes: dict[str, Ints] = dict(
            zip(dict(self.levels), self.cells.profiles.codes, strict=True)
        )
        return codes.get("experiment", np.zeros_like(self.cells.profiles.window))


def label_clicks(settings: Fsiw, inputs: Inputs) -> Labelled | None:
    """Makes the temporary view `fsiw_clicks`. None if the training span has no clicks."""
    run_day = inputs.days[-1]
    backtested = settings.backtest_days and settings.longest_window + settings.backtest_days
    first_day = run_day - timedelta(days=settings.span + backtested - 1)
    kept = kept_clicks(inputs)
    count = f"select count(*) filter ($1 - day < $2), count(*) from ({kept}) where day >= $3"
    [(in_span, clicks)] = inputs.db.execute(count, [run_day, settings.span, first_day]).fetchall()
    if not in_span:
        return None
    left_out: list[str] = []
    while True:
        levels = choose_levels(settings, inputs, first_day, clicks, left_out)
        _store_clicks(settings, inputs, first_day, levels)
        if not (telling := label_columns(inputs, levels)):
            break
        left_out += telling
    merge_levels(inputs, levels, settings.max_profiles)
    return _as_cells(inputs.query("fsiw_cells"), levels, sorted(left_out))


def labels(settings: Fsiw, inputs: Inputs) -> Sales:
    """The conversions that label a click, over the training span."""
    run_day, named = inputs.days[-1], [settings.event] if settings.event else []
    return Sales(inputs, named, run_day - timedelta(settings.span - 1), run_day)


def _store_clicks(settings: Fsiw, inputs: Inputs, first_day: date, levels: Levels) -> None:
    run_day, timezone = inputs.days[-1], inputs.project.settings.timezone
    clicks = analysis_sql(
        "fsiw_clicks",
        clicks=kept_clicks(inputs),
        features=levels,
        first_day=first_day,
        run_day=run_day,
        window_days=settings.window_days,
        windows=settings.windows,
        timezone=timezone,
        unconverted=UNCONVERTED,
    )
    lags = analysis_sql(
        "fsiw_labels",
        sales=labels(settings, inputs).sql(),
        first_day=first_day,
        run_day=run_day,
        timezone=timezone,
    )
    # Few clicks convert, so they are labelled in place, and the rest are held only once.
    inputs.db.execute(f"create or replace temp table fsiw_stored as {clicks}")
    inputs.db.execute(
        f"update fsiw_stored set lag = labels.lag from ({lags}) as labels "
        "where fsiw_stored.rowid = labels.click_number"
    )
    show_levels(inputs, levels)


def _as_cells(frame: pd.DataFrame, levels: Levels, left_out: list[str]) -> Labelled:
    named = [(name, [OTHER, *values]) for name, values in levels.items()]
    features = [*(Feature(len(values)) for _, values in named), Feature(24, cyclic=True)]
    distinct = frame.drop_duplicates("profile")
    codes = np.ascontiguousarray(distinct.filter(regex="^code_").to_numpy(np.int64).T)
    cells = ClickCells(
        Profiles(features, codes, distinct["window_days"].to_numpy(np.int64)),
        profile=frame["profile"].to_numpy(np.int64),
        age=frame["age"].to_numpy(),
        lag=frame["lag"].to_numpy(),
        clicks=frame["clicks"].to_numpy(np.float64),
    )
    hours = (HOUR, [f"{hour:02}" for hour in range(24)])
    return Labelled(cells, frame.drop(columns=["profile", "clicks"]), [*named, hours], left_out)
