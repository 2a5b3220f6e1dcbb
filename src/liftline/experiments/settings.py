"""An A/B or multivariate test."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import product
from math import prod
from typing import Annotated, Any, Self, SupportsInt

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    field_validator,
    model_validator,
)

from liftline.causal_checks.settings import CausalChecks
from liftline.common.conditions import ConditionText
from liftline.common.settings import AS_FRACTION, Names, Settings, Subject, nearest, one_or_many
from liftline.metrics.metric import Metric
from liftline.metrics.readings import Reading
from liftline.traffic.settings import Traffic

MAX_VARIANTS = 1000
MAX_PATTERNS = 10_000_000
MAX_SEGMENTS = 10
FOLLOWED_DAYS = 30
"""The default window. Under a shorter one, users are still followed for this long."""


class Variant(Settings):
    weight: float = Field(1, ge=0)
    """The variant's share of traffic, relative to the others."""
    cost_per_user: float | None = None
    """What it costs to serve one user."""


class Prior(Settings):
    """A Beta prior on the conversion rate: its two shapes, or the range that you expect."""

    alpha: float = Field(1, ge=0.01, le=1e9)
    """As if this many conversions had been seen already."""
    beta: float = Field(1, ge=0.01, le=1e9)
    """As if this many users had been seen not to convert."""
    low: float | None = Field(None, ge=1e-6, lt=1)
    """With `high`: you are 95% sure that the rate lies between the two."""
    high: float | None = Field(None, gt=0, le=0.9999)
    """The top of that range."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.low is None and self.high is None:
            return self
        if self.low is None or self.high is None or self.low * 1.01 > self.high:
            raise ValueError("a range needs both low and high, with high at least 1% above low")
        if self.model_fields_set & {"alpha", "beta"}:
            raise ValueError("give alpha and beta, or low and high, not both")
        return self


class Guardrail(Settings):
    margin: Annotated[float, Field(ge=0), AS_FRACTION] = 0.05
    """How much worse than control a variant may be, as a fraction of the control's value."""


class Activation(Settings):
    event: Names = Field(min_length=1)
    """The values of a conversion's `event` that activate a user."""
    within_days: int = Field(30, ge=0, le=365)
    """How many days after that of the first click it may come."""


class DecisionRule(Settings):
    alpha: float = Field(0.05, ge=1e-6, le=0.5)
    """One minus the level of every interval. Half of it bounds the chance of a wrong `ship`."""
    min_lift: Annotated[float, Field(ge=0), AS_FRACTION] = 0.01
    """The test is futile once no variant can still have a lift this large."""
    min_users: int = Field(30, ge=2)
    """Users that a variant and the control each need before either can win."""
    min_units: int = Field(5, ge=2)
    """With a `unit`: how many of them each side needs too."""
    min_days: int = Field(0, ge=0)
    """Days that the test runs before any call, if longer than the window demands."""
    tuned_to_days: int = Field(14, ge=1, le=3650)
    """The sequential interval is tightest after this many days of traffic."""
    target_lift: Annotated[float, Field(gt=0), AS_FRACTION] = 0.1
    """The lift that power and days left are worked out for."""
    power: float = Field(0.8, ge=0.5, lt=1)
    """The chance of finding a lift that counts as enough."""


class Outcome(Settings):
    variant: str
    """What everyone got: a variant that was shipped, or the control."""
    day: date = Field(le=date(2999, 1, 1))
    """The first day on which they got it. Enrolment ends on the day before."""
    users_return: bool | None = None
    """Whether its users come back and meet that variant. By default the clicks decide."""


def _separated(tags: Iterable[str]) -> tuple[str, ...]:
    """`tags: a, b` is one string to YAML."""
    parts = (part.strip() for tag in tags for part in tag.split(","))
    return tuple(dict.fromkeys(filter(None, parts)))


def _refuse_repeats(names: Iterable[Any], what: str) -> None:
    for name, times in Counter(map(str, names)).items():
        if times > 1:
            raise ValueError(f"{what} '{name}' is listed {times} times")


def _keyed_by_name(value: Any) -> Any:
    value = [value] if isinstance(value, str) else value
    if not isinstance(value, list):
        return value
    if not all(isinstance(name, str) for name in value):
        raise ValueError("give a list of plain names, or a block for each name without the dashes")
    _refuse_repeats(value, "the name")
    return {name: {} for name in value}


def _by_name(kind: Any) -> BeforeValidator:
    return BeforeValidator(
        _keyed_by_name, json_schema_input_type=dict[str, kind | None] | list[str]
    )


class Experiment(Subject):
    start: date = Field(ge=date(1990, 1, 1), le=date(2999, 1, 1))
    """The first day of enrolment."""
    end: date | None = Field(None, le=date(2999, 1, 1))
    """The last day of enrolment."""
    window_days: int = Field(FOLLOWED_DAYS, ge=0, le=365)
    """How long after a user's first click a conversion counts, both ends included."""
    skip_days: Annotated[tuple[date, ...], one_or_many(date)] = ()
    """Days whose logs are broken. Users who enrolled on one, or whose window holds one, leave."""
    control: str = ""
    """The variant that the others are compared with; the first, if none is named."""
    variants: Annotated[dict[str, Variant], _by_name(Variant)] = {}
    """The variants by name, or a plain list for an even split."""
    factors: dict[str, tuple[str, ...]] = {}
    """In a multivariate test, each factor's levels; the first is its control."""
    unit: str | None = Field(None, min_length=1)
    """What was randomised: a click attribute, such as an account or time block; day; or user_id."""
    where: ConditionText | None = None
    """A SQL condition over a user and their first click. Only those who meet it are analysed."""
    activation: Activation | None = None
    """Only users who have this event are analysed, and their window starts with it."""
    splits: dict[date, dict[str, NonNegativeFloat]] = {}
    """Weights by variant, from a day on. A variant that is left out gets no traffic."""
    primary: str | None = None
    """The metric that decides: `conversion`, or `profit` once a cost is given."""
    secondary: Names = ()
    """Metrics to report beside the built-in ones."""
    guardrails: Annotated[dict[str, Guardrail], _by_name(Guardrail)] = {}
    """Metrics on which a variant must be shown no worse than a margin before it ships."""
    value_per_conversion: float | None = Field(None, gt=0)
    """What a conversion is worth where the log has no revenue."""
    prior: Prior = Prior()
    """What you believed about the rate beforehand. It moves only the Bayesian figures."""
    benchmark_rate: float | None = Field(None, gt=0, lt=1)
    """A rate to beat; each variant's chance of beating it is reported."""
    next_users: int = Field(100, ge=1, le=10_000)
    """Buyers are predicted among this many further users."""
    decision: DecisionRule = DecisionRule()
    """The thresholds of the decision rule."""
    segments: Names = Field((), max_length=MAX_SEGMENTS)
    """Attributes of a user or their first click to break results down by."""
    cuped_days: int = Field(0, ge=0, le=365)
    """Days of activity before enrolment that reduce variance (CUPED); 0 is off."""
    traffic: Traffic = Traffic()
    """How tomorrow's traffic is split."""
    checks: CausalChecks = CausalChecks()
    """Causal checks to run beside the decision."""
    outcome: Outcome | None = None
    """What was done in the end. It closes the test, and starts the roll-out check."""
    # A result is kept until the dump of its settings changes, so these are left out of it.
    hypothesis: str | None = Field(None, exclude=True)
    """What the test is meant to show."""
    owner: str | None = Field(None, exclude=True)
    """The person or team that answers for it."""
    tags: Annotated[Names, AfterValidator(_separated)] = Field((), exclude=True)
    """Words to find it by. `holdout` marks a test of all that has shipped."""

    _metrics: tuple[Metric, ...] = ()
    _mere_activations: tuple[str, ...] = ()
    _exclude: str | None = None
    _has_users: bool = False

    @field_validator("unit")
    @classmethod
    def _is_not_the_user(cls, unit: str | None) -> str | None:
        return None if unit and unit.lower() == "user_id" else unit

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.variants) == bool(self.factors):
            raise ValueError("give exactly one of 'variants' and 'factors'")
        if self.end and self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        if self.factors:
            self._check_factors()
        else:
            self._check_variants()
        for day, weights in self.splits.items():
            for name in weights:
                self._check_declared(name, f"splits, {day}")
            if not any(weights.values()):
                raise ValueError(f"splits, {day}: no variant has a weight above zero")
        self._check_traffic()
        self._check_outcome()
        self._check_unit()
        _refuse_repeats((name.lower() for name in self.segments), "the segment")
        if self.primary_metric in self.guardrails:
            raise ValueError(f"guardrails: '{self.primary_metric}' is already the primary metric")
        return self

    def _check_variants(self) -> None:
        if not 2 <= len(self.variants) <= MAX_VARIANTS:
            raise ValueError(f"variants: give 2 to {MAX_VARIANTS:,}, not {len(self.variants):,}")
        if not all(name.strip() for name in self.variants):
            raise ValueError("variants: a name is blank")
        if not any(variant.weight for variant in self.variants.values()):
            raise ValueError("variants: none has a weight above zero")
        self._check_declared(self.control_variant, "control")

    def _check_factors(self) -> None:
        _refuse_repeats((factor.lower() for factor in self.factors), "the factor")
        for factor, levels in self.factors.items():
            if len(levels) < 2:
                raise ValueError(f"factors, {factor}: give at least two levels")
            _refuse_repeats(levels, f"factors, {factor}: the level")
            for level in levels:
                if "/" in level or not level.strip():
                    raise ValueError(
                        f"factors, {factor}: the level '{level}' is blank or holds '/', "
                        "which joins levels into a pattern's name"
                    )
        if self.arm_count > MAX_PATTERNS:
            raise ValueError(f"factors: {self.arm_count:,} patterns; the limit is {MAX_PATTERNS:,}")
        if self.control not in ("", self.control_variant):
            raise ValueError(
                f"control: a multivariate test's control is the first level of each factor, "
                f"'{self.control_variant}'; reorder the levels to change it"
            )

    def _check_traffic(self) -> None:
        control = [0] * len(self.factors) or [list(self.variants).index(self.control_variant)]
        from_start = bool(self.splits) and min(self.splits) <= self.start
        listed = max(map(len, self.splits.values())) if from_start else 0
        self.traffic.check(self.levels_by_factor, control, listed)

    def _check_unit(self) -> None:
        if not self.unit:
            return
        if self.unit.lower() in ("variant", *map(str.lower, self.factors)):
            raise ValueError(f"unit: '{self.unit}' is what was shown, not what was randomised")
        for is_used, what, way_on in (
            (self.factors, "the model of `factors`", "list the patterns as `variants`"),
            (self.traffic.policy != "fixed", "traffic.policy", "change `splits` by hand"),
            (self.checks.harmed_segments, "checks.harmed_segments", "read segment_comparisons"),
            (self.checks.rollout, "checks.rollout", "use a study of kind `panel`"),
        ):
            if is_used:
                raise ValueError(f"unit: {what} takes users as independent; {way_on} instead")

    def _check_outcome(self) -> None:
        if self.outcome:
            self._check_declared(self.outcome.variant, "outcome")
            if self.outcome.day <= self.start:
                raise ValueError(
                    f"outcome: {self.outcome.day} is not after the start, {self.start}"
                )
        elif self.checks.rollout and not self.checks.rollout.day:
            raise ValueError("checks, rollout: give its day, or the experiment's outcome")

    def _check_declared(self, name: str, place: str) -> None:
        if self.declares(name):
            return
        if self.factors:
            hint = f"a pattern is its levels joined by '/', such as '{self.control_variant}'"
        else:
            hint = f"the nearest is '{nearest(name, self.variants)}'"
        raise ValueError(f"{place}: '{name}' is not a declared variant; {hint}")

    def date_of(self, day: SupportsInt) -> date:
        """Of a day that is counted from the start."""
        return self.start + timedelta(int(day))

    def day_number(self, day: date) -> int:
        """Counted from the start, which is 0."""
        return (day - self.start).days

    def day_numbers(self, days: Iterable[date]) -> list[int]:
        """Days before the start are left out."""
        return [self.day_number(day) for day in days if day >= self.start]

    def outcome_by(self, day: date) -> Outcome | None:
        """The outcome, if it is in force on that day."""
        return self.outcome if self.outcome and self.outcome.day <= day else None

    @property
    def enrols_until(self) -> date | None:
        """Unlike `end`, an outcome was not planned, so the days before it must not rest on it."""
        eve = self.outcome.day - timedelta(1) if self.outcome else None
        return min(filter(None, (self.end, eve)), default=None)

    def declares(self, variant: str) -> bool:
        if not self.factors:
            return variant in self.variants
        parts, factors = variant.split("/"), self.factors.values()
        return len(parts) == len(factors) and all(map(tuple.__contains__, factors, parts))

    @property
    def arm_count(self) -> int:
        """How many variants or patterns are declared."""
        return len(self.variants) or prod(map(len, self.factors.values()))

    @property
    def levels_by_factor(self) -> dict[str, tuple[str, ...]]:
        """An A/B test has one factor, whose levels are its variants."""
        return self.factors or {"variant": tuple(self.variants)}

    @property
    def control_variant(self) -> str:
        if self.factors:
            return "/".join(levels[0] for levels in self.factors.values())
        return self.control or next(iter(self.variants))

    @property
    def variant_order(self) -> list[str]:
        """The control, then every other variant or pattern."""
        names = self.variants or map("/".join, product(*self.factors.values()))
        return list(dict.fromkeys([self.control_variant, *names]))

    @property
    def any_pattern(self) -> str:
        """Stands for an even split over patterns too many to list."""
        return "/".join("*" * len(self.factors))

    @property
    def metric_names(self) -> list[str]:
        """The primary metric first."""
        built_in = ["conversion", "revenue", *(["profit"] if self.has_costs else [])]
        named = [self.primary_metric, *built_in, *self.guardrails, *self.secondary]
        return list(dict.fromkeys(named))

    def screening(self, exclude: str | None, *, has_users: bool) -> Self:
        """Tells it whom the project leaves out, and whether that has a users table."""
        self._exclude, self._has_users = exclude, has_users
        return self

    @property
    def exclude(self) -> str | None:
        return self._exclude

    @property
    def has_users(self) -> bool:
        return self._has_users

    @property
    def reads_attributes(self) -> bool:
        """Beyond the segments of its clicks."""
        return bool(self.exclude or self.where or (self.segments and self.has_users))

    @property
    def is_screened(self) -> bool:
        return self.reads_attributes or self.activation is not None

    @property
    def unmeasured_activations(self) -> list[str]:
        """The events that activate, here or in another test, and that are no outcome of its."""
        return sorted({*self.activations_beyond(self._metrics), *self._mere_activations})

    def activations_beyond(self, metrics: Iterable[Metric]) -> list[str]:
        if not self.activation:
            return []
        parts = [part for m in metrics for measure in m.measures for part in measure.parts]
        return [
            name
            for name in self.activation.event
            if not any(name in part.event or name in (part.where or "") for part in parts)
        ]

    def measuring(self, metrics: Iterable[Metric], mere_activations: Iterable[str] = ()) -> Self:
        """Tells it its metrics, and the events that are in none: what the models keep for it."""
        self._metrics, self._mere_activations = tuple(metrics), tuple(mere_activations)
        return self

    @property
    def longest_window(self) -> int:
        """Of all its metrics. The day of a click ends within a day."""
        own = (max(m.window_days, 1) for m in self._metrics if m.window_days is not None)
        return max([self.window_days, *own])

    @property
    def readings(self) -> list[Reading]:
        return list(dict.fromkeys(each for metric in self._metrics for each in metric.readings))

    @property
    def followed(self) -> Self:
        """The same test, with a window as long as its users are followed."""
        return self.model_copy(update={"window_days": max(self.longest_window, FOLLOWED_DAYS)})

    @property
    def is_stated_by_user(self) -> bool:
        """The file says that users were randomised, where others leave that to be assumed."""
        return self.unit is None and "unit" in self.model_fields_set

    @property
    def has_costs(self) -> bool:
        return any(variant.cost_per_user is not None for variant in self.variants.values())

    @property
    def primary_metric(self) -> str:
        return self.primary or ("profit" if self.has_costs else "conversion")

    @property
    def split_may_change(self) -> bool:
        return bool(self.splits or self.traffic.served or self.traffic.added)

    @property
    def has_one_even_split(self) -> bool:
        """Only then can users seen in two variants be left out without favouring an arm."""
        weights = {variant.weight for variant in self.variants.values()}
        return len(weights) <= 1 and not self.split_may_change
