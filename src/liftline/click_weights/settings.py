"""Per-click importance weights and the conversion model that is trained with them."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from liftline.common.settings import Settings

MOST_ATTRIBUTES = 10

Window = Annotated[int, Field(ge=0, le=365)]


class Fsiw(Settings):
    window_days: Window = 7
    """How long after a click a conversion can label it, both ends included."""
    windows: dict[str, Window] = Field(default_factory=dict)
    """Other windows, by campaign: the clicks' `experiment` value."""
    event: str | None = None
    """The only conversion event that counts. By default, those of the metric `conversion`."""
    features: Annotated[tuple[str, ...], Field(max_length=MOST_ATTRIBUTES)] | None = None
    """The clicks' attributes to model, beside campaign, variant and hour of day. By default up to
    ten are chosen, leaving out ids and dates."""
    max_levels: int = Field(20, ge=1, le=100)
    """How many of a feature's commonest values are modelled. The rest share one level."""
    max_profiles: int = Field(30_000, ge=1_000)
    """How many distinct combinations of features are fitted. Past it, the levels that tell
    least are merged."""
    train_days: int | None = Field(None, ge=1, le=3_650)
    """Days of clicks to weigh and train on. By default 28, or three of the longest window if that
    is more; at least two of it."""
    backtest_days: int = Field(7, ge=0, le=90)
    """How many days with final labels the backtest predicts; 0 is off."""

    @property
    def longest_window(self) -> int:
        return max([self.window_days, *self.windows.values()])

    @property
    def span(self) -> int:
        return self.train_days or max(28, 3 * self.longest_window)

    @model_validator(mode="after")
    def _spans_two_windows(self) -> Self:
        if self.span < 2 * self.longest_window:
            raise ValueError(
                f"train_days must be at least {2 * self.longest_window}, twice the longest "
                "window, for the weights to be unbiased"
            )
        return self
