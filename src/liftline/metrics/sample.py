"""An experiment's observations as arrays, and from those any metric's lag triangle."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from liftline.metrics.measures import Measure
from liftline.metrics.metric import Metric
from liftline.metrics.names import names_a_cart, names_a_sale
from liftline.metrics.observations import Observations
from liftline.metrics.readings import ReadRows
from liftline.metrics.series import Series, TriangleOf
from liftline.metrics.tally import Counts, Tally
from liftline.metrics.units import Units
from liftline.sources.refunds import names_a_refund
from liftline.stats.arrays import Bools, Floats, Ints, pick
from liftline.stats.triangle import Cells, Cohorts, Triangle, build_triangle

if TYPE_CHECKING:
    from liftline.metrics.requests import Request


@dataclass(frozen=True)
class Events:
    """Conversions, sorted by user and then by time."""

    user: Ints
    elapsed_days: Floats
    """NaN past the sample's window."""
    event: Ints
    """A place in `Sample.event_names`, or −1."""
    value: Floats
    """Revenue, else the experiment's value per conversion, else NaN."""
    is_refund: Bools
    is_unconverted: Bools
    """Its value is in a currency that has no exchange rate."""


@dataclass(frozen=True)
class Sample:
    arms: int
    window: int
    cohorts: Cohorts
    events: Events
    cells: Cells
    """Where each event falls. One from before enrolment has lag 0."""
    event_names: pd.Index
    late_by: Mapping[int, int]
    """As in `Observations`."""
    units: Units | None = None
    """None where users were randomised one by one."""
    readings: Mapping[str, ReadRows] = field(default_factory=dict)
    """By each `Reading`'s key."""

    @classmethod
    def of(
        cls,
        observations: Observations,
        variants: Collection[str],
        window: int,
        value_per_conversion: float | None = None,
    ) -> Sample:
        """Arms are numbered as in `variants`. Users of any other variant get arm −1."""
        events = observations.events
        day, lag = integers(events["day"]), np.maximum(integers(events["lag"]), 0)
        value = events["revenue"].to_numpy(np.float64, na_value=np.nan)
        names = events["event"].array
        is_refund_name = [names_a_refund(str(name)) for name in names.categories]
        sign = np.full(len(value), events.get("unconverted_sign", 0))
        is_refund = (value < 0) | (sign < 0) | np.array([*is_refund_name, False])[names.codes]
        if value_per_conversion:
            assumed = np.where(is_refund, -value_per_conversion, value_per_conversion)
            value = np.where(np.isnan(value), assumed, value)
        elapsed = events["elapsed_days"].to_numpy(np.float64)
        known_on = np.maximum(integers(events["valid_from"]), day + lag)
        arm = places(events["variant"], variants)
        return cls(
            len(variants),
            window,
            cohorts_of(observations, variants),
            Events(integers(events["user"]), elapsed, names.codes, value, is_refund, sign != 0),
            Cells(arm, day, lag, known_on, integers(events["left_on"])),
            names.categories,
            observations.late_by,
            Units.of(observations) if "unit" in observations.cohorts else None,
            ReadRows.by_key(events),
        )

    @property
    def with_rows(self) -> Sample:
        """For what cannot be worked out from sums."""
        return self

    def parts(self, enrolled_by: int) -> Iterator[Sample]:
        """As `Observations.chunks`. Their events are in memory, but they may lack cohorts."""
        yield self

    def prepare(self, requests: Iterable[Request]) -> None:
        """A hint that these sums will be asked for, so that one pass over the rows can do."""

    def within(self, window: int, same_day: bool = False) -> Sample:
        """Under a shorter window, with the same rows. `same_day` ends it with the click's day."""
        if window >= self.window:
            return self
        elapsed, lag = self.events.elapsed_days, self.cells.lag
        is_past = lag > 0 if same_day else elapsed > window
        return replace(
            self,
            window=window,
            events=replace(self.events, elapsed_days=np.where(is_past, np.nan, elapsed)),
            cells=replace(self.cells, lag=np.minimum(lag, window)),
        )

    def of_values(self, rows: Ints, values: Floats) -> Sample:
        """The same users, with these values in place of these events, and none still to come."""
        plain, cells = np.full(len(rows), False), pick(self.cells, rows)
        user, elapsed = self.events.user[rows], self.events.elapsed_days[rows]
        return replace(
            self,
            window=0,
            events=Events(user, elapsed, np.full(len(rows), -1), values, plain, plain),
            cells=replace(cells, lag=np.zeros_like(cells.lag)),
            late_by={},
            units=self.units and self.units.only(slice(None), rows),
            readings={},
        )

    def enrolled_by(self, day: int) -> Sample:
        arms = (np.where(rows.day <= day, rows.arm, -1) for rows in (self.cohorts, self.cells))
        return self.regrouped(self.arms, *arms)

    def regrouped(self, arms: int, of_cohorts: Ints, of_events: Ints) -> Sample:
        """Gives every row a new arm, and drops those whose arm is negative."""
        enrolled, kept = _where(of_cohorts >= 0), _where(of_events >= 0)
        return replace(
            self,
            arms=arms,
            cohorts=pick(replace(self.cohorts, arm=of_cohorts), enrolled),
            events=pick(self.events, kept),
            cells=pick(replace(self.cells, arm=of_events), kept),
            units=self.units and self.units.only(enrolled, kept),
            readings={key: pick(read, kept) for key, read in self.readings.items()},
        )

    def merged(self, arms: int, of_arms: Ints) -> Sample:
        """Gives every arm a new one, and drops those whose new one is negative."""
        return self.regrouped(arms, of_arms[self.cohorts.arm], of_arms[self.cells.arm])

    def by_unit(self) -> tuple[Ints, Ints, Sample]:
        """Each pair of a unit and an arm that has users, and the sample whose arms they are."""
        assert self.units
        pairs = ((self.units.of_cohorts, self.cohorts.arm), (self.units.of_events, self.cells.arm))
        keys = [np.where(arm >= 0, unit * self.arms + arm, -1) for unit, arm in pairs]
        found = np.unique(keys[0][keys[0] >= 0])
        rows = (np.where(key >= 0, np.searchsorted(found, key), -1) for key in keys)
        return *np.divmod(found, self.arms), self.regrouped(len(found), *rows)

    def users_on(self, day: int) -> Floats:
        """Each arm's users as of a day."""
        users = np.bincount(self.cohorts.arm, self.cohorts.users_on(day), self.arms)
        return users.astype(np.float64)

    def triangle(self, metric: Metric, cap: float = 0, cuped: bool = False) -> Triangle:
        return self.summed(TriangleOf(metric, cap, cuped))

    def summed(self, series: Series) -> Triangle:
        return self.triangle_of(*series.of(self), self.cells.arm, series.has_products)

    def series(self, metric: Metric, cap: float, cuped: bool) -> tuple[Ints, Floats]:
        """The events that add anything, and what: for each measure, then again for CUPED."""
        elapsed = self.events.elapsed_days
        periods = [metric.in_window(elapsed), *([elapsed < 0] if cuped else [])]
        series = [
            self.amounts(measure, period, cap) for period in periods for measure in metric.measures
        ]
        rows = np.flatnonzero(np.any(series, axis=0) & (self.cells.arm >= 0))
        return rows, np.array([amounts[rows] for amounts in series]).T

    def triangle_of(self, rows: Ints, series: Floats, arm: Ints, has_products: bool) -> Triangle:
        return build_triangle(
            pick(self.cohorts, _where(self.cohorts.arm >= 0)),
            pick(replace(self.cells, arm=arm), rows),
            self.events.user[rows] if has_products else None,
            series,
            arms=self.arms,
            window=self.window,
        )

    def count(self, tally: Tally) -> Counts:
        return Counts(tally.summed(self))

    def selected(self, measure: Measure, period: Bools) -> Bools:
        """The events of the period that a measure is about, whether or not they have a value."""
        rows = period & self._is_named(measure.event.__contains__) if measure.event else period
        if not measure.reads_values or not (measure.event or measure.is_money):
            rows = rows & self.occurrences(measure)
        read = self.readings[measure.reading.key] if measure.reading else None
        if not (measure.reads_values and measure.less_refunds):
            return rows & read.matches if read else rows
        refunds = period & self.events.is_refund & ~self._is_named(names_a_cart)
        if read is None:
            return rows | refunds
        follows = self._as_last_order(rows & ~self.events.is_refund, read.matches)
        return (rows | refunds) & read.matches | refunds & read.is_undecided & follows

    def matching(self, measure: Measure, period: Bools) -> Bools:
        """Those that count. A blank in the column that a measure names is no zero."""
        rows = self.selected(measure, period)
        return rows & ~np.isnan(self.values(measure)) if measure.value else rows

    def occurrences(self, measure: Measure) -> Bools:
        """A refund is an event only under a name of its own, to a measure that names it."""
        is_own = self._is_named(lambda name: name in measure.event and not names_a_sale(name))
        return ~self.events.is_refund | is_own

    def values(self, measure: Measure) -> Floats:
        """What each event is worth to the measure; NaN where it has no value."""
        if measure.reading is None:
            return self.events.value
        amount = self.readings[measure.reading.key].amount
        return amount if measure.column else amount * self.events.value

    def ever_in_window(self, metric: Metric) -> Bools:
        """The events that count on some day."""
        in_time = self.cells.known_on < self.cells.left_on
        return metric.in_window(self.events.elapsed_days) & in_time

    def ever_counted(self, metric: Metric, measure: Measure) -> Bools:
        return measure.rows(self, self.ever_in_window(metric))

    def _is_named(self, fits: Callable[[str], bool]) -> Bools:
        found: Bools = np.array([*map(fits, self.event_names), False])[self.events.event]
        return found

    def _as_last_order(self, orders: Bools, matches: Bools) -> Bools:
        """For each event, whether its user's latest order so far matches."""
        last = np.maximum.accumulate(np.where(orders, np.arange(len(orders)), -1))
        same_user: Bools = (last >= 0) & (self.events.user[last] == self.events.user)
        return same_user & matches[last]

    def outcomes(self, metric: Metric, cap: float) -> Floats:
        """What each event adds to its user's total, for a metric that adds up."""
        (measure,) = metric.measures
        return self.amounts(measure, metric.in_window(self.events.elapsed_days), cap)

    def amounts(self, measure: Measure, period: Bools, cap: float = 0) -> Floats:
        """What each event adds to its user's total."""
        rows = _where(measure.rows(self, period))
        user = self.events.user[rows]
        amounts = np.zeros(len(period))
        added = measure.added(user, self.values(measure)[rows])
        if cap:
            after = pd.Series(added).groupby(user, sort=False).cumsum().to_numpy()
            added = np.clip(after, -cap, cap) - np.clip(after - added, -cap, cap)
        amounts[rows] = added
        return amounts


def cohorts_of(observations: Observations, variants: Collection[str]) -> Cohorts:
    rows = observations.cohorts
    arm, users = places(rows["variant"], variants), rows["users"].to_numpy(np.float64)
    return Cohorts(arm, integers(rows["day"]), integers(rows["left_on"]), users)


def integers(column: pd.Series) -> Ints:
    values: Ints = column.to_numpy(np.int64)
    return values


def places(column: pd.Series, names: Collection[str]) -> Ints:
    """Each row's place in `names`, or −1, for a categorical column."""
    values = column.array
    found: Ints = np.append(pd.Index(names).get_indexer(values.categories), -1)[values.codes]
    return found


def _where(mask: Bools) -> Ints | slice:
    """An index that copies nothing when every row is kept."""
    return slice(None) if mask.all() else np.flatnonzero(mask)
