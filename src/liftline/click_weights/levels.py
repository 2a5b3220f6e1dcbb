"""Which features and levels the models get, so that no log can make them large."""

from collections.abc import Collection
from datetime import date

import numpy as np

from liftline.click_weights.settings import MOST_ATTRIBUTES, Fsiw
from liftline.click_weights.stats.fsiw import UNCONVERTED
from liftline.click_weights.stats.leakage import gives_away_the_label
from liftline.common.errors import InputError
from liftline.common.folders import SETTINGS_FILE
from liftline.common.settings import nearest
from liftline.engine.analysis import Inputs
from liftline.engine.screened_clicks import kept_clicks
from liftline.sources.reading.rows import key
from liftline.stats.arrays import Floats, divide
from liftline.stats.rate_history import against_known_rate

_ALWAYS_MODELLED = ("experiment", "variant")
_NOT_ATTRIBUTES = ("timestamp", "day", "user_id", "click_id", *_ALWAYS_MODELLED)
_LEAST_COVERAGE = 0.25
"""Of clicks, by an attribute's commonest recurring values. Ids and dates fall short of it."""

Levels = dict[str, list[str]]
"""By feature, the values numbered 1, 2, 3…, commonest first. All others are number 0."""


def _attributes(settings: Fsiw, inputs: Inputs) -> list[str]:
    columns = inputs.db.sql("from clicks").columns
    known = [name for name in columns if name not in _NOT_ATTRIBUTES and name[0] != "_"]
    if settings.features is None:
        return known
    wanted = {key(name) for name in settings.features} - {*_ALWAYS_MODELLED}
    for name in sorted(wanted - {*known}):
        hint = f"the nearest is '{nearest(name, known)}'" if known else "they have none"
        raise InputError(
            f"{SETTINGS_FILE}: fsiw.features: the clicks have no attribute '{name}'; {hint}"
        )
    return sorted(wanted)


def choose_levels(
    settings: Fsiw, inputs: Inputs, first_day: date, clicks: int, left_out: Collection[str]
) -> Levels:
    """The commonest values of each feature that varies."""
    common = inputs.query(
        "fsiw_levels",
        clicks=kept_clicks(inputs),
        attributes=[name for name in _attributes(settings, inputs) if name not in left_out],
        first_day=first_day,
        max_levels=settings.max_levels,
    )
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


def show_levels(inputs: Inputs, levels: Levels) -> None:
    """Makes `fsiw_clicks` show only these. To update so many rows would not spill to disk."""
    codes = [
        f"if(code_{index} > {len(kept)}, 0, code_{index})::utinyint as code_{index}"
        for index, kept in enumerate(levels.values())
    ]
    merged = f"replace ({', '.join(codes)})" if codes else ""
    inputs.db.execute(
        f"create or replace temp view fsiw_clicks as select * {merged} from fsiw_stored"
    )


def label_columns(inputs: Inputs, levels: Levels) -> list[str]:
    """The attributes in `fsiw_clicks` that say whether the click converted."""
    found = []
    for index, name in enumerate(levels):
        if name not in _ALWAYS_MODELLED:
            counts = inputs.db.execute(
                f"select dense_rank() over (order by experiment) - 1, code_{index}, count(*), "
                f"count_if(lag <> {UNCONVERTED}) from fsiw_clicks group by experiment, code_{index}"
            )
            campaign, code, *columns = np.transpose(counts.fetchall())
            grids = np.zeros((2, campaign.max() + 1, code.max() + 1))
            grids[:, campaign, code] = columns
            if gives_away_the_label(*grids):
                found.append(name)
    return found


def merge_levels(inputs: Inputs, levels: Levels, limit: int) -> None:
    """Merges levels in `levels` and in `fsiw_clicks` until few enough profiles are left.

    Each round gives up the rarer half of one feature's levels: the half that
    stands out least, so that noise goes before signal.
    """
    profiles = "select count(*) from (select distinct columns('^code_') from fsiw_clicks)"
    names = [*levels.values()]
    signal: list[Floats] = []
    while inputs.db.execute(profiles).fetchall()[0][0] > limit:
        signal = signal or [_signal(inputs, index) for index in range(len(names))]
        _, index = min(
            (signal[index][len(kept) // 2 + 1 : len(kept) + 1].sum(), index)
            for index, kept in enumerate(names)
            if kept
        )
        del names[index][len(names[index]) // 2 :]
        show_levels(inputs, levels)


def _signal(inputs: Inputs, feature: int) -> Floats:
    """By level number: how far its rate and its speed differ from the rest, beyond chance."""
    counts = inputs.db.execute(
        f"select code_{feature}, count(*), count_if(lag <> {UNCONVERTED}), count_if(lag = 0) "
        "from fsiw_clicks group by all"
    )
    code, *columns = np.transpose(counts.fetchall())
    clicks, conversions, same_day = (np.bincount(code, column) for column in columns)
    tests = (
        against_known_rate(hits, tries, divide(hits.sum(), tries.sum()))
        for hits, tries in ((conversions, clicks), (same_day, conversions))
    )
    return np.asarray(np.nansum([test.z**2 - 1 for test in tests], axis=0))
