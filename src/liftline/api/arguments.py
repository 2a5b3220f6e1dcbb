"""Checks what callers pass, with messages that suit the command line too."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import SupportsFloat

from liftline.common.errors import UsageError
from liftline.stats.bayes import FLAT, BetaPrior, prior_from_range

MOST_VARIANTS = 1_000
MOST_USERS = 10**12


def within(what: str, value: float, low: float, high: float) -> float:
    if not isinstance(value, SupportsFloat) or isinstance(value, str):
        raise UsageError(f"{what} must be a number, not {value!r}")
    if not low <= value <= high:
        raise UsageError(f"{what} must be from {low:,.15g} to {high:,.15g}, not {value}")
    return value


def whole(what: str, value: float, low: int, high: int) -> int:
    if within(what, value, low, high) != int(value):
        raise UsageError(f"{what} must be a whole number, not {value}")
    return int(value)


def fraction(what: str, value: float) -> float:
    return within(what, value, 0.000001, 0.999999)


def level(alpha: float) -> float:
    return within("alpha", alpha, 0.000001, 0.5)


def beta_prior(shapes: tuple[float, float] | None, expect: tuple[float, float] | None) -> BetaPrior:
    if shapes and expect:
        raise UsageError("give a prior or the range that you expect, not both")
    if expect:
        low, high = (within("an expected rate", rate, 0.000001, 0.9999) for rate in expect)
        if high < 1.01 * low:
            raise UsageError("the expected range must run from a lower rate to a higher one")
        return prior_from_range(low, high)
    if shapes:
        return BetaPrior(*(within("a prior's shape", shape, 0.01, 1e9) for shape in shapes))
    return FLAT


def one_of(what: str, name: str, known: Sequence[str]) -> int:
    """The name's place among the known ones."""
    if name not in known:
        nearest = get_close_matches(name, known, n=1, cutoff=0)
        raise UsageError(
            f"there is no {what} '{name}'" + "".join(f"; the nearest is '{n}'" for n in nearest)
        )
    return known.index(name)


def control_first(variants: Sequence[str], control: object) -> list[str]:
    """By default the control is the variant of that name, or else the first in sorted order."""
    if not variants:
        raise UsageError("the data hold no user with a variant")
    if len(variants) > MOST_VARIANTS:
        raise UsageError(f"the data hold more than {MOST_VARIANTS:,} variants")
    names = sorted(variants, key=lambda name: (name.lower() != "control", name))
    if control is not None:
        text = str(control).lower() if isinstance(control, bool) else str(control)
        names.insert(0, names.pop(one_of("variant", text, names)))
    return names
