"""An experiment's observations as arrays, and from those any metric's lag triangle."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liftline.metrics.measures import Measure
from liftline.metrics.metric import Metric
from liftline.metrics.observations import Observations
from liftline.metrics.units import Units
from liftline.sources.refunds import names_a_refund
from liftline.stats.arrays import Bools, Floats, Ints, pick
from liftline.stats.triangle import Cells, Cohorts, Triangle, build_triangle


@dataclass(frozen=True)
class Events:
    """Conversions, sorted by user and then by time."""

    user: Ints
    elapsed_days: Floats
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

    @classmethod
    def of(
        cls,
        observations: Observations,
        variants: Collection[str],
        window: int,
        value_per_conversion: float | None = None,
    ) -> Sample:
        """Arms are numbered as in `variants`. Users of any other variant get arm −1."""
        cohorts, events = observations.cohorts, observations.events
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
            Cohorts(
                places(cohorts["variant"], variants),
                integers(cohorts["day"]),
                integers(cohorts["left_on"]),
                cohorts["users"].to_numpy(np.float64),
            ),
            Events(integers(events["user"]), elapsed, names.codes, value, is_refund, sign != 0),
            Cells(arm, day, lag, known_on, integers(events["left_on"])),
            names.categories,
            observations.late_by,
            Units.of(observations) if "unit" in cohorts else None,
        )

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
        )

    def merged(self, arms: int, of_arms: Ints) -> Sample:
        """Gives every arm a new one, and drops those whose new one is negative."""
        return self.regrouped(arms, of_arms[self.cohorts.arm], of_arms[self.cells.arm])

    def users_on(self, day: int) -> Floats:
        """Each arm's users as of a day."""
        users = np.bincount(self.cohorts.arm, self.cohorts.users_on(day), self.arms)
        return users.astype(np.float64)

    def triangle(self, metric: Metric, cap: float = 0, cuped: bool = False) -> Triangle:
        """A series for each of the metric's measures; with `cuped`, again for before enrolment."""
        elapsed = self.events.elapsed_days
        periods = [metric.in_window(elapsed), *([elapsed < 0] if cuped else [])]
        series = [
            self.amounts(measure, period, cap) for period in periods for measure in metric.measures
        ]
        rows = _where(np.any(series, axis=0) & (self.cells.arm >= 0))
        return build_triangle(
            pick(self.cohorts, _where(self.cohorts.arm >= 0)),
            pick(self.cells, rows),
            self.events.user[rows],
            np.array([amounts[rows] for amounts in series]).T,
            arms=self.arms,
            window=self.window,
        )

    def matching(self, measure: Measure, period: Bools) -> Bools:
        """A refund lowers revenue, but is counted only by a measure that names its event."""
        if not measure.event:
            return period if measure.reads_values else period & ~self.events.is_refund
        wanted: Bools = np.append(self.event_names.isin(measure.event), False)
        return period & wanted[self.events.event]

    def ever_counted(self, metric: Metric, measure: Measure) -> Bools:
        """The events that add to a measure of the metric on some day."""
        in_time = self.cells.known_on < self.cells.left_on
        return self.matching(measure, metric.in_window(self.events.elapsed_days) & in_time)

    def outcomes(self, metric: Metric, cap: float) -> Floats:
        """What each event adds to its user's total, for a metric that adds up."""
        (measure,) = metric.measures
        return self.amounts(measure, metric.in_window(self.events.elapsed_days), cap)

    def amounts(self, measure: Measure, period: Bools, cap: float = 0) -> Floats:
        """What each event adds to its user's total."""
        rows = _where(self.matching(measure, period))
        user = self.events.user[rows]
        amounts = np.zeros(len(period))
        added = measure.added(user, self.events.value[rows])
        if cap:
            after = pd.Series(added).groupby(user, sort=False).cumsum().to_numpy()
            added = np.clip(after, -cap, cap) - np.clip(after - added, -cap, cap)
        amounts[rows] = added
        return amounts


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
