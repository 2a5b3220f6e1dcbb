"""Effects measured without randomisation."""

import datetime as dt
from abc import abstractmethod
from collections import Counter
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from liftline.common.calendar_settings import CalendarSettings
from liftline.common.days import FIRST_REAL_DAY
from liftline.common.settings import Names, Subject
from liftline.sources.settings import FileFormat

MAX_PERIOD_DAYS = 730
MAX_COVARIATES = 200
MAX_CONTROL_SERIES = 1000
MAX_TREATED_UNITS = 300
_YEARS = range(1000, 10_000)


def _refuse_shared_columns(*names: str | None) -> None:
    for name, times in Counter(name.lower() for name in names if name).items():
        if times > 1:
            raise ValueError(f"the column '{name}' is named {times} times; give it one role")


class CampaignStudy(Subject):
    """Users who clicked a campaign against users who did not, from the logs."""

    kind: Literal["campaign"]
    """`campaign`."""
    exposure: str = Field(min_length=1)
    """The treated are users with a click on this `experiment` value in the period."""
    start: dt.date = Field(ge=FIRST_REAL_DAY)
    """The first day of the period."""
    end: dt.date
    """The last day of the period."""
    pre_days: int = Field(180, ge=1, le=1095)
    """The population is the users with any event in this many days before the start."""
    visits: Names | None = None
    """The `experiment` values whose clicks show that a user was on the site; by default, all
    others. With `[]`, clickers are compared with the whole population."""
    outcome: Literal["revenue", "conversions"] = "revenue"
    """What is measured, per user and day of the period."""
    event: Names = ()
    """The values of `event` that count towards the outcome. By default, those of the metric
    `revenue`, less refunds, or of `conversion`."""
    segments: Names = Field((), max_length=10)
    """Attributes of clicks or users, as last seen before the start, to adjust for and report by."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        if (self.end - self.start).days >= MAX_PERIOD_DAYS:
            raise ValueError(f"the period is longer than the limit of {MAX_PERIOD_DAYS} days")
        if self.exposure in (self.visits or ()):
            raise ValueError(f"visits: '{self.exposure}' is the exposure; name the other clicks")
        _refuse_shared_columns(*self.segments)
        return self


class TableStudy(Subject, FileFormat):
    """Treated against untreated units, from a file with one row a unit."""

    kind: Literal["table"]
    """`table`."""
    treatment: str
    """The column that names each unit's arm."""
    control: str = "0"
    """The treatment value of the untreated. Every other value is an arm."""
    outcome: str
    """The column to measure the effect on."""
    covariates: Names = Field((), max_length=MAX_COVARIATES)
    """Columns known before treatment: numbers or categories, which may have gaps."""
    pre_outcomes: Names = Field((), max_length=1095)
    """The outcome in earlier periods, oldest first, on the outcome's scale."""
    id: str | None = None
    """The column that names a unit in `study_unit_effects`; by default, its line in the file."""

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        _refuse_shared_columns(self.treatment, self.outcome, self.id, *self.pre_outcomes)
        _refuse_shared_columns(self.treatment, self.outcome, self.id, *self.covariates)
        return self


def _row_or_date(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return int(value) if value.isdecimal() else dt.date.fromisoformat(value)
    except ValueError as error:
        raise ValueError(f"'{value}' is not a date like 2026-03-01, a year or a row") from error


_Moment = Annotated[int | dt.date, BeforeValidator(_row_or_date)]


class StudyOverTime(Subject, FileFormat):
    """What a series and a panel share: a file of periods, of which the later ones are treated."""

    start: _Moment
    """The first treated period: a date, a year or the period's number."""
    end: _Moment | None = None
    """The last treated period; by default, the last in the file."""

    @model_validator(mode="after")
    def _has_a_period(self) -> Self:
        for key, value in (("start", self.start), ("end", self.end)):
            if self.is_numbered and isinstance(value, dt.date):
                raise ValueError(f"{key} is a date, so {self._needed_for_dates}")
            if not self.is_numbered and isinstance(value, int) and value not in _YEARS:
                raise ValueError(f"{key}: '{value}' is not a date like 2026-03-01, or a year")
        if self.last is not None and self.last < self.first:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        return self

    _needed_for_dates: ClassVar[str]

    @property
    @abstractmethod
    def is_numbered(self) -> bool:
        """Whether periods have numbers, and no dates."""

    @property
    def first(self) -> int:
        """The start, as a period's number or a date's ordinal."""
        return self._position(self.start, month=1, day=1)

    @property
    def last(self) -> int | None:
        return None if self.end is None else self._position(self.end, month=12, day=31)

    def is_under_way(self, run_day: dt.date) -> bool:
        return not self.is_numbered and max(self.last or 0, self.first) > run_day.toordinal()

    def _position(self, moment: int | dt.date, month: int, day: int) -> int:
        if isinstance(moment, dt.date):
            return moment.toordinal()
        return moment if self.is_numbered else dt.date(moment, month, day).toordinal()


class SeriesStudy(StudyOverTime, CalendarSettings):
    """One series against a forecast of itself, from a file with one row a period."""

    kind: Literal["series"]
    """`series`."""
    date: str | None = None
    """The column of dates. Without one, `start` and `end` are row numbers, from 1."""
    outcome: str
    """The column to measure the effect on."""
    controls: Names = Field((), max_length=MAX_CONTROL_SERIES)
    """Series that move with the outcome, and that the treatment does not touch."""
    seasons: tuple[Annotated[float, Field(ge=2, le=1000)], ...] | None = Field(None, max_length=3)
    """Cycle lengths in periods; by default a week and a year. Each is used if the data show it."""

    _needed_for_dates: ClassVar[str] = "the key 'date' must name the date column"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        _refuse_shared_columns(self.date, self.outcome, *self.controls)
        if self.is_numbered and (self.country or self.special_days):
            raise ValueError(f"holidays fall on dates, so {self._needed_for_dates}")
        return self

    @property
    def is_numbered(self) -> bool:
        return self.date is None


class PanelFile(FileFormat):
    """A long file, with one row a unit and period."""

    unit: str
    """The column that names the unit, such as a region or a store."""
    date: str
    """The column of dates; or of the periods' numbers, if `start` is a number but no year."""
    outcome: str
    """The column to measure the effect on."""
    add_up: bool = False
    """Whether a unit's rows in one period are parts to add up, such as one for each channel."""

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        _refuse_shared_columns(self.unit, self.date, self.outcome)
        return self


class PanelStudy(StudyOverTime, PanelFile):
    """Treated units against a blend of the others, from a file with one row a unit and period."""

    kind: Literal["panel"]
    """`panel`."""
    treated: Names = Field(min_length=1, max_length=MAX_TREATED_UNITS)
    """The units that were treated from `start`. Every other unit is a control."""

    _needed_for_dates: ClassVar[str] = "`start` must be one too"

    @property
    def is_numbered(self) -> bool:
        return isinstance(self.start, int) and self.start not in _YEARS
