"""The factorial model's say in the decision on a test with many patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np

from liftline.common.wording import significant
from liftline.engine.analysis import Inputs
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.money import MEASURED
from liftline.experiments.decision.reasons import ENDED_WITHOUT_WINNER, gain_in_words
from liftline.experiments.decision.rule import Call, Ground, Scorecard, decide
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.roles import ReportedMetric
from liftline.experiments.settings import Experiment
from liftline.experiments.timeline import Stretch
from liftline.multivariate.daily_rows import Columns
from liftline.multivariate.objections import Objection, Objections
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.prospects import Prospects, expected_lift
from liftline.multivariate.stats.verdict import Judge, PatternVerdict
from liftline.multivariate.tables import PATTERN_CALLS
from liftline.multivariate.timing import PatternTiming, Say
from liftline.multivariate.wording import creative
from liftline.stats.arrays import Bools, Ints

_FEW_PATTERNS = 32
"""Up to this many, comparing each with control is powerful enough."""
_GAINS = ("gain_per_user", "gain_per_30_days", *MEASURED)
_FRUITLESS = "no creative has shown a gain that is worth waiting for"
_GUARDRAILS_UNTESTED = "There is a winner, but its guardrails need an A/B test against the control."


def has_many_patterns(experiment: Experiment) -> bool:
    return bool(experiment.factors) and experiment.arm_count > _FEW_PATTERNS


def model_calls(experiment: Experiment, inputs: Inputs) -> dict[date, Columns]:
    """By day, columns of `decisions`. A `ship` overrides the rule, and a close its `continue`."""
    if not has_many_patterns(experiment):
        return {}
    rows = inputs.result(PATTERN_CALLS).drop(columns="experiment").set_index("as_of")
    calls: dict[date, Columns] = rows.astype(object).where(rows.notna(), None).to_dict("index")
    return calls


@dataclass(frozen=True)
class _PooledScorecard(Scorecard):
    """Its arms are the control, the best pattern and any that was shipped before."""

    behind_best: Bools
    """Patterns share creatives, so the model compares two of them directly."""

    def is_overtaken(self, arm: int) -> bool:
        return bool(self.behind_best[arm])


class Caller:
    """Puts the model's best pattern to the decision rule, day by day."""

    def __init__(self, patterns: Patterns, data: ExperimentData, inputs: Inputs) -> None:
        self._patterns, self._experiment = patterns, patterns.experiment
        self._currency = data.currency
        self._enrolled_from, self._window = data.first_enrolment_day, data.metrics[0].window
        self._last_day = data.last_enrolment_day + self._window
        self._timing = PatternTiming(patterns, data, inputs)
        self._objections = Objections(data, self._timing)
        self._prospects = Prospects(data, self._timing)
        self._stored = inputs.result(PATTERN_CALLS)
        self._held: dict[int, Held] = {}

    def call(self, judge: Judge, best: Ints, metric: ReportedMetric, stretch: Stretch) -> Columns:
        patterns, day, held = self._patterns, stretch.day, self._held_before(stretch.day)
        [best_name] = patterns.names(best[None])
        shipped = [held.variant] if held.decision == "ship" and held.variant else []
        names = list(dict.fromkeys([self._experiment.control_variant, best_name, *shipped]))
        verdicts = [judge.verdict(pattern) for pattern in patterns.numbers(names)]
        control = float(judge.posterior.rates(patterns.control[None])[0])
        firm_on = self._enrolled_from + self._window
        says = [
            self._say(judge, verdict, control, day, is_contender=verdict.wins or name in shipped)
            for name, verdict in zip(names, verdicts, strict=True)
        ]
        call = decide(self._scorecard(judge, verdicts, says, best, day), held.among(names))
        is_ahead = any(judge.sign * each.diff > each.margin for each in verdicts)
        if call.decision == "continue" and not is_ahead and self._prospects.is_fruitless(day):
            call = Call("keep_control", Ground.FUTILE)
        held = held.after(call, names, self._date(day))
        self._held |= dict.fromkeys(stretch.asked.tolist(), held)

        leader = names.index(best_name) if call.arm is None else call.arm
        name, verdict = names[leader], replace(verdicts[leader], wins=call.decision == "ship")
        expected, gain = expected_lift(verdict, control, judge.sign), {}
        words = [self._figures(verdict, name, metric, control)]
        if call.decision == "ship":
            opening, words = f"Ship {name}.", [*words, says[leader].remarks]
            if not np.isnan(expected):
                doubt = ", or less if part of the lead is only speed" * (day < firm_on)
                words.append(f"Allowing for luck, expect {expected:+.1%}{doubt}.")
                if gain := self._prospects.gain(verdict, expected * control, day):
                    words.append(f"{gain_in_words('revenue', gain, self._currency)}.")
        elif call.decision == "keep_control":
            why = ENDED_WITHOUT_WINNER if call.ground is Ground.ENDED else _FRUITLESS
            opening = f"Keep {names[0]}: {why}."
        else:
            reason = self._why_wait(judge, verdicts[leader], says[leader], day)
            opening = reason or _GUARDRAILS_UNTESTED
        return held._asdict() | {
            "provisional": day < firm_on and call.decision != "ship",
            "firm_on": self._date(firm_on),
            "leader": name,
            "lift": verdict.diff / control if control > 0 else np.nan,
            "expected_lift": expected,
            **{name: gain.get(name, np.nan) for name in _GAINS},
            "reason": " ".join(filter(None, [opening, *words])),
        }

    def _held_before(self, day: int) -> Held:
        """Days do not always come in order: a ramp takes the results back to its eve."""
        if earlier := [each for each in self._held if each < day]:
            return self._held[max(earlier)]
        return Held.last_of(self._stored[self._stored["as_of"] < self._date(day)])

    def _say(
        self, judge: Judge, verdict: PatternVerdict, control: float, day: int, is_contender: bool
    ) -> Say:
        """Reading the creatives one by one is slow, so it is done only where it has a say."""
        if not is_contender and day >= self._enrolled_from + self._window:
            return Say()
        say = self._timing.say(verdict, judge.sign, control, day)
        reason, withdraws = self._objections.to(verdict, day) if is_contender else Objection()
        return say._replace(why_wait=reason or say.why_wait, is_undone=withdraws or say.is_undone)

    def _scorecard(
        self,
        judge: Judge,
        verdicts: Sequence[PatternVerdict],
        says: Sequence[Say],
        best: Ints,
        day: int,
    ) -> Scorecard:
        gain = judge.sign * np.array([verdict.diff for verdict in verdicts])
        margin = np.array([verdict.margin for verdict in verdicts])
        everyone = np.full(len(verdicts), True)
        is_best = np.array([(verdict.pattern == best).all() for verdict in verdicts])
        waits = [self._why_wait(judge, *pair, day) for pair in zip(verdicts, says, strict=True)]
        return _PooledScorecard(
            in_play=np.arange(len(verdicts)) > 0,
            ready=is_best & [not reason for reason in waits],
            gain=gain,
            low=gain - margin,
            high=gain + margin,
            futile=~everyone,  # Another pattern may yet win.
            contradicted=np.array([say.is_undone for say in says]),
            safe=everyone & (not self._experiment.guardrails),
            harmful=~everyone,
            ended=everyone & (day >= self._last_day),
            behind_best=np.array([judge.is_clearly_better(best, v.pattern) for v in verdicts]),
        )

    def _date(self, day: int) -> date:
        return self._experiment.date_of(day)

    def _why_wait(self, judge: Judge, verdict: PatternVerdict, say: Say, day: int) -> str | None:
        sample, rule = judge.posterior.likelihood.sample, self._experiment.decision
        by_level = zip(sample.users_by_level, verdict.pattern, strict=True)
        users = [counts[[0, level]] for counts, level in by_level]
        if say.why_wait:
            return say.why_wait
        if verdict.inseparable:
            return "Keep running: the effect of a creative in the best pattern is not yet known."
        if verdict.proven_factors and not verdict.wins and judge.sign * verdict.diff > 0:
            return (
                "Keep running: some creatives are clearly better, but the control page may beat "
                "its creatives' average. More traffic for the control would settle that sooner."
            )
        if not verdict.wins or np.min(users) < rule.min_users:
            return "Keep running: no pattern is clearly better than the control yet."
        if day - self._enrolled_from + 1 < rule.min_days and day < self._last_day:
            return f"Keep running: the test must last {rule.min_days} days."
        return None

    def _figures(
        self, verdict: PatternVerdict, name: str, metric: ReportedMetric, control: float
    ) -> str:
        pooled = f"Pooling all {self._experiment.arm_count:,} patterns by their creatives"
        if not verdict.pattern.any():
            return f"{pooled}, the control looks best so far."
        show = "{:.2%}".format if metric.is_share else partial(significant, digits=4)
        margin = f"{100 * verdict.margin:.2f} points" if metric.is_share else show(verdict.margin)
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
