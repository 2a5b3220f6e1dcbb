"""A large experiment's sample. It answers from stored sums, or else adds up a stream of rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from liftline.metrics.observations import NEVER, Observations
from liftline.metrics.requests import Request, View, label, labelled, sample_of_events, sum_rows
from liftline.metrics.sample import Sample, places
from liftline.metrics.series import Series, TriangleOf
from liftline.metrics.tally import Counts, Tally
from liftline.stats.arrays import Ints
from liftline.stats.sums import Sums, totals_by_key
from liftline.stats.triangle import Triangle


class SummedObservations(Observations):
    """Its events are read only if something needs them."""

    def __init__(
        self,
        eventless: Observations,
        sums: Mapping[str, Sums],
        load: Callable[[], pd.DataFrame],
        stream: Callable[[int], Iterable[pd.DataFrame]],
    ) -> None:
        """`load` gives all events; `stream`, in chunks, those of users enrolled by a day."""
        self.sums, self._eventless = dict(sums), eventless
        self._load, self._stream = load, stream
        vars(self).update({name: v for name, v in vars(eventless).items() if name != "events"})

    @property
    def events(self) -> pd.DataFrame:
        return self._load()

    def without(self, user_ids: Collection[str], enrolled_by: int) -> Observations:
        """Its sums are added up anew: taking away a huge amount would leave only rounding."""

        def others(events: pd.DataFrame) -> pd.DataFrame:
            return events[~events["user_id"].isin(user_ids)]

        def stream(day: int) -> Iterable[pd.DataFrame]:
            return map(others, self._stream(min(day, enrolled_by)))

        return SummedObservations(self._eventless, {}, lambda: others(self.events), stream)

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

    def of(rows: Observations) -> Sample:
        return Sample.of(rows, variants, window, value_per_conversion)

    if not isinstance(observations, SummedObservations):
        return of(observations)
    source = _Source(observations, window, value_per_conversion)
    arm_of = {label(variant): arm for arm, variant in enumerate(variants)}
    eventless = of(observations.instead(observations.no_events))
    return SummedSample(source, View(window), arm_of, eventless, lambda: of(observations))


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
        whole = sample.with_rows
        return whole.regrouped(count, arms(observations.cohorts), arms(observations.events))

    if not isinstance(sample, SummedSample):
        return rows()
    eventless = sample.eventless.regrouped(count, arms(observations.cohorts), np.zeros(0, np.int64))
    labels = (label(variant, segment) for segment in segments for variant in variants)
    view, arm_of = replace(sample.view, segment=attribute), {n: a for a, n in enumerate(labels)}
    return SummedSample(sample.source, view, arm_of, eventless, rows)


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
        self.prepare([request])
        return held[request.key]

    def prepare(self, requests: Iterable[Request]) -> None:
        held = self.observations.sums
        if missing := {request.key: request for request in requests if request.key not in held}:
            held |= self.added_up(self.observations.chunks(), list(missing.values()))

    def sample(self, events: pd.DataFrame, view: View) -> Sample:
        whole = sample_of_events(events, self._window, self._value)
        return whole.within(view.window, view.same_day)

    def added_up(
        self, chunks: Iterable[pd.DataFrame], requests: Sequence[Request]
    ) -> dict[str, Sums]:
        parts = (sum_rows(events, self._window, self._value, requests) for events in chunks)
        return totals_by_key(chain.from_iterable(parts))


class SummedSample(Sample):
    """It gives the same sums as the sample of all its rows, but has no events: see `with_rows`."""

    def __init__(
        self,
        source: _Source,
        view: View,
        arm_of: Mapping[str, int],
        eventless: Sample,
        load: Callable[[], Sample],
    ) -> None:
        """`arm_of` has the labels that it keeps, and `eventless` all that cohorts can tell."""
        self.source, self.view, self.eventless = source, view, eventless
        self._arm_of, self._load = arm_of, load
        for name in ("arms", "window", "cohorts", "late_by", "units"):
            vars(self)[name] = getattr(eventless, name)

    @cached_property
    def with_rows(self) -> Sample:
        return self._load()

    def parts(self, enrolled_by: int) -> Iterator[Sample]:
        for events in self.source.observations.chunks(enrolled_by):
            yield self.source.sample(self._own(events), self.view)

    def prepare(self, requests: Iterable[Request]) -> None:
        self.source.prepare(requests)

    def within(self, window: int, same_day: bool = False) -> Sample:
        if window >= self.window:
            return self
        view = self.view.within(window, same_day)
        return self._changed(view, self._arm_of, lambda rows: rows.within(window, same_day))

    def merged(self, arms: int, of_arms: Ints) -> Sample:
        arm_of = {name: new for name, arm in self._arm_of.items() if (new := of_arms[arm]) >= 0}
        return self._changed(self.view, arm_of, lambda rows: rows.merged(arms, of_arms))

    def by_unit(self) -> tuple[Ints, Ints, Sample]:
        assert self.units
        unit, arm, eventless = self.eventless.by_unit()
        names = self.units.names.to_numpy(object)[unit]
        arm_of = {
            label(whole, names[row]): row
            for whole, place in self._arm_of.items()
            for row in np.flatnonzero(arm == place).tolist()
        }
        view, load = replace(self.view, by_unit=True), lambda: self.with_rows.by_unit()[2]
        return unit, arm, SummedSample(self.source, view, arm_of, eventless, load)

    def _changed(
        self, view: View, arm_of: Mapping[str, int], change: Callable[[Sample], Sample]
    ) -> Sample:
        eventless = change(self.eventless)
        return SummedSample(self.source, view, arm_of, eventless, lambda: change(self.with_rows))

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
