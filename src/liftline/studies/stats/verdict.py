"""The one figure to quote, and whether to believe it. docs/study-methods.md states the rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scipy.special import ndtri

from liftline.common.wording import significant
from liftline.studies.stats.counterfactual import Counterfactual
from liftline.studies.stats.diagnostics import Diagnostic, diagnose
from liftline.studies.stats.effect import STRICT_Z, TAIL, Effect, Method
from liftline.studies.stats.methods import Methods
from liftline.studies.stats.synthetic import SyntheticControl

Call = Literal["effect", "no_evidence", "methods_disagree", "unreliable"]

_NAMES: dict[Method, str] = {
    "x_learner": "the X-Learner",
    "doubly_robust": "the doubly robust estimate",
    "did": "difference in differences",
    "counterfactual": "the time-series counterfactual",
    "synthetic_control": "the synthetic control",
}
_NOTABLE_WIDENING = 1.15
_WEIGHTING_CHECKS = ("balance", "effective_sample_size")
_TOLERABLE_BIAS = 1 / 3
"""The share of an effect that a failed placebo may reach before the effect is in doubt."""


@dataclass(frozen=True)
class Quote:
    method: Method
    estimate: Effect
    grounds: str
    trusted: bool = True


@dataclass(frozen=True)
class Verdict:
    call: Call
    reason: str
    method: Method | None = None
    estimate: Effect | None = None

    def noting(self, *sentences: str) -> "Verdict":
        return replace(self, reason=" ".join([self.reason, *sentences]))

    def distrusted(self, cause: str) -> "Verdict":
        return replace(self, call="unreliable", reason=f"No figure can be trusted. {cause}")

    def given(self, diagnostics: Sequence[Diagnostic]) -> "Verdict":
        """Unreliable if any of these failed, and otherwise with their warnings added."""
        if failures := [found.detail for found in diagnostics if found.status == "fail"]:
            return self.distrusted(" ".join(failures))
        return self.noting(*(found.detail for found in diagnostics if found.status == "warn"))

    def so_far(self) -> "Verdict":
        """For a period that is under way: looking every day calls for stronger evidence."""
        if self.call != "effect" or self.estimate is None or self.estimate.exceeds(STRICT_Z):
            return self
        reason = f"It is too early to call the effect, which stands at {phrase(self.estimate)}."
        return replace(self, call="no_evidence", reason=reason)

    def among(self, arms: int) -> "Verdict":
        """For one of several arms, which share the chance of a false effect (Bonferroni)."""
        if arms == 1 or self.call != "effect" or self.estimate is None:
            return self
        if self.estimate.exceeds(-ndtri(TAIL / arms)):
            return self
        reason = (
            f"The estimate is {phrase(self.estimate)}, but one of {arms} arms could look so by "
            "chance."
        )
        return replace(self, call="no_evidence", reason=reason)


NO_FIGURE = Verdict("unreliable", "There is too little data for a figure.")


def judge(methods: Methods, outcome: str = "the outcome") -> Verdict:
    """The verdict on treated and untreated units."""
    diagnostics = diagnose(methods)
    chosen = quote(methods)
    if chosen is None:
        return NO_FIGURE.given(diagnostics)
    verdict = _announce(chosen, outcome)
    if chosen.trusted and (rival := _rival(methods, chosen)):
        reason = (
            f"The methods disagree: {_NAMES[chosen.method]} gives {phrase(chosen.estimate)} and "
            f"{_NAMES[rival[0]]} gives {phrase(rival[1])}. No placebo test tells which is right; "
            "a randomised test would."
        )
        verdict = replace(verdict, call="methods_disagree", reason=reason)
    if chosen.method == "did":
        diagnostics = [found for found in diagnostics if found.name not in _WEIGHTING_CHECKS]
    return verdict.given(diagnostics)


def judge_series(fit: Counterfactual, outcome: str = "the outcome") -> Verdict:
    """The verdict on a single series."""
    grounds = "It compares what happened with a forecast from before the start, and that forecast "
    if not fit.placebos:
        grounds += "had too little history for a placebo test."
    else:
        grounds += "passed its placebo tests on earlier periods."
    if fit.widening > _NOTABLE_WIDENING:
        grounds += f" Its placebos' errors call for an interval {fit.widening:.1f} times its own."
    return _judge_forecast("counterfactual", fit, grounds, outcome)


def judge_panel(found: SyntheticControl, outcome: str = "the outcome") -> Verdict:
    """The verdict on the treated units of a panel."""
    grounds = "It compares the treated with a blend of the untreated units that tracked them."
    if found.donors:
        grounds += (
            f" Studied in the same way, {found.donors_as_far:,} of the {len(found.donors):,} "
            "untreated strayed as far."
        )
    return _judge_forecast("synthetic_control", found.fit, grounds, outcome)


def _judge_forecast(method: Method, fit: Counterfactual, grounds: str, outcome: str) -> Verdict:
    if failed := [abs(test.estimate.value) for test in fit.placebos if not test.passed]:
        return _announce(_despite_placebos(method, fit.average, max(failed)), outcome)
    return _announce(Quote(method, fit.average, grounds), outcome)


def quote(methods: Methods) -> Quote | None:
    """Difference in differences if its placebos pass, and otherwise the doubly robust estimate."""
    if methods.did and (methods.groups_moved_in_step or not methods.doubly_robust):
        grounds = "The groups moved in step before the start, so this compares how each changed."
        return Quote("did", methods.did, grounds)
    if not methods.doubly_robust:
        return None
    estimate = methods.doubly_robust.estimate
    grounds = "It compares the treated with untreated look-alikes"
    if not methods.doubly_robust.balance:
        grounds = "It is the plain difference, which holds only if chance alone picked the treated."
        return Quote("doubly_robust", estimate, grounds)
    if not methods.doubly_robust_placebos:
        grounds += (
            ", and assumes that nothing unrecorded sets them apart: "
            "a placebo test of that needs two earlier outcomes."
        )
        return Quote("doubly_robust", estimate, grounds)
    last, first = methods.doubly_robust_placebos
    grounds += ", because the groups as a whole did not move in step."
    if last.passed:
        return Quote("doubly_robust", estimate, f"{grounds} Its placebo test passed.")
    if first.passed:
        grounds += (
            f" The placebo test on the last period before the start failed, at "
            f"{phrase(last.estimate)}. The figure holds if the treated were picked on that "
            "period's outcome, and not if they were already changing."
        )
        return Quote("doubly_robust", estimate, grounds)
    bias = max(abs(test.estimate.value) for test in (last, first))
    return _despite_placebos("doubly_robust", estimate, bias)


def phrase(estimate: Effect, unit: str = "") -> str:
    value, low, high = map(_figure, (estimate.value, estimate.low, estimate.high))
    return f"{value}{unit} (95% interval {low} to {high})"


def _figure(value: float) -> str:
    return significant(value, 3, "+")


def _despite_placebos(method: Method, estimate: Effect, bias: float) -> Quote:
    grounds = (
        f"A placebo test failed: before the start, where there was nothing to find, "
        f"{_NAMES[method]} was off by {_figure(bias).lstrip('+')}. "
        "The interval is widened by that much."
    )
    widened = estimate.widened(bias)
    survives = bias <= _TOLERABLE_BIAS * abs(estimate.value) and widened.sign != 0
    return Quote(method, widened, grounds, trusted=survives)


def _announce(chosen: Quote, outcome: str) -> Verdict:
    estimate = chosen.estimate
    if estimate.sign:
        moved = "rose" if estimate.sign > 0 else "fell"
        opening = f"{outcome[0].upper()}{outcome[1:]} {moved}: the effect is {phrase(estimate)}"
    else:
        opening = (
            f"No effect on {outcome} can be told from chance: its 95% interval is "
            f"{_figure(estimate.low)} to {_figure(estimate.high)}"
        )
    reason = f"{opening}. {chosen.grounds}"
    verdict = Verdict("effect" if estimate.sign else "no_evidence", reason, chosen.method, estimate)
    return verdict if chosen.trusted else verdict.distrusted(chosen.grounds)


def _rival(methods: Methods, chosen: Quote) -> tuple[Method, Effect] | None:
    """A credible method whose answer would lead to another action."""
    faulted = {test.method for test in methods.placebos if not test.passed}
    if methods.did_placebos and not methods.groups_moved_in_step:
        faulted.add("counterfactual")  # It too carries the treated's own past forward.
    if "doubly_robust" in faulted and not methods.groups_moved_in_step:
        faulted.add("x_learner")  # It then rests on the same assumption.
    ours, weighted = chosen.estimate, methods.doubly_robust
    if ours.sign and weighted and weighted.estimate.sign != ours.sign:
        # Picking users on their whole past fails its placebos and passes those of differences,
        # yet it is then the one that is right. So it may still deny an effect.
        faulted.discard("doubly_robust")
    for method, theirs in methods.estimates.items():
        if theirs and method not in faulted | {chosen.method} and not theirs.overlaps(ours):
            larger = max(abs(ours.value), abs(theirs.value))
            if theirs.sign != ours.sign or abs(ours.value - theirs.value) > larger / 3:
                return method, theirs
    return None
