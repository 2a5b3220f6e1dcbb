"""Parts what a marketer needs to know from what whoever runs Liftline should type."""

import re
from typing import NamedTuple

_SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z`])")
_FEED_FINDING = re.compile(r"In \w+ on \d")
"""Its backticks hold a log's column, and it says what is wrong."""


class Parted(NamedTuple):
    plain: str
    technical: str


def part(text: str) -> Parted:
    """A sentence is technical if it names a setting or a table, as backticks show."""
    if "`" not in text:
        return Parted(text, "")
    first, *rest = _SENTENCE_END.split(text)
    technical = [each for each in rest if "`" in each and not _FEED_FINDING.match(each)]
    plain = [first, *(each for each in rest if each not in technical)]
    return Parted(" ".join(plain).replace("`", ""), " ".join(technical))
