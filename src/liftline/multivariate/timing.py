"""Delay's say in a pooled call. Each factor is read as an A/B test of its creatives."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from liftline.engine.analysis import Inputs
from liftline.experiments.decision.timing import Delays, Timing
from liftline.experiments.decision.vetoes import money_result
from liftline.experiments.experiment_data import ExperimentData
from liftline.metrics.arm_group import ArmGroup
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.verdict import PatternVerdict
from liftline.multivariate.wording import creative
from liftline.stats.arrays import Ints

_AFTER_TAIL = (
    "Too early to call: the best pattern's lead does not yet exceed all that the control may "
    "still have coming."
)


@dataclass(frozen=True)
class _Creative:
    """One of a pattern's creatives, against its factor's control, on one day."""

    timing: Timing
    place: int
    level: int

    @property
    def at(self) -> tuple[int, int]:
        return self.place, self.level

    @property
    def why_wait(self) -> str | None:
        if reason := self.timing.why_wait(*self.at):
            return reason
        primary = self.timing.results[0]
        group, definition = primary.group, primary.metric.definition
        # The pooled model knows nothing of weekly batches or of late rows.
        is_distorted = group.late_by[self.place] or group.is_weekly(definition)[self.place]
        if is_distorted and not primary.gain_interval.low[self.at] > 0:
            return "Keep running: no creative is clearly better once late arrivals are allowed for."
        return None


class Say(NamedTuple):
    why_wait: str | None = None
    """None where delay does not stand in the way of shipping the pattern."""
    is_undone: bool = False
    remarks: str = ""
    """To go with a `ship`."""


class PatternTiming:
    def __init__(self, patterns: Patterns, data: ExperimentData, inputs: Inputs) -> None:
        self._patterns, self._data, self._inputs = patterns, data, inputs
        self.of_factor = cache(self._timing)

    def place(self, day: int) -> int:
        """The day's row in a factor's results."""
        return int(np.searchsorted(self._data.timeline.computed, day, side="right")) - 1

    def say(self, verdict: PatternVerdict, sign: int, control: float, day: int) -> Say:
        """A creative must stand on its own, and the whole pattern's lead must outlast the tail."""
        place = self.place(day)
        factors = verdict.proven_factors or np.flatnonzero(verdict.pattern).tolist()
        creatives = [_Creative(self.of_factor(f), place, verdict.pattern[f]) for f in factors]
        if not creatives:
            return Say()
        best = min(creatives, key=lambda one: one.why_wait is not None)
        to_come = max(np.nan_to_num(one.timing.bound.to_come[one.at]) for one in creatives)
        lead = sign * verdict.diff - to_come * abs(control)
        why_wait = best.why_wait or (_AFTER_TAIL if to_come and lead <= verdict.margin else None)
        is_undone = all(one.timing.is_undone[one.at] for one in creatives)
        return Say(why_wait, is_undone, best.timing.remarks(*best.at, is_shipped=True))

    @cached_property
    def _delays(self) -> Delays:
        return Delays.read(self._data, self._inputs)

    @cached_property
    def _levels(self) -> Ints:
        """Variants × factors."""
        return self._patterns.numbers(self._data.variants)

    def _timing(self, factor: int) -> Timing:
        data, followed = self._data, self._delays.followed
        name, levels = list(self._patterns.factors.items())[factor]
        names = np.array([creative(name, level) for level in levels], dtype=object)
        level = self._levels[:, factor]
        sample = data.sample.merged(len(levels), level)
        group = ArmGroup(sample, names, data.timeline.computed, data.stratified_from, cuped=False)
        results = data.read(group, sum(count - 1 for count in self._patterns.levels))
        primary = next(results)
        money = money_result(data, chain([primary], results))
        followed = followed and followed.merged(len(levels), level)
        return Timing(data, [primary, money], self._delays.history, followed)
