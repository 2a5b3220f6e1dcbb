"""A large experiment's sample, which answers from stored sums and loads rows only if it must."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from liftline.common.fingerprint import fingerprint
from liftline.metrics.metric import Metric
from liftline.metrics.observations import NEVER, Observations
from liftline.metrics.sample import Sample, cohorts_of, places
from liftline.metrics.tally import Counts, Tally
from liftline.stats.arrays import Floats, Ints, pick
from liftline.stats.sums import Sums
from liftline.stats.triangle import Cells, Cohorts, Triangle


@dataclass(frozen=True)
class View:
    """One way to look at an experiment's rows."""

    window: int
    same_day: bool = False
    segment: str | None = None

    def within(self, window: int, same_day: bool = False) -> View:
        return self if window >= self.window else replace(self, window=window, same_day=same_day)


@dataclass(frozen=True)
class TriangleOf:
    metric: Metric
    cap: float
    cuped: bool


@dataclass(frozen=True)
class Request:
    """Sums that are kept up to date for an experiment."""

    view: View
    of: TriangleOf | Tally

    @cached_property
    def key(self) -> str:
        return fingerprint(repr(self.view), repr(self.of))


class SummedObservations(Observations):
    """Its events are loaded only if something needs them."""

    def __init__(
        self,
        eventless: Observations,
        sums: Mapping[str, Sums],
        load: Callable[[int], pd.DataFrame],
    ) -> None:
        """`load` gives the events of the users who had enrolled by a day."""
        self.sums, self._eventless, self._load = sums, eventless, load
        vars(self).update({name: v for name, v in vars(eventless).items() if name != "events"})

    @property
    def events(self) -> pd.DataFrame:
        return self._load(NEVER)

    def enough_for(self, day: int) -> Observations:
        return self.instead(self._load(day))

    @property
    def no_events(self) -> pd.DataFrame:
        return self._eventless.events


def _labels(variants: int, segments: Iterable[str]) -> list[str]:
    return [f"{variant} {segment}" for segment in segments for variant in range(variants)]


def sum_rows(
    events: pd.DataFrame, sample: Sample, requests: Iterable[Request]
) -> Iterator[tuple[str, Sums]]:
    """By each request's key. `sample` is made from `events`, and needs no cohorts."""
    series: dict[tuple[int, bool, TriangleOf], tuple[Ints, Floats]] = {}
    for request in requests:
        view, of = request.view, request.of
        narrowed = sample.within(view.window, view.same_day)
        if isinstance(of, Tally):
            yield request.key, of.summed(narrowed)
            continue
        if (key := (view.window, view.same_day, of)) not in series:
            series[key] = narrowed.series(of.metric, of.cap, of.cuped)
        arm, segments = narrowed.cells.arm, [""]
        if view.segment:
            column = events[f"segment:{view.segment}"].array
            arm, segments = column.codes.astype(np.int64) * sample.arms + arm, column.categories
        labels = _labels(sample.arms, segments)
        made = narrowed.triangle_of(*series[key], arm)
        yield request.key, Sums(labels, made.cells, made.sums, made.products)


def sample_of(
    observations: Observations,
    variants: Collection[str],
    window: int,
    value_per_conversion: float | None = None,
) -> Sample:
    """As `Sample.of`, but from the observations' sums if they have any."""

    def rows() -> Sample:
        return Sample.of(observations, variants, window, value_per_conversion)

    if not isinstance(observations, SummedObservations):
        return rows()
    labels, cohorts = _labels(len(variants), [""]), cohorts_of(observations, variants)
    return SummedSample(
        observations.sums, View(window), labels, cohorts, observations.late_by, rows
    )


def by_segment(
    sample: Sample,
    observations: Observations,
    variants: Collection[str],
    attribute: str,
    segments: Collection[str],
) -> Sample:
    """From a sample of all the observations, a block of the variants for each of the segments."""

    def arms(frame: pd.DataFrame) -> Ints:
        segment = places(frame[f"segment:{attribute}"], segments)
        variant = places(frame["variant"], variants)
        return np.where(np.minimum(segment, variant) >= 0, segment * len(variants) + variant, -1)

    def rows() -> Sample:
        count = len(segments) * len(variants)
        return sample.regrouped(count, arms(observations.cohorts), arms(observations.events))

    if not isinstance(sample, SummedSample):
        return rows()
    cohorts = replace(sample.cohorts, arm=arms(observations.cohorts))
    view, labels = replace(sample.view, segment=attribute), _labels(len(variants), segments)
    cohorts = pick(cohorts, cohorts.arm >= 0)
    return SummedSample(sample.sums, view, labels, cohorts, sample.late_by, rows)


class SummedSample(Sample):
    """Whatever the sums cannot answer is asked of `rows`, so they change no result."""

    def __init__(
        self,
        sums: Mapping[str, Sums],
        view: View,
        labels: Sequence[str],
        cohorts: Cohorts,
        late_by: Mapping[int, int],
        load: Callable[[], Sample],
    ) -> None:
        self.sums, self.view, self._labels, self._load = sums, view, labels, load
        known = {"arms": len(labels), "window": view.window, "cohorts": cohorts, "late_by": late_by}
        vars(self).update(known)

    @cached_property
    def rows(self) -> Sample:
        return self._load()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rows, name)

    def within(self, window: int, same_day: bool = False) -> Sample:
        if window >= self.window:
            return self
        view, load = self.view.within(window, same_day), lambda: self.rows.within(window, same_day)
        return SummedSample(self.sums, view, self._labels, self.cohorts, self.late_by, load)

    def regrouped(self, arms: int, of_cohorts: Ints, of_events: Ints) -> Sample:
        return self.rows.regrouped(arms, of_cohorts, of_events)

    def of_values(self, rows: Ints, values: Floats) -> Sample:
        return self.rows.of_values(rows, values)

    def merged(self, arms: int, of_arms: Ints) -> Sample:
        if arms == self.arms and np.array_equal(of_arms, np.arange(arms)):
            return self
        return self.rows.merged(arms, of_arms)

    def triangle(self, metric: Metric, cap: float = 0, cuped: bool = False) -> Triangle:
        sums = self.sums.get(Request(self.view, TriangleOf(metric, cap, cuped)).key)
        if sums is None:
            return self.rows.triangle(metric, cap, cuped)
        sums = sums.arranged(self._labels)
        return Triangle(
            self.arms, self.window, self.cohorts, sums.cells, sums.values, sums.products
        )

    def converters(self, rate: Metric) -> tuple[Cells, Floats]:
        for cuped in (False, True):
            if sums := self.sums.get(Request(self.view, TriangleOf(rate, 0, cuped)).key):
                sums = sums.arranged(self._labels)
                met = sums.values[:, 0] > 0
                return pick(sums.cells, met), sums.values[met, 0]
        return self.rows.converters(rate)

    def count(self, tally: Tally) -> Counts:
        sums = self.sums.get(Request(self.view, tally).key)
        return self.rows.count(tally) if sums is None else Counts(sums)
