"""Registers experiments."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from liftline.project.feature import SubjectKind

if TYPE_CHECKING:
    from liftline.common.sql import Connection
    from liftline.engine.analysis import Analysis
    from liftline.experiments.settings import Experiment
    from liftline.metrics.requests import Request
    from liftline.project.project import Project
    from liftline.report.content import Page
    from liftline.store.manifest import Change


class Experiments(SubjectKind):
    folder = "experiments"
    noun = "experiment"
    verdicts_sql = """
        with checks as (
            select experiment, as_of, string_agg(detail, ' ' order by check_name) as checks
            from causal_checks group by all
        )
        select experiment as subject, as_of, decision, variant, reason, checks
        from decisions left join checks using (experiment, as_of) where as_of <= $day
        qualify as_of = max(as_of) over (partition by experiment)
    """
    details_sql = """
        select experiment, as_of, decision, metric, variant, users, observed, estimate,
            ci_low, ci_high, lift, lift_low, lift_high, prob_better
        from variant_estimates
        join (select experiment, as_of, decision from decisions) using (experiment, as_of)
        left join comparisons using (experiment, as_of, metric, variant)
        where experiment = $name and as_of = $day order by all
    """

    def analyses(self) -> Sequence[Analysis[Any]]:
        from liftline.experiments.decision.analysis import DECISIONS
        from liftline.experiments.delay_history import DELAY_HISTORY
        from liftline.experiments.estimates import ESTIMATES
        from liftline.experiments.health.analysis import HEALTH_CHECKS
        from liftline.experiments.lag_weights import LAG_WEIGHTS
        from liftline.experiments.reconciliation import RECONCILIATION
        from liftline.experiments.rollouts.analysis import ROLLOUTS
        from liftline.experiments.track_record import TRACK_RECORD

        return [
            DELAY_HISTORY,
            ROLLOUTS,
            LAG_WEIGHTS,
            ESTIMATES,
            HEALTH_CHECKS,
            TRACK_RECORD,
            DECISIONS,
            RECONCILIATION,
        ]

    def sums(self, experiment: Experiment, project: Project) -> Iterable[Request]:
        from liftline.experiments.roles import reported_metrics
        from liftline.experiments.sums import requests_of

        return requests_of(experiment, reported_metrics(experiment, project.settings.metrics))

    def settings_type(self) -> Any:
        from liftline.experiments.settings import Experiment

        return Experiment

    def summaries(self, warehouse: Connection, day: date) -> Sequence[Page]:
        from liftline.experiments.page.summary import experiment_summaries

        return experiment_summaries(warehouse, day)

    def with_evidence(self, warehouse: Connection, pages: Sequence[Page]) -> Sequence[Page]:
        from liftline.experiments.page.evidence import with_evidence

        return with_evidence(warehouse, pages)

    def is_affected(self, subject: Experiment, change: Change) -> bool:
        from liftline.causal_checks.rollout import last_day_needed, shipment_of

        first, last = subject.start - timedelta(subject.cuped_days), subject.enrols_until
        last = last and last + timedelta(subject.followed.window_days)
        if last and (rollout := shipment_of(subject)):
            last = max(last, last_day_needed(subject, rollout))
        if change.source == "clicks" and subject.name not in (change.experiments or [subject.name]):
            return False
        if change.source in ("clicks", "conversions"):
            return change.overlaps(first, last)
        return change.source != "spend"

    def settles_on(self, subject: Experiment, last_click: date | None) -> date:
        from liftline.causal_checks.rollout import last_day_needed, shipment_of
        from liftline.metrics.observations import MOST_DAYS_LATE

        outcome, rule = subject.outcome.day if subject.outcome else None, subject.decision
        last = max(filter(None, [subject.start, last_click, subject.end, outcome, *subject.splits]))
        waits = subject.activation.within_days if subject.activation else 0
        last += timedelta(max(waits + subject.followed.window_days, rule.min_days))
        if rollout := shipment_of(subject):
            last = max(last, last_day_needed(subject, rollout))
        return last + timedelta(MOST_DAYS_LATE)

    def check(self, subject: Experiment, project: Project) -> None:
        from liftline.experiments.roles import reported_metrics

        reported_metrics(subject, project.settings.metrics)
