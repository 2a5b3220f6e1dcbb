"""An experiment's users, from which the factorial models' sample for any day is cut."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import experiment_data
from liftline.experiments.roles import ReportedMetric
from liftline.experiments.settings import Experiment
from liftline.experiments.sums import view_of
from liftline.metrics.requests import Request
from liftline.metrics.sample import Sample
from liftline.metrics.summed import by_segment
from liftline.multivariate.dated_outcomes import Conversions, DatedOutcomes
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.outcomes import Outcomes
from liftline.multivariate.stats.sample import PatternSample, renumber, tally
from liftline.stats.arrays import Floats, Ints
from liftline.stats.triangle import Cells

_MOST_SEGMENT_VALUES = 20


class Segment(NamedTuple):
    attribute: str
    value: str


def pattern_requests(
    experiment: Experiment, metrics: Sequence[ReportedMetric], segments: Sequence[str] = ()
) -> Iterator[Request]:
    """What samples of these metrics need, beside the sums that every experiment has."""
    for metric in (each for each in metrics if each.adds_up and not each.definition.is_rate):
        series = Conversions(metric.definition, metric.definition.fixed_cap)
        for segment in (None, *segments):
            yield Request(replace(view_of(experiment, metric), segment=segment), series)


class PatternHistory:
    def __init__(self, patterns: Patterns, inputs: Inputs) -> None:
        experiment, data = patterns.experiment, experiment_data(patterns.experiment, inputs)
        self.data = data
        self._observed = observed = data.sample
        self._levels = patterns.levels
        # The split for a day is recommended on its eve.
        eves = np.maximum(np.array(patterns.change_days) - 1, 0)
        self.timeline = data.timeline.with_changes(eves)
        # Cells are sorted by pattern and day, so that no sum depends on the order of the rows.
        numbers = patterns.numbers(data.variants)
        order, cohorts = patterns.places(numbers).argsort(), observed.cohorts
        self._patterns, rank = np.asfortranarray(numbers[order]), order.argsort()
        days = int(cohorts.day.max(initial=0)) + 1
        keys, self._cohort_cell = np.unique(
            rank[cohorts.arm] * days + cohorts.day, return_inverse=True
        )
        self._keys, self._arm_keys = keys, rank * days
        self._pattern, self._day = np.divmod(keys, days)
        # A policy may have been followed without a log of it, so each day then stands alone.
        changes = np.unique(data.splits["day"].to_numpy(np.int64))
        fixed = experiment.traffic.policy == "fixed"
        self._stratum = np.searchsorted(changes, self._day, side="right") if fixed else self._day
        self._dated: dict[tuple[str, str | None], tuple[float, DatedOutcomes]] = {}
        self._caps: dict[tuple[str, int], float] = {}
        self._breakdown = cache(self._break_down)

    def arrivals(self, day: int) -> Sequence[Floats]:
        """For each factor, the users who first came on this day, by level."""
        cohorts = self._observed.cohorts
        rows = np.flatnonzero((cohorts.day == day) & (day < cohorts.left_on))
        shown = self._patterns[self._pattern[self._cohort_cell[rows]]]
        return [tally(shown[:, f], cohorts.users[rows], n) for f, n in enumerate(self._levels)]

    def segments(self, day: int) -> list[Segment]:
        """The commonest values of each attribute."""
        return [
            Segment(attribute, value)
            for attribute in self.data.experiment.segments
            for value in self._commonest(attribute, day)
        ]

    def sample(
        self, metric: ReportedMetric, day: int, segment: Segment | None = None
    ) -> PatternSample:
        counted = self._observed.cohorts.users_on(day)
        if segment:
            column = self.data.observations.cohorts[f"segment:{segment.attribute}"]
            counted *= column.array == segment.value
        users = tally(self._cohort_cell, counted, len(self._day))
        cells = np.flatnonzero(users)
        shown, pattern = renumber(self._pattern[cells], len(self._patterns))
        return PatternSample(
            levels=self._levels,
            window=metric.window,
            patterns=self._patterns.T.take(shown, axis=1).T,
            pattern=pattern,
            stratum=renumber(self._stratum[cells], 0)[1],
            age=np.minimum(day - self._day[cells], metric.window),
            users=users[cells],
            outcomes=self._outcomes(metric, day, segment).only(users > 0),
        )

    def _outcomes(self, metric: ReportedMetric, day: int, segment: Segment | None) -> Outcomes:
        sample, block, arms = self._observed, 0, self._observed.arms
        if segment:
            values, sample = self._breakdown(segment.attribute)
            block = values.index(segment.value)
        if (metric.name, day) not in self._caps:
            caps = metric.definition.caps(metric.narrowed(self._observed), np.array([day]))
            self._caps[metric.name, day] = caps[0]
        cap = self._caps[metric.name, day]
        key = (metric.name, segment.attribute if segment else None)
        if key not in self._dated or self._dated[key][0] != cap:
            narrowed = metric.narrowed(sample)
            dated = DatedOutcomes.of(narrowed, metric.definition, cap, self._cells_of)
            self._dated[key] = cap, dated
        return self._dated[key][1].as_of(day, range(block * arms, (block + 1) * arms))

    def _cells_of(self, rows: Cells) -> Ints:
        variant = rows.arm % self._observed.arms
        return np.searchsorted(self._keys, self._arm_keys[variant] + rows.day)

    def _commonest(self, attribute: str, day: int) -> list[str]:
        values = self.data.observations.cohorts[f"segment:{attribute}"].array
        users = tally(values.codes, self._observed.cohorts.users_on(day), len(values.categories))
        ranked = sorted(zip(-users[users > 0], values.categories[users > 0], strict=True))
        return [value for _, value in ranked[:_MOST_SEGMENT_VALUES]]

    def _break_down(self, attribute: str) -> tuple[list[str], Sample]:
        """The values that are common on some day, and a block of arms for each."""
        data, days = self.data, self.timeline.computed
        values = sorted({value for day in days for value in self._commonest(attribute, day)})
        return values, by_segment(data.sample, data.observations, data.variants, attribute, values)
