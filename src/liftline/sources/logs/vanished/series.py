"""Tells from their names which files belong together."""

import re

_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_./T ]?(?:(?:month|day|hour)=)?\d\d?)*")
_SERIAL = re.compile(r"[0-9a-f-]{8,}|\d+")
_VERSION = re.compile(
    r"(?<![a-z])(v\d+|fix(ed)?|final|new|old|clean(ed)?|corrected|re(processed|run|do|export))"
    r"(?![a-z])|\(\d+\)|[0-9a-f-]{16,}|(\.[a-z][a-z0-9]*)+$"
)


def undated(name: str) -> str:
    """The same for one region's or one server's files of every day."""
    return _DATE.sub("#", name)


def unnumbered(name: str) -> str:
    """The same for files that differ only in dates, counters and random ids."""
    return _SERIAL.sub("*", name)


def unversioned(name: str) -> str:
    """The same for one feed's files of every day, however often and in whatever format made."""
    return " ".join(re.findall(r"[^\W_]+", undated(_VERSION.sub("", name.lower()))))
