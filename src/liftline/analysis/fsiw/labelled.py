"""Labels the clicks in SQL, and hands them to Python as cells."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from liftline.analysis.contract import Inputs
from liftline.errors import InputError
from liftline.layout import SETTINGS_FILE
from liftline.models.templates import analysis_template, render
from liftline.settings.base import nearest
from liftline.settings.fsiw import MOST_ATTRIBUTES, Fsiw
from liftline.sql import identifier
from liftline.stats.additive_logit import Feature
from liftline.stats.fsiw import UNCONVERTED, Cells, Profiles

HOUR = "hour_of_day"
OTHER = "(other)"

_ALWAYS_MODELLED = ("experiment", "variant")
_NOT_ATTRIBUTES = ("timestamp", "day", "user_id", "click_id", *_ALWAYS_MODELLED)
_LEAST_COVERAGE = 0.25
"""Of clicks, by an attribute's commonest recurring values. Ids and dates fall short of it."""

Levels = dict[str, list[str]]


@dataclass(frozen=True)
class Labelled:
    cells: Cells
    keys: pd.DataFrame
    """For each cell, the columns that find its clicks in the table `fsiw_clicks`."""
    levels: list[tuple[str, list[str]]]
    """Each feature's name, and its levels' names by number."""


def statement(name: str, /, **values: object) -> str:
    """The SQL of a template whose rows are too many to bring into Python."""
    return render(analysis_template(name), ref=identifier, **values)


def label_clicks(settings: Fsiw, inputs: Inputs) -> Labelled | None:
    """Fills the temporary table `fsiw_clicks`. None if the training span has no clicks."""
    run_day = inputs.days[-1]
    backtested = settings.backtest_days and settings.longest_window + settings.backtest_days
    first_day = run_day - timedelta(days=settings.span + backtested - 1)
    count = "select count(*) filter ($1 - day < $2), count(*) from clicks where day >= $3"
    [(in_span, clicks)] = inputs.db.execute(count, [run_day, settings.span, first_day]).fetchall()
    if not in_span:
        return None
    common = inputs.query(
        "fsiw_levels",
        attributes=_attributes(settings, inputs),
        first_day=first_day,
        max_levels=settings.max_levels,
    )
    levels = _chosen_levels(settings, common, clicks)
    labelling = statement(
        "fsiw_clicks",
        features=levels,
        first_day=first_day,
        run_day=run_day,
        window_days=settings.window_days,
        windows=settings.windows,
        event=settings.event,
        timezone=inputs.project.settings.timezone,
        unconverted=UNCONVERTED,
    )
    inputs.db.execute(f"create or replace temp table fsiw_clicks as {labelling}")
    _merge_rare_levels(inputs, levels, settings.max_profiles)
    return _as_cells(inputs.query("fsiw_cells"), levels)


def _attributes(settings: Fsiw, inputs: Inputs) -> list[str]:
    columns = inputs.db.sql("from clicks").columns
    known = [name for name in columns if name not in _NOT_ATTRIBUTES and name[0] != "_"]
    if settings.features is None:
        return known
    wanted = {name.lower() for name in settings.features} - {*_ALWAYS_MODELLED}
    for name in sorted(wanted - {*known}):
        hint = f"the nearest is '{nearest(name, known)}'" if known else "they have none"
        raise InputError(
            f"{SETTINGS_FILE}: fsiw.features: the clicks have no attribute '{name}'; {hint}"
        )
    return sorted(wanted)


def _chosen_levels(settings: Fsiw, common: pd.DataFrame, clicks: int) -> Levels:
    """The commonest values of each feature that varies."""
    levels: Levels = {}
    coverage = {}
    for name, rows in common.groupby("feature"):
        if len(rows) > 1 or rows["clicks"].sum() < clicks:
            levels[name] = rows["level"].tolist()
            coverage[name] = rows["clicks"][rows["recurs"]].sum() / clicks
    attributes = [name for name in levels if name not in _ALWAYS_MODELLED]
    if settings.features is None:
        telling = [name for name in attributes if coverage[name] >= _LEAST_COVERAGE]
        attributes = sorted(telling, key=lambda name: -coverage[name])[:MOST_ATTRIBUTES]
    return {name: levels[name] for name in (*_ALWAYS_MODELLED, *attributes) if name in levels}


def _merge_rare_levels(inputs: Inputs, levels: Levels, limit: int) -> None:
    """Halves the feature with the most levels until few enough profiles are left."""
    profiles = "select count(*) from (select distinct columns('^code_') from fsiw_clicks)"
    while inputs.db.execute(profiles).fetchall()[0][0] > limit:
        index, names = max(enumerate(levels.values()), key=lambda item: (len(item[1]), item[0]))
        del names[len(names) // 2 :]
        code = f"code_{index}"
        inputs.db.execute(f"update fsiw_clicks set {code} = 0 where {code} > {len(names)}")


def _as_cells(frame: pd.DataFrame, levels: Levels) -> Labelled:
    named = [(name, [OTHER, *values]) for name, values in levels.items()]
    features = [*(Feature(len(values)) for _, values in named), Feature(24, cyclic=True)]
    distinct = frame.drop_duplicates("profile")
    codes = np.ascontiguousarray(distinct.filter(regex="^code_").to_numpy(np.int64).T)
    cells = Cells(
        Profiles(features, codes, distinct["window_days"].to_numpy(np.int64)),
        profile=frame["profile"].to_numpy(np.int64),
        age=frame["age"].to_numpy(),
        lag=frame["lag"].to_numpy(),
        clicks=frame["clicks"].to_numpy(np.float64),
    )
    hours = (HOUR, [f"{hour:02}" for hour in range(24)])
    return Labelled(cells, frame.drop(columns=["profile", "clicks"]), [*named, hours])
