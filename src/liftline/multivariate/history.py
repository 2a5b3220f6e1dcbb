"""An experiment's users, from which the factorial models' sample for any day is cut."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from liftline.engine.analysis import Inputs
from liftline.experiments.experiment_data import experiment_data
from liftline.experiments.roles import ReportedMetric
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.sample import Outcomes, PatternSample, renumber, tally
from liftline.stats.arrays import Bools, Floats, Ints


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
        places, cohorts, events = patterns.places(numbers), observed.cohorts, observed.cells
        order = places.argsort()
        self._patterns, rank = np.asfortranarray(numbers[order]), order.argsort()
        days = int(cohorts.day.max(initial=0)) + 1
        keys, self._cohort_cell = np.unique(
            rank[cohorts.arm] * days + cohorts.day, return_inverse=True
        )
        self._event_cell = np.searchsorted(keys, rank[events.arm] * days + events.day)
        self._pattern, self._day = np.divmod(keys, days)
        # A policy may have been followed without a log of it, so each day then stands alone.
        changes = np.unique(data.splits["day"].to_numpy(np.int64))
        fixed = experiment.traffic.policy == "fixed"
        self._stratum = np.searchsorted(changes, self._day, side="right") if fixed else self._day
        self._amounts: dict[str, tuple[float, Floats]] = {}
        self._converters: dict[str, tuple[Ints, Floats]] = {}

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
        cohorts, events = self._observed.cohorts, self._observed.cells
        cohort_picked, event_picked = among or (True, True)
        counted = (cohorts.day <= day) & (day < cohorts.left_on) & cohort_picked
        users = tally(self._cohort_cell, cohorts.users * counted, len(self._day))
        cells = np.flatnonzero(users)
        shown, pattern = renumber(self._pattern[cells], len(self._patterns))
        amounts = self._amounts_of(metric, day)
        if among is None and metric.is_rate:
            rows, copies = self._alike(metric.name, amounts)
        else:
            rows = np.flatnonzero((amounts != 0) & event_picked)
            copies = np.ones(len(rows))
        known = (events.known_on[rows] <= day) & (day < events.left_on[rows])
        rows, copies = rows[known], copies[known]
        is_first = np.diff(self._observed.events.user[rows], prepend=-1) != 0
        cell = (np.cumsum(users > 0) - 1)[self._event_cell[rows[is_first]]]
        lag = np.minimum(events.lag[rows], metric.window)
        return PatternSample(
            levels=self._levels,
            window=metric.window,
            patterns=self._patterns.T.take(shown, axis=1).T,
            pattern=pattern,
            stratum=renumber(self._stratum[cells], 0)[1],
            age=np.minimum(day - self._day[cells], metric.window),
            users=users[cells],
            outcomes=Outcomes(cell, copies[is_first], is_first.cumsum() - 1, lag, amounts[rows]),
        )

    def _alike(self, metric: str, amounts: Floats) -> tuple[Ints, Floats]:
        """One row for the converters who differ in nothing, and how many it stands for."""
        if metric not in self._converters:
            events, rows = self._observed.cells, np.flatnonzero(amounts)
            never = self.timeline.asked[-1] + 1
            days = (np.minimum(days[rows], never) for days in (events.known_on, events.left_on))
            traits = (self._event_cell[rows], events.lag[rows], *days)
            sizes = (len(self._day) + 1, self._observed.window + 1, never + 1, never + 1)
            group, keys = pd.factorize(np.ravel_multi_index(traits, sizes), sort=True)
            examples = np.empty(len(keys), np.int64)
            examples[group] = rows
            self._converters[metric] = examples, np.bincount(group).astype(float)
        return self._converters[metric]

    def _amounts_of(self, metric: ReportedMetric, day: int) -> Floats:
        sample = metric.narrowed(self._observed)
        [cap] = metric.definition.caps(sample, np.array([day]))
        if metric.name not in self._amounts or self._amounts[metric.name][0] != cap:
            self._amounts[metric.name] = (cap, sample.outcomes(metric.definition, cap))
        return self._amounts[metric.name][1]
