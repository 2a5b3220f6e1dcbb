"""What each creative, pair of creatives and pattern of a multivariate test is worth."""

import numpy as np

from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments.decision.timing import DELAY_TABLES
from liftline.experiments.experiment_data import EXPERIMENT_DATA
from liftline.experiments.roles import ReportedMetric
from liftline.experiments.settings import Experiment
from liftline.experiments.splits import split_files
from liftline.experiments.timeline import Stretch
from liftline.multivariate.calls import Caller, has_many_patterns
from liftline.multivariate.daily_rows import DailyRows
from liftline.multivariate.effect_rows import EffectRows
from liftline.multivariate.history import PatternHistory
from liftline.multivariate.pattern_rows import find_best, model_rows, pattern_rows
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.basis import pairs_fit, richest_basis
from liftline.multivariate.stats.control_term import ControlApart
from liftline.multivariate.stats.effects import Effects, estimate_effects
from liftline.multivariate.stats.likelihood import weigh
from liftline.multivariate.stats.regression import LARGE_MODEL
from liftline.multivariate.stats.sample import PatternSample
from liftline.multivariate.stats.shrinkage import shrunk
from liftline.multivariate.stats.verdict import Judge
from liftline.multivariate.tables import (
    FACTOR_EFFECTS,
    FACTOR_MODELS,
    INTERACTION_EFFECTS,
    PATTERN_CALLS,
    PATTERN_ESTIMATES,
    SEGMENT_FACTOR_EFFECTS,
)
from liftline.stats.arrays import Ints
from liftline.traffic.gains import gain_row
from liftline.traffic.tables import ALLOCATIONS, TRAFFIC_GAINS

_IDLE_DAYS, _IDLE_PATTERNS = 60, 100
"""Once a test has not changed for this many days, only this many of its best patterns repeat."""
_IDLE_YEAR = 365
"""After this long, a large model repeats only the interactions that are significant."""


class _Analyst:
    def __init__(self, experiment: Experiment, inputs: Inputs) -> None:
        self._experiment, self._inputs = experiment, inputs
        self._patterns = Patterns(experiment)
        self._history = PatternHistory(self._patterns, inputs)
        self._rows = DailyRows(self._history.timeline)
        self._alpha = experiment.decision.alpha
        self._basis = richest_basis(self._patterns.levels)
        self._allocations = inputs.result(ALLOCATIONS).query("share > 0")
        self._caller = Caller(self._patterns, self._history.data, inputs)

    def run(self) -> Results:
        data = self._history.data
        for stretch in self._history.timeline.stretches():
            for metric in data.metrics:
                if metric.adds_up and data.is_measured(metric, stretch.day):
                    self._analyse(metric, stretch)
        return self._rows.results()

    def _analyse(self, metric: ReportedMetric, stretch: Stretch) -> None:
        sample = self._history.sample(metric, stretch.day)
        leading = metric.role == "primary" or metric.name == "conversion"
        if metric.name == "revenue" and not leading and not sample.outcomes.converters:
            return
        in_full = leading or self._basis.size <= LARGE_MODEL
        likelihood = weigh(sample, self._basis) if in_full else None
        found = estimate_effects(sample, interactions=in_full, likelihood=likelihood)
        effects = EffectRows(self._patterns, sample, found)
        label = {"metric": metric.name}
        for rows in effects.main_effects():
            self._rows.add(FACTOR_EFFECTS, stretch, label | rows)
        for segment in self._history.segments(stretch.day):
            part = self._history.sample(metric, stretch.day, segment)
            where = {"segment": segment.attribute, "segment_value": segment.value}
            within = EffectRows(self._patterns, part, estimate_effects(part, interactions=False))
            for rows in within.main_effects():
                self._rows.add(SEGMENT_FACTOR_EFFECTS, stretch, label | where | rows)
        if in_full and pairs_fit(sample.levels):
            for rows in effects.interactions():
                lasts = self._basis.size <= LARGE_MODEL or rows["p_adjusted"] < self._alpha
                days = stretch if lasts else stretch.until(_IDLE_YEAR)
                self._rows.add(INTERACTION_EFFECTS, days, label | rows)
        if in_full:
            posterior = ControlApart.of(shrunk(likelihood)) if likelihood else None
            self._model(metric, sample, posterior, found, stretch)

    def _model(
        self,
        metric: ReportedMetric,
        sample: PatternSample,
        posterior: ControlApart | None,
        effects: Effects,
        stretch: Stretch,
    ) -> None:
        label, day = {"metric": metric.name}, stretch.day
        best = find_best(self._patterns, posterior, metric.sign, day)
        rows = label | pattern_rows(
            self._patterns, sample, posterior, self._recommended(day), best, metric.sign
        )
        self._rows.add(PATTERN_ESTIMATES, stretch.until(_IDLE_DAYS), rows)
        self._rows.add(PATTERN_ESTIMATES, stretch.after(_IDLE_DAYS), rows, most=_IDLE_PATTERNS)
        if posterior:
            self._rows.add(FACTOR_MODELS, stretch, label | model_rows(posterior))
        if posterior and metric.role == "primary" and has_many_patterns(self._experiment):
            progress = self._history.data.progress(np.array([day]))[0]
            judge = Judge(posterior, effects, metric.sign, progress, self._alpha)
            call = self._caller.call(judge, best, metric, stretch)
            self._rows.add(PATTERN_CALLS, stretch, call)
        if metric.name == "conversion":
            self._rows.add(TRAFFIC_GAINS, stretch, gain_row(self._patterns, sample, posterior))

    def _recommended(self, day: int) -> Ints:
        as_of, rows = self._experiment.date_of(day), self._allocations
        first, last = (rows["as_of"].searchsorted(as_of, side) for side in ("left", "right"))
        names = [
            name for name in rows["variant"].iloc[first:last] if self._experiment.declares(name)
        ]
        return self._patterns.numbers(names)


FACTORIAL: Analysis[Experiment] = Analysis(
    name="factor_effects",
    description="A multivariate test's main effects, interactions and shrunk pattern rates.",
    folder="experiments",
    tables=(
        FACTOR_EFFECTS,
        INTERACTION_EFFECTS,
        PATTERN_ESTIMATES,
        FACTOR_MODELS,
        SEGMENT_FACTOR_EFFECTS,
        PATTERN_CALLS,
        TRAFFIC_GAINS,
    ),
    run=lambda experiment, inputs: _Analyst(experiment, inputs).run(),
    reads=(*EXPERIMENT_DATA, *DELAY_TABLES, ALLOCATIONS.name),
    every_day=True,
    applies=lambda experiment, project: bool(experiment.factors),
    files=split_files,
)
