"""The split recommended for the next day, by the experiment's policy."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

from liftline.common.errors import InputError
from liftline.engine.analysis import Analysis, Inputs, Results
from liftline.experiments.decision.timing import DELAY_TABLES
from liftline.experiments.experiment_data import EXPERIMENT_DATA
from liftline.experiments.health.feed_break import findings_for
from liftline.experiments.roles import ReportedMetric
from liftline.experiments.settings import MAX_VARIANTS, Experiment
from liftline.experiments.splits import split_files
from liftline.experiments.timeline import Stretch
from liftline.metrics.observations import NEVER
from liftline.multivariate.daily_rows import Columns, DailyRows
from liftline.multivariate.history import PatternHistory
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.basis import richest_basis
from liftline.multivariate.stats.likelihood import weigh
from liftline.multivariate.stats.shrinkage import unshrunk
from liftline.multivariate.stats.space import Space, Split
from liftline.sources.feeds.findings import SOURCE_DAYS, verdict_on
from liftline.traffic.calls import Standing, by_call, harmful_on
from liftline.traffic.drops import drop_row, earlier_drops
from liftline.traffic.gains import gain_row
from liftline.traffic.reasons import explain
from liftline.traffic.stats.policies import Policy, next_split
from liftline.traffic.stats.pruning import Drop
from liftline.traffic.tables import (
    ALLOCATIONS,
    TRAFFIC_DROPS,
    TRAFFIC_GAINS,
    TRAFFIC_SERVED,
    TRAFFIC_STATUS,
)


class _Allocator:
    def __init__(self, experiment: Experiment, inputs: Inputs) -> None:
        self._experiment, self._inputs = experiment, inputs
        self._patterns = Patterns(experiment)
        self._history = PatternHistory(self._patterns, inputs)
        metrics = self._history.data.metrics
        self._primary = metrics[0]
        self._conversion = next(metric for metric in metrics if metric.name == "conversion")
        self._policy = policy_of(experiment, self._primary)
        found = findings_for(self._history.data, inputs) if self._policy.name != "fixed" else []
        self._breaks = [each for each in found if each.status == "fail"]
        news = experiment.day_numbers(d for b in self._breaks for d in (b.known_on, b.withdrawn_on))
        self._timeline = self._history.timeline.with_changes(np.array(news, np.int64))
        self._rows = DailyRows(self._timeline)
        self._dropped: list[Drop] = []

    @property
    def _heeds_calls(self) -> bool:
        return self._policy.name != "fixed" and self._experiment.arm_count <= MAX_VARIANTS

    def run(self) -> Results:
        days = self._timeline.stretches()
        if self._policy.prunes:
            first = self._experiment.date_of(days[0].day)
            self._dropped = earlier_drops(self._patterns, self._inputs, before=first)
        calls: Iterable[tuple[Stretch, Standing]] = zip(days, repeat(Standing()))
        if self._heeds_calls:
            awaits_call = self._policy.floor_awaits_call(self._patterns.levels)
            calls = by_call(days, self._history.data, self._inputs, awaits_call)
        for stretch, standing in calls:
            self._allocate(stretch, standing)
            self._count_served(stretch.until(0))
        return self._rows.results()

    def _allocate(self, stretch: Stretch, standing: Standing) -> None:
        patterns, policy, day = self._patterns, self._policy, stretch.day
        metric = self._conversion if policy.name == "fixed" else self._primary
        broken = verdict_on(self._breaks, self._experiment.date_of(day)).days
        last_whole = self._experiment.day_number(broken[0]) - 1 if broken else day
        sample, space = self._history.sample(metric, last_whole), patterns.offered(day + 1)
        if broken and self._heeds_calls:
            standing = standing._replace(harmful=harmful_on(self._history.data, last_whole))
        called_for = standing.called_for
        harmful = patterns.numbers(standing.harmful) if standing.harmful else None
        complete, is_called, rng = not broken, called_for is not None, patterns.random(day)
        step = next_split(
            policy,
            sample,
            space,
            patterns.control,
            self._dropped,
            rng,
            complete,
            is_called,
            harmful,
        )
        self._dropped += step.drops
        for drop in step.drops:
            self._rows.add(TRAFFIC_DROPS, stretch.until(0), drop_row(patterns, drop))
        whole = policy.name == "fixed" and not space.is_listed
        shares = self._even_over_all() if whole else self._shares(step.split)
        testing, afterwards = self._around_outcome(stretch)
        self._rows.add(ALLOCATIONS, testing, shares)
        status = {
            "policy": policy.name,
            "called_for": called_for,
            "patterns_alive": step.alive,
            "patterns_recommended": step.alive if whole else len(step.split.shares),
            "reason": explain(patterns, step, sample, len(self._dropped), broken, standing.harmful),
        }
        self._rows.add(TRAFFIC_STATUS, testing, status)
        if outcome := self._experiment.outcome:
            everyone = Split(patterns.numbers([outcome.variant]), np.ones(1))
            self._rows.add(ALLOCATIONS, afterwards, self._shares(everyone))
            reason = f"Everyone gets {outcome.variant}, as they have since {outcome.day}."
            over = {"patterns_alive": 1, "patterns_recommended": 1, "reason": reason}
            self._rows.add(TRAFFIC_STATUS, afterwards, status | over)
        # A multivariate test's gain comes from its factorial model, with its other results.
        if not self._experiment.factors:
            if metric is not self._conversion or broken:
                sample = self._history.sample(self._conversion, day)
            likelihood = weigh(sample, richest_basis(sample.levels))
            gain = gain_row(patterns, sample, unshrunk(likelihood) if likelihood else None)
            self._rows.add(TRAFFIC_GAINS, stretch, gain)

    def _around_outcome(self, stretch: Stretch) -> tuple[Stretch, Stretch]:
        outcome = self._experiment.outcome
        last = (outcome.day - self._experiment.start).days - 1 if outcome else NEVER
        return stretch.until(last - stretch.day), stretch.after(last - stretch.day)

    def _shares(self, split: Split) -> Columns:
        patterns = self._patterns
        if self._experiment.arm_count > MAX_VARIANTS:
            return {"variant": patterns.names(split.patterns), "share": split.shares}
        shares = np.zeros(self._experiment.arm_count)
        shares[patterns.places(split.patterns)] = split.shares
        return {
            "variant": patterns.names(Space.full(patterns.levels).combinations()),
            "share": shares,
        }

    def _even_over_all(self) -> Columns:
        variants = [self._experiment.any_pattern]
        if not (floor := self._policy.control_floor):
            return {"variant": variants, "share": 1.0}
        variants.append(self._experiment.control_variant)
        return {"variant": variants, "share": np.array([1 - floor, floor])}

    def _count_served(self, stretch: Stretch) -> None:
        arrivals = self._history.arrivals(stretch.day)
        for (factor, levels), users in zip(self._patterns.factors.items(), arrivals, strict=True):
            if users.any():
                served = {"factor": factor, "level": list(levels), "users": users}
                self._rows.add(TRAFFIC_SERVED, stretch, served | {"share": users / users.sum()})


def policy_of(experiment: Experiment, primary: ReportedMetric) -> Policy:
    traffic = experiment.traffic
    if traffic.policy != "fixed" and not primary.adds_up:
        raise InputError(
            f"experiments/{experiment.name}.yaml: traffic, policy: {traffic.policy} needs a "
            f"primary metric that adds up over users, and '{primary.name}' is a "
            f"{primary.definition.kind}"
        )
    costs = [variant.cost_per_user or 0 for variant in experiment.variants.values()]
    return Policy(
        name=traffic.policy,
        control_floor=traffic.control_floor,
        drop_pattern_below=traffic.drop_pattern_below,
        drop_level_below=traffic.drop_level_below,
        patterns_after_levels=traffic.patterns_after_levels,
        exploration=traffic.exploration,
        sign=primary.sign,
        costs=tuple(costs) if primary.name == "profit" else (),
    )


ALLOCATE: Analysis[Experiment] = Analysis(
    name="allocations",
    description="The split recommended for the next day, and the traffic served so far.",
    folder="experiments",
    tables=(ALLOCATIONS, TRAFFIC_STATUS, TRAFFIC_DROPS, TRAFFIC_SERVED, TRAFFIC_GAINS),
    run=lambda experiment, inputs: _Allocator(experiment, inputs).run(),
    reads=(*EXPERIMENT_DATA, *DELAY_TABLES, SOURCE_DAYS, "health_checks"),
    every_day=True,
    files=split_files,
)
