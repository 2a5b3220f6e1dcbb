"""Tells from their names which files belong together."""

import re
from datetime import date

_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_./T ]?(?:(?:month|day|hour)=)?\d\d?)*")
_DAY = re.compile(r"(?<!\d)(20\d\d)[-_./]?(?:month=)?(\d\d)[-_./]?(?:day=)?(\d\d)(?![0-9a-f])")
_SERIAL = re.compile(r"[0-9a-f-]{8,}|\d+")


def undated(name: str) -> str:
    """The same for one region's or one server's files of every day."""
    return _DATE.sub("#", name)


def date_in(name: str) -> date | None:
    """The last date that the path spells, year first."""
    try:
        return date(*map(int, _DAY.findall(name)[-1]))
    except (IndexError, ValueError):
        return None


def unnumbered(name: str) -> str:
    """The same for files that differ only in dates, counters and random ids."""
    return _SERIAL.sub("*", name)
