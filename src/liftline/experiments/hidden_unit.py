"""Finds the attribute that was randomised, in a test that does not declare one."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import pandas as pd

from liftline.common.sql_templates import analysis_sql
from liftline.engine.analysis import Inputs
from liftline.engine.screened_clicks import attribute_columns
from liftline.experiments.settings import Experiment
from liftline.sources.reading import attribute_column

_FEWEST_IN_AN_ARM, _FEWEST_IF_UNSURE = 3, 10
_NEARLY_ALL = 0.9
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]|\d+|[^\W\d_]")
_UNITS = (
    "account|acct|org|organi[sz]ation|company|business|employer|tenant|workspace|team|customer|"
    "household|family|store|shop|merchant|seller|vendor|partner|franchise|restaurant|hotel|"
    "warehouse|office|school|classroom|clinic|hospital|country|county|prefecture|district|city|"
    "market|geo|dma|time(block|slot)|hour"
)
_UNITS_ALONE = (
    "unit|block|slot|period|class|group|cluster|project|client|site|location|branch|zone|region"
)
"""After most words these name a part of the variant, as in `ad_unit` or `button_location`."""
_OF_A_UNIT = f"{_UNITS}|time|switchback|randomi[sz]ation|assignment|delivery|sales"
_ID = "(_?(id|uuid|key|hash|code|name|number|no))?$"
_NAMES_A_UNIT = re.compile(f"((^|_)({_UNITS})|(^|(^|_)({_OF_A_UNIT})_)({_UNITS_ALONE})){_ID}")
_NAMES_NO_UNIT = re.compile(f"(^|_)(bucket|version|build|release|commit|creative|template){_ID}")
"""A bucket of hashed ids holds users who have nothing in common. The rest are what was served."""


class HiddenUnit(NamedTuple):
    is_plain: bool
    """Its name or its timing says that it is a unit. Otherwise it may be a part of the variant."""
    largest: int
    """The sampled users of its largest value. An account outranks the teams within it."""
    is_on_clicks: bool
    attribute: str


def find_hidden_unit(
    experiment: Experiment, inputs: Inputs, days: Sequence[date], stride: int
) -> HiddenUnit | None:
    """From the clicks of these days and their users' rows, for one person in `stride`."""
    columns = inputs.db.table("clicks").columns
    shown = [
        "variant",
        *(name for name in map(attribute_column, experiment.factors) if name in columns),
    ]
    on_user = [name for name in attribute_columns(inputs, "users") if name not in columns]
    attributes = [name for name in attribute_columns(inputs, "clicks") if name not in shown]
    attributes += on_user
    if not attributes or not days:
        return None
    period = {"first_day": days[0], "last_day": days[-1], "as_of": days[-1]}
    values = inputs.query(
        "assignment_values",
        sampled_clicks=analysis_sql("earlier_events", log="clicks", stride=stride, **period),
        experiment=experiment.name,
        days=[*map(str, days)],
        stride=stride,
        attributes=attributes,
        on_user=on_user,
        shown=shown,
    )
    found = (_judged(str(n), rows, n in columns) for n, rows in values.groupby("attribute"))
    return max(filter(None, found), default=None)


def _judged(attribute: str, values: pd.DataFrame, is_on_clicks: bool) -> HiddenUnit | None:
    if (values["variant"].value_counts() >= _FEWEST_IN_AN_ARM).sum() < 2:
        return None
    is_time = _take_turns(values)
    is_plain = is_time or bool(_NAMES_A_UNIT.search(attribute))
    if not is_time and (_NAMES_NO_UNIT.search(attribute) or _restate_the_variant(values)):
        return None
    if not is_plain and (len(values) < _FEWEST_IF_UNSURE or _are_amounts(values["value"])):
        return None
    return HiddenUnit(is_plain, int(values["users"].max()), is_on_clicks, attribute)


def _take_turns(values: pd.DataFrame) -> bool:
    """Each value has a stretch of time to itself, and the variants come round again."""
    in_order = values.sort_values("first_seen")
    follows = in_order["first_seen"] > in_order["last_seen"].cummax().shift()
    switches = in_order["variant"] != in_order["variant"].shift()
    return bool(follows[1:].mean() >= _NEARLY_ALL and switches[1:].sum() > 1)


def _restate_the_variant(values: pd.DataFrame) -> bool:
    """One word marks a variant's values, as in /b/shoes and /b/hats."""
    words = [set(_WORD.findall(value)) for value in values["value"]]
    anywhere = Counter(word for each in words for word in each)
    of_variant = Counter(
        (variant, word)
        for variant, each in zip(values["variant"], words, strict=True)
        for word in each
    )
    sizes = values["variant"].value_counts().to_dict()
    return any(
        count == anywhere[word] and count >= max(_NEARLY_ALL * sizes[variant], _FEWEST_IN_AN_ARM)
        for (variant, word), count in of_variant.items()
    )


def _are_amounts(values: pd.Series) -> bool:
    """Such as the prices of a price test."""
    return bool(values.str.fullmatch(r"\d+\.\d*[1-9]\d*").any())
