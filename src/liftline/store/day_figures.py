"""What is measured of one source's day, once for each of its versions."""

from typing import NamedTuple

from pydantic import BaseModel

LOOKBACK_DAYS = 7
"""A conversion is matched with the clicks, logins and orders of this many days before its own."""


class Clicked(NamedTuple):
    """One experiment's clicks."""

    rows: int
    last_hour: int


class Share(NamedTuple):
    part: float
    whole: float


class Amounts(NamedTuple):
    """Of the amounts that are not zero. Sizes are natural logarithms, whatever the sign."""

    rows: int
    positive: int
    low: float
    median: float
    high: float
    """With `low`: the first and the last decile."""


class DayFigures(BaseModel):
    """The default is a day without rows."""

    version: str = ""
    rows: int = 0
    users: int = 0
    """Distinct ids among conversions; elsewhere, the rows."""
    id_lengths: tuple[int, int] = (0, 0)
    """Of conversions, the shortest and the longest user id."""
    hours: list[int] = []
    """Rows in each hour of the project's clock."""
    filled: dict[str, int] = {}
    """By column, the rows that have a value other than zero."""
    experiments: dict[str, Clicked] = {}
    declared: dict[str, Share] = {}
    """Of the clicks in each declared experiment's period, those on a declared variant."""
    events: dict[str, int] = {}
    amounts: dict[str, Amounts] = {}
    """By event, since a change in the mix of events moves the sizes of all."""
    varied_amounts: Share = Share(0, 0)
    """Of the amounts, those that differ from the day's commonest."""
    unrepeated: Share = Share(0, 0)
    """Of the users with an amount, those who have none twice."""
    values: dict[str, int] = {}
    """Rows by attribute and value, for the values that many conversions have."""
    matched: int = 0
    """Users who converted after a click on that day or in the week before."""
    fresh: int = 0
    """Those of them who had clicked on that day."""
    ageing: int = 0
    """Those of them whose last click was on the first day of that week."""
    nameless: int = 0
    """Rows under an id such as `guest` or `0`, which has several and has not clicked."""
    fresh_by_experiment: dict[str, int] = {}
    early_by_experiment: dict[str, int] = {}
    """Users whose only clicks came later on the day than their conversions."""
    spelt_alike: Share = Share(0, 0)
    """Of the users who clicked and converted on the day, those whose id both logs spell alike."""
    respelt_length: int = 0
    """The median length of the others' ids, less any prefix and punctuation."""
    numbered: Share = Share(0, 0)
    """Of a sample of order ids, those whose number follows another of that day or week."""
    totals: dict[str, float] = {}
    """Of spend, the sum of each amount."""
