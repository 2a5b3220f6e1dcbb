"""Metrics, declared once in liftline.yaml and shared between experiments."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from liftline.settings.base import Settings, one_or_many

Names = Annotated[tuple[str, ...], one_or_many(str)]
"""One name, or a list of them."""

_ONLY_FOR = {
    "cap": ("sum", "count"),
    "cap_quantile": ("sum", "count"),
    "numerator": ("ratio",),
    "denominator": ("ratio",),
    "quantile": ("quantile",),
    "among": ("quantile",),
}


class Measure(Settings):
    """One number for each user, from the conversions in the window."""

    kind: Literal["rate", "sum", "count"] = "rate"
    """`rate`: whether the user converted; `sum`: their revenue; `count`: their conversions."""
    event: Names = ()
    """The values of `event` that count; all, if none is named."""


class Metric(Settings):
    kind: Literal["rate", "sum", "count", "ratio", "retention", "quantile"] = "rate"
    """`rate`: share of users who convert; `sum`: revenue per user; `count`: conversions per user;
    `ratio`: one of those over another; `retention`: share who convert `after_days` or later;
    `quantile`: of matured users' revenue."""
    event: Names = ()
    """The values of `event` that count; all, if none is named."""
    after_days: float = Field(0, ge=0, le=365)
    """Counts only conversions at least this long after the first click."""
    within_days: float | None = Field(None, ge=0, le=365)
    """Counts only conversions at most this long after the first click."""
    cap: float | None = Field(None, gt=0)
    """The most that one user can add to a sum or a count."""
    cap_quantile: float | None = Field(None, gt=0, lt=1)
    """Caps each user at this quantile of buyers' totals so far, to two significant digits."""
    numerator: Measure | None = None
    """The top of a ratio."""
    denominator: Measure | None = None
    """The bottom of a ratio."""
    quantile: float = Field(0.5, gt=0, lt=1)
    """Which quantile."""
    among: Literal["buyers", "users"] = "buyers"
    """Whose revenue a quantile is taken over."""
    better: Literal["higher", "lower"] = "higher"
    """Which way is good."""

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        for key, kinds in _ONLY_FOR.items():
            if key in self.model_fields_set and self.kind not in kinds:
                raise ValueError(f"'{key}' needs kind {' or '.join(kinds)}, not {self.kind}")
        if self.kind == "ratio" and not (self.numerator and self.denominator):
            raise ValueError("a ratio needs a numerator and a denominator")
        if self.kind == "retention" and not self.after_days:
            raise ValueError("retention needs after_days: when a return starts to count")
        if self.cap and self.cap_quantile:
            raise ValueError("give cap or cap_quantile, not both")
        if self.within_days is not None and self.within_days < self.after_days:
            raise ValueError("within_days is less than after_days, so nothing could count")
        return self

    @property
    def measures(self) -> tuple[Measure, ...]:
        """What is added up for each user: one thing, or a ratio's two."""
        if self.numerator and self.denominator:
            parts = (self.numerator, self.denominator)
            return tuple(Measure(kind=part.kind, event=part.event or self.event) for part in parts)
        kind = {"retention": "rate", "quantile": "sum"}.get(self.kind, self.kind)
        return (Measure.model_validate({"kind": kind, "event": self.event}),)
