"""Reads the numbers that the calculators take, as people write them."""

import re

from liftline.common.errors import UsageError
from liftline.common.fractions import fraction


def number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise UsageError(f"{option}: '{text}' is not a number") from error


def share(option: str, text: str) -> float:
    try:
        return fraction(text)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from error


def numbers(option: str, text: str) -> list[float]:
    return [number(option, part) for part in text.split(",")]


def share_range(option: str, text: str) -> tuple[float, float]:
    """From `5-15%`, `5%-15%` or `0.05-0.15`."""
    parts = re.split(r"\s*(?:(?<![eE])-|[–~,]|\.\.)\s*", text.strip())
    if len(parts) != 2:
        raise UsageError(f"{option}: '{text}' is not a range such as 5-15%")
    low, high = parts
    if high.endswith("%"):
        low = low.removesuffix("%") + "%"
    return share(option, low), share(option, high)
