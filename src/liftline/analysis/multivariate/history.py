"""An experiment's users, from which the factorial models' sample for any day is cut."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from liftline.analysis.contract import Inputs
from liftline.analysis.experiments.evidence import gather
from liftline.analysis.experiments.metrics import ReportedMetric
from liftline.analysis.experiments.valuation import value_metric
from liftline.analysis.multivariate.daily_rows import Stretch, stretches
from liftline.analysis.multivariate.patterns import Patterns
from liftline.stats.arrays import Bools, Floats, Ints
from liftline.stats.factorial.sample import Outcomes, Sample, renumber, tally

ADDITIVE = ("rate", "sum", "count", "retention")
_YES_OR_NO = ("rate", "retention")


class History:
    def __init__(self, patterns: Patterns, inputs: Inputs) -> None:
        experiment, evidence = patterns.experiment, gather(patterns.experiment, inputs)
        self.evidence = evidence
        self._observed = observed = evidence.sample
        self._levels, self._start, self._asked = patterns.levels, experiment.start, inputs.days
        eves = np.maximum(np.array(patterns.change_days) - 1, 0)
        long_enough = evidence.first_enrolment_day + max(experiment.decision.min_days - 1, 0)
        self._dated = np.append(eves, [long_enough, evidence.last_enrolment_day + observed.window])
        # Cells are sorted by pattern and day, so that no sum depends on the order of the rows.
        numbers = patterns.numbers(evidence.variants)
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
        changes = np.unique(evidence.splits["day"].to_numpy(np.int64))
        fixed = experiment.traffic.policy == "fixed"
        self._stratum = np.searchsorted(changes, self._day, side="right") if fixed else self._day
        self._amounts: dict[str, tuple[float | None, Floats]] = {}
        self._converters: dict[str, tuple[Ints, Floats]] = {}

    def stretches(self) -> list[Stretch]:
        """The days asked for, grouped by the last day on which anything changed."""
        cohorts, events = self._observed.cohorts, self._observed.cells
        ageing = np.unique(self._day)[:, None] + np.arange(self._observed.window + 1)
        changes = np.concatenate([self._dated, ageing.ravel(), cohorts.left_on, events.known_on])
        changes = changes[changes <= (self._asked[-1] - self._start).days]
        return list(stretches(self._start, self._asked, np.flatnonzero(np.bincount(changes))))

    def arrivals(self, day: int) -> Sequence[Floats]:
        """For each factor, the users who first came on this day, by level."""
        cohorts = self._observed.cohorts
        rows = np.flatnonzero((cohorts.day == day) & (day < cohorts.left_on))
        shown = self._patterns[self._pattern[self._cohort_cell[rows]]]
        return [tally(shown[:, f], cohorts.users[rows], n) for f, n in enumerate(self._levels)]

    def sample(
        self, metric: ReportedMetric, day: int, among: tuple[Bools, Bools] | None = None
    ) -> Sample:
        """`among` picks rows of the observations' cohorts and events."""
        cohorts, events = self._observed.cohorts, self._observed.cells
        cohort_picked, event_picked = among or (True, True)
        counted = (cohorts.day <= day) & (day < cohorts.left_on) & cohort_picked
        users = tally(self._cohort_cell, cohorts.users * counted, len(self._day))
        cells = np.flatnonzero(users)
        shown, pattern = renumber(self._pattern[cells], len(self._patterns))
        amounts = self._amounts_of(metric, day)
        if among is None and metric.definition.kind in _YES_OR_NO:
            rows, copies = self._alike(metric.name, amounts)
        else:
            rows = np.flatnonzero((amounts != 0) & event_picked)
            copies = np.ones(len(rows))
        known = (events.known_on[rows] <= day) & (day < events.left_on[rows])
        rows, copies = rows[known], copies[known]
        is_first = np.diff(self._observed.events.user[rows], prepend=-1) != 0
        cell = (np.cumsum(users > 0) - 1)[self._event_cell[rows[is_first]]]
        return Sample(
            levels=self._levels,
            window=self._observed.window,
            patterns=self._patterns.T.take(shown, axis=1).T,
            pattern=pattern,
            stratum=renumber(self._stratum[cells], 0)[1],
            age=np.minimum(day - self._day[cells], self._observed.window),
            users=users[cells],
            outcomes=Outcomes(
                cell, copies[is_first], is_first.cumsum() - 1, events.lag[rows], amounts[rows]
            ),
        )

    def _alike(self, metric: str, amounts: Floats) -> tuple[Ints, Floats]:
        """One row for the converters who differ in nothing, and how many it stands for."""
        if metric not in self._converters:
            events, rows = self._observed.cells, np.flatnonzero(amounts)
            never = (self._asked[-1] - self._start).days + 1
            days = (np.minimum(days[rows], never) for days in (events.known_on, events.left_on))
            traits = (self._event_cell[rows], events.lag[rows], *days)
            sizes = (len(self._day) + 1, self._observed.window + 1, never + 1, never + 1)
            group, keys = pd.factorize(np.ravel_multi_index(traits, sizes), sort=True)
            examples = np.empty(len(keys), np.int64)
            examples[group] = rows
            self._converters[metric] = examples, np.bincount(group).astype(float)
        return self._converters[metric]

    def _amounts_of(self, metric: ReportedMetric, day: int) -> Floats:
        definition, observed = metric.definition, self._observed
        cap = definition.cap
        if definition.cap_quantile:
            cap = float(value_metric(observed, definition, np.array([day]), None).cap[0])
        if metric.name not in self._amounts or self._amounts[metric.name][0] != cap:
            amounts = observed.amounts(definition.measures[0], observed.in_window(definition), cap)
            self._amounts[metric.name] = (cap, amounts)
        return self._amounts[metric.name][1]
