"""The factorial model's say in the decision on a test with many patterns."""

from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from liftline.analysis.contract import Inputs
from liftline.analysis.experiments.evidence import Evidence
from liftline.analysis.experiments.metrics import ReportedMetric
from liftline.analysis.multivariate.daily_rows import Columns
from liftline.analysis.multivariate.patterns import Patterns
from liftline.analysis.multivariate.tables import PATTERN_CALLS
from liftline.analysis.wording import creative
from liftline.settings.experiments import Experiment
from liftline.stats.arrays import Ints
from liftline.stats.factorial.verdict import Judge, Verdict

_FEW_PATTERNS = 32
"""Up to this many, comparing each with control is powerful enough."""


def has_many_patterns(experiment: Experiment) -> bool:
    return bool(experiment.factors) and experiment.arm_count > _FEW_PATTERNS


def model_calls(experiment: Experiment, inputs: Inputs) -> dict[date, Columns]:
    """By day, columns of `decisions`. A `ship` overrides the rule; other calls only explain."""
    if not has_many_patterns(experiment):
        return {}
    rows = inputs.result(PATTERN_CALLS).drop(columns="experiment").set_index("as_of")
    calls: dict[date, Columns] = rows.astype(object).where(rows.notna(), None).to_dict("index")
    return calls


class _Call(NamedTuple):
    decision: str
    variant: str | None
    decided_on: date | None
    reason: str


class Caller:
    """Goes through the days in order, and remembers the pattern that it has shipped."""

    def __init__(self, patterns: Patterns, known: Evidence, inputs: Inputs, first_day: int) -> None:
        self._patterns, self._experiment = patterns, patterns.experiment
        self._enrolled_from = known.first_enrolment_day
        self._last_day = known.last_enrolment_day + self._experiment.window_days
        self._standing: Ints | None = None
        self._decided_on: date | None = None
        earlier = inputs.result(PATTERN_CALLS)
        earlier = earlier[earlier["as_of"] < self._date(first_day)]
        if len(earlier) and (last := earlier.iloc[-1])["decision"] == "ship":
            self._standing = patterns.numbers([last["variant"]])[0]
            self._decided_on = last["decided_on"]

    def call(self, judge: Judge, best: Ints, metric: ReportedMetric, day: int) -> Columns:
        verdict = judge.verdict(best, self._standing)
        if wait := self._why_wait(judge, verdict, day):
            verdict = replace(verdict, wins=False)
            self._standing = self._decided_on = None
        elif self._standing is None or (verdict.pattern != self._standing).any():
            self._standing, self._decided_on = verdict.pattern, self._date(day)
        name = self._patterns.names(verdict.pattern[None])[0]
        call = (
            _Call("continue", None, None, wait)
            if wait
            else _Call("ship", name, self._decided_on, f"Ship {name}.")
        )
        if wait and day >= self._last_day:
            kept = self._experiment.control_variant
            opening = f"Keep {kept}: the test reached its planned end without a clear, safe winner."
            call = _Call("keep_control", kept, self._date(self._last_day), opening)
        control = float(judge.posterior.rates(self._patterns.control[None])[0])
        firm_on = self._enrolled_from + self._experiment.window_days
        return call._asdict() | {
            "provisional": day < firm_on,
            "firm_on": self._date(firm_on),
            "leader": name,
            "lift": verdict.diff / control if control > 0 else np.nan,
            "reason": f"{call.reason} {self._account(verdict, name, metric, control)}",
        }

    def _date(self, day: int) -> date:
        return self._experiment.start + timedelta(days=day)

    def _why_wait(self, judge: Judge, verdict: Verdict, day: int) -> str | None:
        experiment, sample = self._experiment, judge.posterior.evidence.sample
        rule, by_level = experiment.decision, sample.users_by_level
        users = [counts[[0, n]] for counts, n in zip(by_level, verdict.pattern, strict=True)]
        if sample.horizon < sample.window:
            return (
                f"Too early to call: nobody has had the full {sample.window} days to convert, so "
                "a faster creative looks like a better one."
            )
        if verdict.inseparable and not verdict.wins:
            return "Keep running: the effect of a creative in the best pattern is not yet known."
        if not verdict.wins or np.min(users) < rule.min_users:
            return "Keep running: no pattern is clearly better than the control yet."
        if day - self._enrolled_from + 1 < rule.min_days and day < self._last_day:
            return f"Keep running: the test must last {rule.min_days} days."
        if experiment.guardrails:
            return "There is a winner, but its guardrails need an A/B test against the control."
        return None

    def _account(self, verdict: Verdict, name: str, metric: ReportedMetric, control: float) -> str:
        pooled = f"Pooling all {self._experiment.arm_count:,} patterns by their creatives"
        if not verdict.pattern.any():
            return f"{pooled}, the control looks best so far."
        show = "{:.2%}".format if metric.is_rate else "{:,.4g}".format
        margin = f"{100 * verdict.margin:.2f} points" if metric.is_rate else show(verdict.margin)
        words = (
            f"{pooled}, {name} has an estimated {show(control + verdict.diff)} on {metric.name} "
            f"against the control's {show(control)}; the gap may be off by {margin}."
        )
        factors = list(self._patterns.factors.items())
        proven = [
            creative(factors[f][0], factors[f][1][verdict.pattern[f]])
            for f in verdict.proven_factors
        ]
        return (
            f"{words} Proven on their own: {', '.join(proven)}."
            if proven and verdict.wins
            else words
        )
