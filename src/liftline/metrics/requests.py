"""Which sums are wanted of an experiment's rows, and the adding up of some users' rows for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from liftline.common.fingerprint import fingerprint
from liftline.metrics.observations import Observations
from liftline.metrics.sample import Sample
from liftline.metrics.series import Series
from liftline.metrics.tally import MetricTally, Tally
from liftline.metrics.user_totals import may_count
from liftline.stats.arrays import Floats, Ints
from liftline.stats.sums import Sums

_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class View:
    """One way to look at an experiment's rows."""

    window: int
    same_day: bool = False
    segment: str | None = None
    by_unit: bool = False

    def within(self, window: int, same_day: bool = False) -> View:
        return self if window >= self.window else replace(self, window=window, same_day=same_day)

    @property
    def columns(self) -> tuple[str, ...]:
        """Those whose values tell its arms apart."""
        segment = [f"segment:{self.segment}"] if self.segment else []
        return ("variant", *segment, *["unit"] * self.by_unit)


@dataclass(frozen=True)
class Request:
    """Sums that are kept up to date for an experiment."""

    view: View
    of: Series | Tally

    @cached_property
    def key(self) -> str:
        return fingerprint(repr(self.view), repr(self.of))

    @property
    def rows_needed(self) -> str:
        """A SQL condition. Leaving out the events that fail it changes none of these sums."""
        return may_count(self.of.metric) if isinstance(self.of, Series | MetricTally) else "true"


def label(*values: str) -> str:
    """Names an arm among sums, by its values in a view's columns."""
    return _SEPARATOR.join(values)


def labelled(rows: pd.DataFrame, columns: Iterable[str]) -> tuple[Ints, list[str]]:
    """Each row's place among the labels that occur, and those labels."""
    arrays = [rows[name].array for name in columns]
    shape = [max(len(array.categories), 1) for array in arrays]
    place, keys = pd.factorize(np.ravel_multi_index([array.codes for array in arrays], shape))
    codes = np.unravel_index(keys, shape)
    values = (array.categories[code].tolist() for array, code in zip(arrays, codes, strict=True))
    return place, list(map(label, *values))


def sample_of_events(
    events: pd.DataFrame, window: int, value_per_conversion: float | None
) -> Sample:
    """Enough to add up, though it has no cohorts."""
    seen = Observations(events.iloc[:0].assign(users=0), events)
    return Sample.of(seen, events["variant"].array.categories, window, value_per_conversion)


def sum_rows(
    events: pd.DataFrame,
    window: int,
    value_per_conversion: float | None,
    requests: Iterable[Request],
) -> Iterator[tuple[str, Sums]]:
    """By each request's key. `events` has whole users' rows under `window`."""
    narrowed = cache(sample_of_events(events, window, value_per_conversion).within)
    arms = cache(lambda columns: labelled(events, columns))

    @cache
    def series(window: int, same_day: bool, of: Series) -> tuple[Ints, Floats]:
        return of.of(narrowed(window, same_day))

    for request in requests:
        view, of = request.view, request.of
        sample = narrowed(view.window, view.same_day)
        if isinstance(of, Tally):
            yield request.key, of.summed(sample)
            continue
        arm, labels = arms(view.columns)
        made = sample.triangle_of(*series(view.window, view.same_day, of), arm, of.has_products)
        yield request.key, Sums(labels, made.cells, made.sums, made.products)
