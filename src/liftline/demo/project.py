"""Writes the demo's settings and logs. Every draw is by day number, so any date gives the same."""

import shutil
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd

from liftline.common.errors import UsageError
from liftline.common.folders import ALLOCATIONS_FOLDER, SETTINGS_FILE, STATE_FOLDER, WAREHOUSE_FILE
from liftline.common.sql import connect
from liftline.demo import experiments
from liftline.demo.budget import budget
from liftline.demo.campaign import campaign
from liftline.demo.simulators.campaigns import PERIOD_DAYS, PRE_DAYS
from liftline.demo.story import Story
from liftline.sources.schema import SourceKind
from liftline.store.locks import is_busy

LOG_DAYS = PRE_DAYS + PERIOD_DAYS

_MARK = "# `liftline demo` wrote this project, and starts it afresh while this line is here.\n"
_SETTINGS = """\
start: {start}
currency: USD
sources:
  clicks: {{path: logs/clicks/*.csv}}
  conversions: {{path: logs/conversions/*.csv}}
  spend: {{path: logs/spend/*.csv}}
fsiw:
  window_days: 7
"""
_ATTRIBUTES = {"device": ("phone", "desktop", "tablet"), "source": ("search", "social", "direct")}


def write_demo(root: Path, today: date, seed: int = 0) -> list[Story]:
    """The logs end on the day before `today`."""
    _clear(root)
    makers = (
        experiments.true_winner,
        experiments.only_faster,
        experiments.broken_split,
        experiments.multivariate,
        campaign,
    )
    stories = [make(10 * seed + number, today) for number, make in enumerate(makers)]
    stories.append(budget(10 * seed + len(makers), today, LOG_DAYS))
    _write(root / SETTINGS_FILE, _MARK + _SETTINGS.format(start=today - timedelta(LOG_DAYS)))
    for story in stories:
        _write(root / story.folder / f"{story.name}.yaml", dedent(story.settings).lstrip())
    clicks = _with_attributes(_merged(stories, "clicks"), np.random.default_rng(seed))
    _write_log(root / "logs/clicks", clicks, "timestamp", today)
    _write_log(root / "logs/conversions", _merged(stories, "conversions"), "timestamp", today)
    _write_log(root / "logs/spend", _merged(stories, "spend"), "date", today)
    return stories


def _clear(root: Path) -> None:
    """Removes an earlier demo's logs and results, and leaves what its user added."""
    settings = root / SETTINGS_FILE
    if not root.exists() or (root.is_dir() and not any(root.iterdir())):
        return
    if not (settings.is_file() and settings.read_bytes().startswith(_MARK.strip().encode())):
        raise UsageError(f"{root} is not empty, and is not an earlier demo. Name another folder.")
    if is_busy(root):
        raise UsageError(f"{root}: a run is in progress. Try again when it has finished.")
    for file in [*root.glob("logs/*/demo-*.csv"), root / WAREHOUSE_FILE]:
        file.unlink(missing_ok=True)
    for folder in (STATE_FOLDER, ALLOCATIONS_FOLDER):
        if (root / folder).exists():
            shutil.rmtree(root / folder)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _merged(stories: Sequence[Story], kind: SourceKind) -> pd.DataFrame:
    logs = [story.logs[kind] for story in stories if kind in story.logs]
    return pd.concat(logs, ignore_index=True)


def _with_attributes(clicks: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    for name, levels in _ATTRIBUTES.items():
        drawn = pd.Categorical.from_codes(rng.integers(len(levels), size=len(clicks)), levels)
        clicks[name] = clicks[name].fillna(pd.Series(drawn).astype("str"))
    return clicks


def _write_log(folder: Path, log: pd.DataFrame, moment: str, today: date) -> None:
    """A file a month, holding nothing that is still to happen."""
    folder.mkdir(parents=True, exist_ok=True)
    log = log.round(dict.fromkeys(log.select_dtypes("float"), 2))
    times = pd.to_datetime(log[moment])
    past = times < pd.Timestamp(today)
    with connect() as db:
        for month, rows in log[past].groupby(times[past].dt.to_period("M")):
            db.from_df(rows).order("all").write_csv(str(folder / f"demo-{month}.csv"))
