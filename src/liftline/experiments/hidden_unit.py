"""Finds the attribute that was randomised, in a test that does not declare one."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import pandas as pd

from liftline.common.sql_templates import analysis_sql
from liftline.engine.analysis import Inputs
from liftline.experiments.settings import Experiment
from liftline.sources.reading import attribute_column
from liftline.sources.schema import LOGS

_FEWEST_IN_AN_ARM, _FEWEST_IF_UNSURE = 3, 10
_NEARLY_ALL = 0.9
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]|\d+|[^\W\d_]")
_NAMES_A_UNIT = re.compile(
    r"(^|_)(account|acct|org|organi[sz]ation|company|business|employer|tenant|workspace|project|"
    r"team|customer|household|store|shop|merchant|seller|restaurant|branch|office|location|school|"
    r"class(room)?|clinic|hospital|country|region|district|zone|city|market|geo|dma|cluster|unit|"
    r"(time)?(block|slot)|hour|period)(_?(id|uuid|key|code|name|number|no))?$"
)


class HiddenUnit(NamedTuple):
    is_plain: bool
    """Its name or its timing says that it is a unit. Otherwise it may be a part of the variant."""
    largest: int
    """The sampled users of its largest value. An account outranks the teams within it."""
    attribute: str


def find_hidden_unit(
    experiment: Experiment, inputs: Inputs, days: Sequence[date], stride: int
) -> HiddenUnit | None:
    """From the clicks of these days, for one person in `stride`."""
    columns = inputs.db.table("clicks").columns
    shown = [
        "variant",
        *(name for name in map(attribute_column, experiment.factors) if name in columns),
    ]
    known = {*LOGS["clicks"].columns, *shown}
    attributes = [name for name in columns if name not in known and not name.startswith("_")]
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
        shown=shown,
    )
    found = (_judged(str(name), rows) for name, rows in values.groupby("attribute"))
    return max(filter(None, found), default=None)


def _judged(attribute: str, values: pd.DataFrame) -> HiddenUnit | None:
    if (values["variant"].value_counts() >= _FEWEST_IN_AN_ARM).sum() < 2:
        return None
    is_time = _take_turns(values)
    is_plain = is_time or bool(_NAMES_A_UNIT.search(attribute))
    if not is_time and _restate_the_variant(values):
        return None
    if not is_plain and (len(values) < _FEWEST_IF_UNSURE or _are_amounts(values["value"])):
        return None
    return HiddenUnit(is_plain, int(values["users"].max()), attribute)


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
