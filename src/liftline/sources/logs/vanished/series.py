"""Tells from their names which files belong together."""

import re

_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_./T ]?(?:(?:month|day|hour)=)?\d\d?)*")
_SERIAL = re.compile(r"[0-9a-f-]{8,}|\d+")


def undated(name: str) -> str:
    """The same for one region's or one server's files of every day."""
    return _DATE.sub("#", name)


def unnumbered(name: str) -> str:
    """The same for files that differ only in dates, counters and random ids."""
    return _SERIAL.sub("*", name)
