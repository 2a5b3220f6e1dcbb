"""The changes in a feed that the analyst vouches for."""

from collections.abc import Iterable
from datetime import date
from typing import Self

from pydantic import Field, model_validator

from liftline.common.days import FIRST_REAL_DAY, LAST_REAL_DAY, Period
from liftline.common.settings import Settings
from liftline.sources.schema import SourceKind


class Accepted(Settings):
    source: SourceKind
    """The source that changed."""
    day: date = Field(ge=FIRST_REAL_DAY)
    """The day of the change. A change that lasts is accepted for as long as it does."""
    until: date | None = Field(None, le=LAST_REAL_DAY)
    """The last of several days, such as those of a closure."""

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.until and self.until < self.day:
            raise ValueError(f"until ({self.until}) is before day ({self.day})")
        return self

    @property
    def period(self) -> Period:
        return Period(self.day, self.until or self.day)


def accepted_days(accepted: Iterable[Accepted], source: SourceKind) -> set[date]:
    return {day for each in accepted if each.source == source for day in each.period.days()}
