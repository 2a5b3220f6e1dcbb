"""A large experiment's sample. It answers from stored sums, or else adds up a stream of rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from liftline.metrics.observations import NEVER, Observations
from liftline.metrics.requests import Request, View, label, labelled, sum_rows
from liftline.metrics.sample import Sample, cohorts_of, places
from liftline.metrics.series import Series, TriangleOf
from liftline.metrics.tally import Counts, Tally
from liftline.stats.arrays import Floats, Ints, pick
from liftline.stats.sums import Sums, totals_by_key
from liftline.stats.triangle import Cohorts, Triangle


class SummedObservations(Observations):
    """Its events are read only if something needs them."""

    def __init__(
        self,
        eventless: Observations,
        sums: Mapping[str, Sums],
        load: Callable[[int], pd.DataFrame],
        stream: Callable[[int], Iterable[pd.DataFrame]],
    ) -> None:
        """`load` gives the events of users who had enrolled by a day, and `stream` in chunks."""
        self.sums, self._eventless = dict(sums), eventless
        self._load, self._stream = load, stream
        vars(self).update({name: v for name, v in vars(eventless).items() if name != "events"})

    @property
    def events(self) -> pd.DataFrame:
        return self._load(NEVER)

    def enough_for(self, day: int) -> Observations:
        return self.instead(self._load(day))

    @property
    def no_events(self) -> pd.DataFrame:
        return self._eventless.events

    def chunks(self, enrolled_by: int = NEVER) -> Iterator[pd.DataFrame]:
        return chain([self.no_events], self._stream(enrolled_by))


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
    source = _Source(observations, window, value_per_conversion)
    arm_of = {label(variant): arm for arm, variant in enumerate(variants)}
    cohorts = cohorts_of(observations, variants)
    return SummedSample(source, View(window), len(variants), arm_of, cohorts, rows)


def by_segment(
    sample: Sample,
    observations: Observations,
    variants: Collection[str],
    attribute: str,
    segments: Collection[str],
) -> Sample:
    """From a sample of all the observations, a block of the variants for each of the segments."""
    count = len(segments) * len(variants)

    def arms(frame: pd.DataFrame) -> Ints:
        segment = places(frame[f"segment:{attribute}"], segments)
        variant = places(frame["variant"], variants)
        return np.where(np.minimum(segment, variant) >= 0, segment * len(variants) + variant, -1)

    def rows() -> Sample:
        return sample.regrouped(count, arms(observations.cohorts), arms(observations.events))

    if not isinstance(sample, SummedSample):
        return rows()
    cohorts = replace(sample.cohorts, arm=arms(observations.cohorts))
    labels = (label(variant, segment) for segment in segments for variant in variants)
    view, arm_of = replace(sample.view, segment=attribute), {n: a for a, n in enumerate(labels)}
    return SummedSample(sample.source, view, count, arm_of, pick(cohorts, cohorts.arm >= 0), rows)


class _Source:
    def __init__(
        self, observations: SummedObservations, window: int, value_per_conversion: float | None
    ) -> None:
        self.observations = observations
        self._window, self._value = window, value_per_conversion

    def sums(self, request: Request) -> Sums:
        """Those that are not stored cost a pass over the rows, and are kept for the run."""
        held, series = self.observations.sums, request.of
        if request.key not in held and isinstance(series, TriangleOf):
            # The sums for CUPED begin with the same series.
            wider = replace(request, of=replace(series, cuped=True))
            if wider.key in held:
                held[request.key] = held[wider.key].first_series(len(series.metric.measures))
        if request.key not in held:
            held |= self.added_up(self.observations.chunks(), [request])
        return held[request.key]

    def added_up(
        self, chunks: Iterable[pd.DataFrame], requests: Sequence[Request]
    ) -> dict[str, Sums]:
        parts = (sum_rows(events, self._window, self._value, requests) for events in chunks)
        return totals_by_key(chain.from_iterable(parts))


class SummedSample(Sample):
    """It gives the same answers as the sample of all its rows."""

    def __init__(
        self,
        source: _Source,
        view: View,
        arms: int,
        arm_of: Mapping[str, int],
        cohorts: Cohorts,
        load: Callable[[], Sample],
    ) -> None:
        """`arm_of` has the labels that it keeps."""
        self.source, self.view, self._arm_of, self._load = source, view, arm_of, load
        late_by = source.observations.late_by
        vars(self).update(arms=arms, window=view.window, cohorts=cohorts, late_by=late_by)

    @cached_property
    def rows(self) -> Sample:
        return self._load()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rows, name)

    def within(self, window: int, same_day: bool = False) -> Sample:
        if window >= self.window:
            return self
        view, load = self.view.within(window, same_day), lambda: self.rows.within(window, same_day)
        return SummedSample(self.source, view, self.arms, self._arm_of, self.cohorts, load)

    def regrouped(self, arms: int, of_cohorts: Ints, of_events: Ints) -> Sample:
        return self.rows.regrouped(arms, of_cohorts, of_events)

    def of_values(self, rows: Ints, values: Floats) -> Sample:
        return self.rows.of_values(rows, values)

    def merged(self, arms: int, of_arms: Ints) -> Sample:
        arm_of = {name: new for name, arm in self._arm_of.items() if (new := of_arms[arm]) >= 0}
        cohorts = replace(self.cohorts, arm=of_arms[self.cohorts.arm])
        cohorts, load = pick(cohorts, cohorts.arm >= 0), lambda: self.rows.merged(arms, of_arms)
        return SummedSample(self.source, self.view, arms, arm_of, cohorts, load)

    def summed(self, series: Series) -> Triangle:
        sums = self.source.sums(Request(self.view, series))
        return Triangle(self.arms, self.window, self.cohorts, *sums.by_arm(self._arm_of))

    def count(self, tally: Tally) -> Counts:
        request, observations = Request(self.view, tally), self.source.observations
        if len(self.cohorts.arm) == len(observations.cohorts):
            return Counts(self.source.sums(request))
        kept = map(self._own, observations.chunks())
        return Counts(self.source.added_up(kept, [request])[request.key])

    def _own(self, events: pd.DataFrame) -> pd.DataFrame:
        place, labels = labelled(events, self.view.columns)
        return events[np.array([name in self._arm_of for name in labels], bool)[place]]
