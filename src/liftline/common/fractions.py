"""Shares and relative changes, as people write them."""


def fraction(text: str) -> float:
    """From `5%` or `0.05`. A bare `5` could mean either, so it is a ValueError."""
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise ValueError(f"'{text}' is not a number") from None
    if text.endswith("%"):
        return number / 100
    if abs(number) >= 1:
        raise ValueError(f"write {text}% if that is meant, or a fraction such as 0.05")
    return number
