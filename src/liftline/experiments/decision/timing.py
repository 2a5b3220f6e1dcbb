"""What delay has to say about a call: whether it can come early, and whether it must be undone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from liftline.common.wording import listed, plural
from liftline.engine.analysis import Inputs
from liftline.experiments.after_window import AfterWindow, followed_sample
from liftline.experiments.delay_history import History, read_history
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.ratio_bound import least_ratio_gain
from liftline.experiments.tails import TailBound
from liftline.metrics.sample import Sample
from liftline.stats.arrays import Bools, Floats
from liftline.stats.calendar import WEEK

DELAY_TABLES = ("delay_history", "followed_events")
"""What `Delays.read` needs, beside the observed models."""

_SHARE_TO_MENTION = 0.02


@dataclass(frozen=True)
class Delays:
    """What is known of delays from outside the test's own window."""

    history: Mapping[str, History] = field(default_factory=dict)
    """By metric."""
    followed: Sample | None = None

    @classmethod
    def read(cls, data: ExperimentData, inputs: Inputs) -> Delays:
        return cls(read_history(data.experiment, inputs), followed_sample(data, inputs))

    def timing(self, data: ExperimentData, results: Sequence[MetricResult]) -> Timing:
        """For one of the experiment's own groups of arms."""
        followed = self.followed and data.among(self.followed, results[0].group.variants)
        return Timing(data, results, self.history, followed)


NO_DELAYS = Delays()


@dataclass(frozen=True)
class Timing:
    """Of one group of arms. Arrays are days × arms."""

    data: ExperimentData
    results: Sequence[MetricResult]
    history: Mapping[str, History]
    followed: Sample | None
    _bounds: dict[str, TailBound] = field(default_factory=dict, init=False)
    _settled: dict[str, Bools] = field(default_factory=dict, init=False)

    @cached_property
    def bound(self) -> TailBound:
        """Of the primary metric."""
        return self.bound_of(self.results[0])

    def bound_of(self, result: MetricResult) -> TailBound:
        name = result.metric.name
        return self._bounds.setdefault(name, TailBound(result, self.history.get(name, ())))

    @cached_property
    def is_early(self) -> Bools:
        """The window has not closed, and nothing still to come can change the call."""
        early = self.bound.low > 0
        for guardrail in self._guardrails if early.any() else ():
            early = early & self.is_settled(guardrail)
        return early

    @property
    def ended(self) -> Bools:
        """The planned end has passed, and so has every window that the call rests on."""
        ended: Bools = np.all([each.ended for each in (self.results[0], *self._guardrails)], axis=0)
        return ended

    def is_settled(self, guardrail: MetricResult) -> Bools:
        """Its window has closed, or it is within its margin whatever is still to come."""
        name = guardrail.metric.name
        if name not in self._settled:
            base = np.abs(guardrail.estimates.control.estimate.mean)
            margin = self.data.experiment.guardrails[name].margin * base
            self._settled[name] = guardrail.is_firm | (self._least_gain(guardrail) > -margin)
        return self._settled[name]

    @cached_property
    def is_undone(self) -> Bools:
        """An early call needs its lead to outlast the tail, and then to hold with all of it in."""
        primary = self.results[0]
        closes_today = primary.firm_on == primary.group.days[:, None]
        outgrown = ~primary.is_firm & ~(self.bound.least_gain.centre > 0)
        unconfirmed: Bools = closes_today & ~(primary.gain_interval.low > 0)
        return outgrown | unconfirmed | self.is_caught_up

    @cached_property
    def is_caught_up(self) -> Bools:
        after = self._after_window
        return after.caught_up if after else np.full(self.results[0].firm_on.shape, False)

    def why_wait(self, place: int, arm: int) -> str | None:
        """None unless delay is the reason."""
        at, primary = (place, arm), self.results[0]
        control, name = primary.group.variants[[0, arm]]
        if self.is_caught_up[at]:
            if primary.gain_interval.low[at] > 0:
                return f"Do not ship {name}: it is only faster, and {control} catches up."
            return f"Keep running: {name} has no clear lead, and loses ground after the window."
        if self.is_early[at]:
            return None
        if primary.is_firm[at]:
            is_better = primary.gain_interval.low[at] > 0
            return self._awaited_guardrails(at, name) if is_better else None
        if np.isnan(primary.firm_on[at]):
            return f"Too early to call: {name} has not been served beside {control}."
        window, firm_on = primary.group.sample.window, self._date(primary.firm_on[at])
        if max(primary.metric.sign * end[at] for end in primary.sequential) < 0:
            return (
                f"Too early to call: {name} is clearly behind, but delay alone could do that. The "
                f"first users' {window}-day window closes on {firm_on}."
            )
        if self.bound.low[at] > 0:
            return self._awaited_guardrails(at, name)
        if np.isnan(self.bound.low[at]):
            return (
                f"Too early to call: until {firm_on} nobody has had the full {window} days to "
                f"convert, so a faster variant looks like a better one.{self._prospect(at)}"
            )
        opening = f"Too early to call: {self._still_to_come(at)}, so"
        if days := self.bound.days_until_clear(place, arm):
            likely = self._date(primary.group.days[place] + days)
            return (
                f"{opening} {name} may only be faster. If its lead holds, a call is likely around "
                f"{likely}; the first users' {window}-day window closes on {firm_on}."
            )
        return (
            f"{opening} a faster variant could look like a better one. A call is unlikely before "
            f"{firm_on}, when the first users' {window}-day window closes."
        )

    def remarks(self, place: int, arm: int, is_shipped: bool) -> str:
        at, primary, words = (place, arm), self.results[0], []
        if is_shipped and (least := self.bound.least_lift(at)) > 0:
            words.append(
                f"This is an early call: {self._still_to_come(at)}, and even then "
                f"{primary.group.variants[arm]} would be better by {least:.1%}."
            )
        if self._after_window and self._after_window.share[at] >= _SHARE_TO_MENTION:
            words.append(self._after_window.words(place, arm))
        if late_by := int(primary.group.late_by[place]):
            days = plural(late_by, "day")
            words.append(f"Some conversions reach the log {days} late, and are waited for.")
        if not primary.is_firm[at] and primary.group.is_weekly(primary.metric.definition)[place]:
            words.append("Conversions come in a weekly pattern, so every weekday must mature.")
        return " ".join(words)

    def _still_to_come(self, at: tuple[int, int]) -> str:
        primary = self.results[0]
        chaser = primary.group.variants[0 if primary.metric.sign > 0 else at[1]]
        share = self.bound.to_come[at]
        amount = f"up to {share:.0%}" if share >= 0.01 else "under 1%"
        return f"{chaser} may still add {amount} to its {primary.metric.name} from late conversions"

    def _prospect(self, at: tuple[int, int]) -> str:
        """Why there is no bound, where there could be one."""
        primary, horizon = self.results[0], self.bound.horizon[at]
        if primary.group.sample.window <= WEEK or not primary.metric.adds_up:
            return ""
        if horizon < WEEK:
            first = self._date(primary.group.days[at[0]] + WEEK - horizon)
            return f" A large enough lead can be called from {first}, after a full week."
        if self.bound.in_doubt[at]:
            return (
                " The variants convert at different speeds, and without earlier users like the "
                "control's, a late wave such as a billing day cannot be ruled out."
            )
        return " Conversions are too few, or still too steady, to say how many are yet to come."

    def _date(self, day: float) -> np.ndarray:
        return self.data.timeline.dates(day)

    def _awaited_guardrails(self, at: tuple[int, int], name: str) -> str | None:
        awaited = [
            guardrail for guardrail in self._guardrails if not self.is_settled(guardrail)[at]
        ]
        if not awaited:
            return None
        names = listed([guardrail.metric.name for guardrail in awaited])
        firm_on = self._date(max(guardrail.firm_on[at] for guardrail in awaited))
        return (
            f"Too early to call: {name} is ahead for good, but what is still to come could "
            f"take {names} past the margin. That is known on {firm_on}."
        )

    @property
    def _guardrails(self) -> list[MetricResult]:
        return [result for result in self.results if result.metric.role == "guardrail"]

    def _least_gain(self, result: MetricResult) -> Floats:
        parts = result.metric.parts
        if not parts or result.is_firm.all() or result.metric.window <= WEEK:
            return self.bound_of(result).low
        results = (self.data.result(result.group, p, result.profile, result.tests) for p in parts)
        return least_ratio_gain(result, *map(self.bound_of, results))

    @cached_property
    def _after_window(self) -> AfterWindow | None:
        primary = self.results[0]
        if self.followed is None or not primary.metric.adds_up:
            return None
        return AfterWindow.of(self.data, primary, self.followed)
