"""What metrics need of a conversion beside its event and revenue. SQL reads it from each row."""

from __future__ import annotations

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from liftline.common.fingerprint import fingerprint
from liftline.stats.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

TIME = "timestamp"
"""As a value, the seconds since 1970."""
REST_OF_THE_DAY = 86_399.999
"""The seconds from a bare date to the last moment that it may stand for."""


class Reading(NamedTuple):
    where: str | None
    column: str | None
    """Without one, the amount is the share of the order's revenue in the items that match."""
    is_money: bool | None = False
    """None where neither the settings nor the column's name say."""

    @property
    def key(self) -> str:
        return f"reading_{fingerprint(*self)}"


TIME_READING = Reading(None, TIME)


class Note(IntEnum):
    """What else is known of an amount. Of an order's items, the last of these stands."""

    NONE = 0
    BARE_DATE = 1
    EITHER_MARK = 2
    """As in 1.250, whose mark was taken for a decimal point, or 1,250."""
    DECIMAL_COMMA = 3
    NOT_A_NUMBER = 4
    FOREIGN = 5
    """It may or may not be money, and its row is in another currency."""
    UNCONVERTED = 6


@dataclass(frozen=True)
class ReadRows:
    """One reading of each event."""

    matches: Bools
    is_undecided: Bools
    """A refund to which the condition cannot be put, since it asks about the order."""
    amount: Floats
    note: Ints

    @classmethod
    def by_key(cls, events: pd.DataFrame) -> dict[str, ReadRows]:
        """From the columns `KEY:FIELD` of the observations' events."""
        keys = {name.partition(":")[0] for name in events if name.startswith("reading_")}
        return {
            key: cls(*(events[f"{key}:{each.name}"].to_numpy() for each in fields(cls)))
            for key in keys
        }
