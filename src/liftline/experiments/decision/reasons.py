"""Puts a day's call into words that a marketer can act on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

import numpy as np

from liftline.common.wording import amount, listed
from liftline.experiments.columns import comparison_reasons, unvalued
from liftline.experiments.decision.money import expectations
from liftline.experiments.decision.rule import Call, Ground, Scorecard
from liftline.experiments.decision.timing import Timing
from liftline.experiments.decision.vetoes import Veto, counts_refunds, least_margin, money_result
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.data_found import no_clicks
from liftline.experiments.health.fading_lift import fading
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.stats.lift_prior import LiftPrior

ENDED_WITHOUT_WINNER = "the test reached its planned end without a clear, safe winner"

_TAIL_TO_MENTION = 0.01


@dataclass(frozen=True)
class Explanation:
    """One computed day of one group of arms."""

    data: ExperimentData
    results: Sequence[MetricResult]
    timing: Timing
    vetoes: Sequence[Veto]
    place: int
    """The day's row in the results."""
    scorecard: Scorecard
    call: Call
    prior: LiftPrior

    @property
    def primary(self) -> MetricResult:
        return self.results[0]

    @cached_property
    def leader(self) -> int | None:
        """The arm shipped, or else the challenger that is doing best among those still in."""
        scorecard = self.scorecard
        if self.call.arm is not None:
            return self.call.arm
        known = scorecard.in_play & ~np.isnan(scorecard.gain)
        for chosen in (known & scorecard.ready & ~scorecard.out, known & ~scorecard.out, known):
            if chosen.any():
                return int(np.where(chosen, scorecard.gain, -np.inf).argmax())
        return None

    @cached_property
    def money(self) -> dict[str, float]:
        """The lift and the gain to expect of the leader, as columns of `decisions`."""
        if self.leader is None:
            return {}
        return expectations(self.timing, (self.place, self.leader), self.prior)

    def reason(self, decided_on: date | None) -> str:
        if problem := self._nothing_to_judge():
            return problem
        control, ground = self.data.experiment.control_variant, self.call.ground
        if self.leader is None:
            causes = comparison_reasons(self.primary)[self.place, 1:]
            cause = causes[0] if len(causes) else "Only the control has users."
            opening = f"Keep {control}: the test has ended." if decided_on else "No comparison yet."
            return f"{opening} {cause}"
        name = self.primary.group.variants[self.leader]
        if self.call.decision == "ship":
            opening = f"Ship {name}."
            if ground is Ground.HELD:
                opening = f"Ship {name}, as decided on {decided_on}: it is still ahead."
        elif self.call.decision == "keep_control":
            opening = f"Keep {control}{self._why_keep(decided_on)}."
        else:
            opening = self._why_wait(self.leader, name)
        parts = (
            opening,
            self._result(self.leader, name),
            self.timing.remarks(self.place, self.leader, self.call.decision == "ship"),
            self._ruled_out(),
            self._faded(self.leader),
            self._harm(self.leader) or self._doubts(self.leader),
            self._worth(),
            self._passed_over(self.leader),
        )
        return " ".join(filter(None, parts))

    def stopped(self, arm: int, is_frozen: bool) -> str:
        """In place of the reason to wait, once everyone has one variant."""
        at, name = (self.place, arm), self.primary.group.variants[arm]
        opening = "It was stopped with no clear, safe winner."
        if self.timing.is_caught_up[at]:
            opening = f"It was stopped with no winner: {name} loses ground after the window."
        elif not self.primary.is_firm[at]:
            doubt = "a faster variant may look like a better one"
            outlook = doubt if is_frozen else "late conversions are still due"
            opening = f"It was stopped before any user's window had closed, so {outlook}."
        parts = (opening, self._result(arm, name), self._faded(arm), self._harm(arm))
        return " ".join(filter(None, parts))

    def _nothing_to_judge(self) -> str | None:
        if not self.primary.group.users[self.place].any():
            return no_clicks(self.data.experiment)
        causes = unvalued(self.primary)
        return next((text for applies, text in causes if applies[self.place].any()), None)

    def _why_keep(self, decided_on: date | None) -> str:
        scorecard, least = self.scorecard, self.data.experiment.decision.min_lift
        if self.call.ground is Ground.HELD:
            return f", as decided on {decided_on}: no variant has proved better since"
        if self.call.ground is Ground.ENDED:
            return f": {ENDED_WITHOUT_WINNER}"
        metric = self.primary.metric
        if ((scorecard.high < 0) & self.primary.is_firm[self.place])[scorecard.in_play].all():
            return f": it beats every variant on {metric.name}"
        if scorecard.harmful[scorecard.in_play].any():
            return ": no variant can still be both better and safe"
        lapsed = self.primary.lasting.faded | self.timing.is_caught_up
        if (scorecard.contradicted & lapsed[self.place])[scorecard.in_play].any():
            return ": no variant has a lift that lasts"
        if self._greatest_lift < least:
            return f": no variant can still improve {metric.name} by {least * 100:g}%"
        return f": no variant has shown a gain in {metric.name} that is worth waiting for"

    @cached_property
    def _greatest_lift(self) -> float:
        """The best that any variant may yet prove to be; NaN if one has no range."""
        ends = np.array(self.primary.decisive_lift)[:, self.place, self.scorecard.in_play]
        return float((self.primary.metric.sign * ends).max(initial=-np.inf))

    def _ruled_out(self) -> str:
        scorecard, least = self.scorecard, self.data.experiment.decision.min_lift
        is_plain = not ((scorecard.low > 0) | scorecard.harmful)[scorecard.in_play].any()
        if self.call.decision == "keep_control" and is_plain and self._greatest_lift >= least:
            return f"A gain of more than {self._greatest_lift:.1%} is ruled out."
        return ""

    def _why_wait(self, arm: int, name: str) -> str:
        experiment, at = self.data.experiment, (self.place, arm)
        users = self.primary.group.users[self.place]
        if self.scorecard.contradicted[arm] and self.primary.lasting.faded[at]:
            return f"Keep running: the early lead of {name} has not lasted."
        if reason := self.timing.why_wait(*at):
            return reason
        if min(users[0], users[arm]) < experiment.decision.min_users:
            least = experiment.decision.min_users
            return f"Too few users to call: {name} and the control each need {least:,}."
        if self.primary.estimates.fewest_units[at] < (least := experiment.decision.min_units):
            return (
                f"Too few units to call: {name} and the control each need {least:,} values of "
                f"{experiment.unit}."
            )
        if not self.scorecard.ready[arm]:
            return f"Keep running: the test must last {experiment.decision.min_days} days."
        if self.scorecard.low[arm] > 0:
            return f"Keep running: {name} is better, but not yet shown to be safe."
        if self.primary.group.days[self.place] >= self.data.last_enrolment_day:
            return "No clear winner yet. Enrolment is over, and late conversions are still due."
        return "Keep running: there is no clear winner yet."

    def _result(self, arm: int, name: str) -> str:
        metric, at = self.primary.metric, (self.place, arm)
        control = self.primary.estimates.control.estimate.mean[at]
        value = self.primary.estimates.variant.estimate.mean[at]
        currency = self.data.currency if metric.is_money else None
        show = "{:.2%}".format if metric.is_share else partial(amount, currency=currency)
        has = "has" if self.primary.is_firm[at] else "has a provisional"
        words = f"On {metric.name}, {name} {has} {show(value)} against {show(control)}"
        low, high = (end[at] for end in self.primary.decisive_lift)
        if np.isnan(low):
            return f"{words}."
        lift = self.primary.comparison.lift[at]
        return f"{words}: {lift:+,.1%}, plausibly {low:+,.1%} to {high:+,.1%}."

    def _faded(self, arm: int) -> str:
        if not self.primary.lasting.faded[self.place, arm]:
            return ""
        return fading(self.data, self.primary, self.place, arm)

    def _passed_over(self, arm: int) -> str:
        """A reader who sees a greater lift than the leader's will ask why it was not chosen."""
        scorecard = self.scorecard
        ahead = scorecard.in_play & scorecard.better & (scorecard.gain > scorecard.gain[arm])
        barred = ahead & (scorecard.harmful | ~scorecard.safe)
        if self.call.decision != "ship" or not barred.any():
            return ""
        rival = int(np.where(barred, scorecard.gain, -np.inf).argmax())
        unproven = [v.result.metric.name for v in self.vetoes if not v.safe[self.place, rival]]
        why = self._harm(rival) or f"It is not shown to be safe on {listed(unproven)}."
        name = self.primary.group.variants[rival]
        return f"{name} is further ahead on {self.primary.metric.name}, but is passed over. {why}"

    def _harm(self, arm: int) -> str:
        at = (self.place, arm)
        if harmed := [veto.result for veto in self.vetoes if veto.harmful[at]]:
            names = listed([_with_lift(result, at) for result in harmed])
            has_margin = all(result.metric.role == "guardrail" for result in harmed)
            return f"It harms {names}{' by more than is allowed' * has_margin}."
        return ""

    def _doubts(self, arm: int) -> str:
        if self.call.decision == "ship":
            return ""
        unproven = [veto.result for veto in self.vetoes if not veto.safe[self.place, arm]]
        return " ".join(filter(None, (self._unproven(result, arm) for result in unproven)))

    def _unproven(self, result: MetricResult, arm: int) -> str:
        at, name, is_better = (self.place, arm), result.metric.name, self.scorecard.better[arm]
        if result.metric.role != "guardrail":
            lasts = "" if result.is_firm[at] else " to outlast late conversions"
            doubt = f"It may lose money: a gain in {_with_lift(result, at)} is not shown{lasts}."
            return doubt if is_better else ""
        margin = self.data.experiment.guardrails[name].margin
        least = least_margin(self.data, self.primary, result)[at]
        if self.call.decision != "continue" or not least > margin:
            return f"Harm to {name} beyond the margin is not ruled out." if is_better else ""
        by_when = "by the planned end" if result.has_end else "within months"
        advice = " Refunds rise with sales, so guard their ratio to purchases instead."
        return (
            f"As things stand, {name} cannot be shown to be within its margin of "
            f"{margin * 100:g}% {by_when}, so it will block a ship. That needs more traffic, or a "
            f"margin of about {least:.0%}."
        ) + advice * counts_refunds(result)

    def _worth(self) -> str:
        if self.call.decision == "continue":
            return ""
        expected, words = self.money["expected_lift"], []
        if self.call.decision == "ship" and not np.isnan(expected):
            basis = f", going by {self.prior.tests} earlier tests" if self.prior.tests else ""
            is_early = self.timing.bound.to_come[self.place, self.leader] >= _TAIL_TO_MENTION
            doubt = ", or less if part of the lead is only speed" * bool(is_early)
            words.append(f"Allowing for luck, expect {expected:+.1%}{basis}{doubt}.")
        if "gain_per_user" in self.money:
            words.append(self._gain())
        return " ".join(filter(None, words))

    def _gain(self) -> str:
        metric = money_result(self.data, self.results).metric.name
        words = gain_in_words(metric, self.money, self.data.currency)
        is_clear = self.money["gain_low"] > 0 or self.money["gain_high"] < 0
        if is_clear:
            return f"{words}."
        return f"{words}, though that may be chance." if self.call.decision == "ship" else ""


def gain_in_words(metric: str, expected: Mapping[str, float], currency: str | None) -> str:
    gain, month = expected["gain_per_user"], expected["gain_per_30_days"]
    return (
        f"Shipping it {'gains' if gain >= 0 else 'loses'} an estimated "
        f"{amount(abs(gain), currency)} in {metric} per user, or "
        f"{amount(abs(month), currency)} over 30 days at the test's traffic"
    )


def _with_lift(result: MetricResult, at: tuple[int, int]) -> str:
    lift = result.comparison.lift[at]
    return result.metric.name + ("" if np.isnan(lift) else f" ({lift:+.1%})")
