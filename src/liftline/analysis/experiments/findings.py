"""What a health check gives, and how lists are worded in it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Status = Literal["pass", "warn", "fail"]


class Finding(NamedTuple):
    status: Status
    detail: str
    value: float | None = None


def listed(items: Sequence[object], most: int = 3) -> str:
    """Such as "A, B and C", or "A, B, C and 4 more"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
