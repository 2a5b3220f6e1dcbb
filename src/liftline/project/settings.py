"""liftline.yaml."""

from datetime import date, datetime, timedelta
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from liftline.click_weights.settings import Fsiw
from liftline.common.conditions import ConditionText
from liftline.common.days import FIRST_REAL_DAY
from liftline.common.errors import UsageError
from liftline.common.settings import Settings, one_or_many
from liftline.metrics.kinds import AnyMetric
from liftline.publish.settings import Destination
from liftline.sources.currencies import currency_code
from liftline.sources.feeds.settings import Accepted
from liftline.sources.settings import Sources, known_zone


class ComputeSettings(Settings):
    memory_limit: str = Field("1200MB", pattern=r"^\d+(\.\d+)? ?[KMGT]i?B$")
    """What DuckDB may hold, in each process, before it spills to disk. A run needs 200MB."""
    dask_scheduler: str | None = None
    """A Dask scheduler's address. Its workers must see the project at the same path."""


class ProjectSettings(Settings):
    start: date = Field(ge=FIRST_REAL_DAY)
    """The first day of the logs. Earlier events are counted and left out."""
    timezone: Annotated[str, AfterValidator(known_zone)] = "UTC"
    """Defines a day, and is the zone of timestamps that carry none."""
    currency: Annotated[str, AfterValidator(currency_code)] | None = None
    """What money is reported in, such as USD. Needed where the logs have several currencies."""
    exclude: ConditionText | None = None
    """A SQL condition over a user and their first click. Those who meet it are left out."""
    sources: Sources = Sources()
    """The logs. Each source is one block or a list of blocks."""
    accepted: tuple[Accepted, ...] = ()
    """Changes in a feed that are real, and so fail no check."""
    publish: Annotated[tuple[Destination, ...], one_or_many(Destination)] = ()
    """Databases and folders that get a copy of the result tables, for a BI tool."""
    metrics: dict[str, AnyMetric] = {}
    """Metrics that experiments can name, beside the built-in ones."""
    fsiw: Fsiw | None = None
    """Switches on per-click weights and the daily conversion model."""
    compute: ComputeSettings = ComputeSettings()
    """Memory, and where the work runs."""
    run_at: str = Field("06:00", pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")
    """When the daily schedule fires, in the project's time zone."""
    grace_hours: float = Field(24, ge=0)
    """How long a replaced warehouse's views of the logs stay valid."""

    @model_validator(mode="after")
    def _rates_have_a_currency(self) -> Self:
        if self.sources.exchange_rates and not self.currency:
            raise ValueError("sources.exchange_rates needs `currency`: the one that its rates give")
        return self

    def yesterday(self) -> date:
        return datetime.now(ZoneInfo(self.timezone)).date() - timedelta(days=1)

    def check_day(self, day: date) -> None:
        if day < self.start:
            raise UsageError(f"{day} is before the project's start, {self.start}")
        if day > self.yesterday():
            raise UsageError(f"{day} is not over yet in {self.timezone}")
