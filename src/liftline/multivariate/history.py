"""An experiment's users, from which the factorial models' sample for any day is cut."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import experiment_data
from liftline.experiments.roles import ReportedMetric
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.sample import Outcomes, PatternSample, renumber, tally
from liftline.stats.arrays import Bools, Floats, Ints
from liftline.stats.triangle import Cells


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
        self._amounts: dict[str, tuple[float, Floats]] = {}
        self._converters: dict[str, tuple[Cells, Ints, Floats]] = {}

    def arrivals(self, day: int) -> Sequence[Floats]:
        """For each factor, the users who first came on this day, by level."""
        cohorts = self._observed.cohorts
        rows = np.flatnonzero((cohorts.day == day) & (day < cohorts.left_on))
        shown = self._patterns[self._pattern[self._cohort_cell[rows]]]
        return [tally(shown[:, f], cohorts.users[rows], n) for f, n in enumerate(self._levels)]

    def sample(
        self, metric: ReportedMetric, day: int, among: tuple[Bools, Bools] | None = None
    ) -> PatternSample:
        """`among` picks rows of the observations' cohorts and events."""
        cohorts, (cohort_picked, event_picked) = self._observed.cohorts, among or (True, True)
        counted = (cohorts.day <= day) & (day < cohorts.left_on) & cohort_picked
        users = tally(self._cohort_cell, cohorts.users * counted, len(self._day))
        cells = np.flatnonzero(users)
        shown, pattern = renumber(self._pattern[cells], len(self._patterns))
        if among is None and metric.is_rate:
            outcomes = self._converted(metric, day)
        else:
            outcomes = self._outcomes(metric, day, event_picked)
        return PatternSample(
            levels=self._levels,
            window=metric.window,
            patterns=self._patterns.T.take(shown, axis=1).T,
            pattern=pattern,
            stratum=renumber(self._stratum[cells], 0)[1],
            age=np.minimum(day - self._day[cells], metric.window),
            users=users[cells],
            outcomes=replace(outcomes, cell=(np.cumsum(users > 0) - 1)[outcomes.cell]),
        )

    def _converted(self, metric: ReportedMetric, day: int) -> Outcomes:
        """One row stands for all the converters who differ in nothing."""
        if metric.name not in self._converters:
            cells, counts = metric.narrowed(self._observed).converters(metric.definition)
            self._converters[metric.name] = cells, self._cells_of(cells), counts
        cells, places, counts = self._converters[metric.name]
        rows = np.flatnonzero(cells.seen(np.array([day]))[:, 0])
        each = np.arange(len(rows))
        return Outcomes(places[rows], counts[rows], each, cells.lag[rows], np.ones(len(rows)))

    def _outcomes(self, metric: ReportedMetric, day: int, picked: Bools | bool) -> Outcomes:
        events, amounts = self._observed.cells, self._amounts_of(metric, day)
        rows = np.flatnonzero((amounts != 0) & picked)
        rows = rows[(events.known_on[rows] <= day) & (day < events.left_on[rows])]
        is_first = np.diff(self._observed.events.user[rows], prepend=-1) != 0
        cells, lag = self._event_cells[rows[is_first]], np.minimum(events.lag[rows], metric.window)
        return Outcomes(cells, np.ones(len(cells)), is_first.cumsum() - 1, lag, amounts[rows])

    @cached_property
    def _event_cells(self) -> Ints:
        return self._cells_of(self._observed.cells)

    def _cells_of(self, rows: Cells) -> Ints:
        return np.searchsorted(self._keys, self._arm_keys[rows.arm] + rows.day)

    def _amounts_of(self, metric: ReportedMetric, day: int) -> Floats:
        sample = metric.narrowed(self._observed)
        [cap] = metric.definition.caps(sample, np.array([day]))
        if metric.name not in self._amounts or self._amounts[metric.name][0] != cap:
            self._amounts[metric.name] = (cap, sample.outcomes(metric.definition, cap))
        return self._amounts[metric.name][1]
