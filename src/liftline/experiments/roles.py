"""Which metrics an experiment reports, and in which role."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from liftline.common.errors import InputError
from liftline.common.settings import nearest
from liftline.experiments.settings import Experiment
from liftline.metrics.blanks import blank_share
from liftline.metrics.catalogue import Catalogue
from liftline.metrics.metric import Metric
from liftline.metrics.names import name_only_refunds
from liftline.metrics.sample import Sample
from liftline.stats.arrays import Floats
from liftline.stats.bayes import FLAT, BetaPrior, prior_from_range

Role = Literal["primary", "secondary", "guardrail"]


@dataclass(frozen=True)
class ReportedMetric:
    name: str
    definition: Metric
    role: Role
    prior: BetaPrior
    window: int
    """Its own, or else the experiment's."""
    needs_one_event: bool = False
    """No event has been chosen for it, so it is measured only while the log has just one."""

    @property
    def sign(self) -> int:
        """Makes a gain positive. Money refunded is negative, so less of it is the higher sum."""
        total = self.definition.measures[0]
        is_refunded = total.adds_money and name_only_refunds(total.event)
        return 1 if self.definition.better != "lower" or is_refunded else -1

    @property
    def is_rate(self) -> bool:
        return self.definition.is_rate

    @property
    def is_share(self) -> bool:
        """A rate, or a ratio of two."""
        return self.definition.measured_in == "share"

    @property
    def is_money(self) -> bool:
        return self.definition.measured_in == "money"

    @property
    def adds_up(self) -> bool:
        return self.definition.adds_up

    @property
    def parts(self) -> list["ReportedMetric"]:
        """A ratio's two means."""
        return [
            replace(self, name=f"{self.name}.{name}", definition=part, prior=FLAT)
            for name, part in self.definition.parts.items()
        ]

    @property
    def blank_share(self) -> "ReportedMetric | None":
        """The share of its events that lack their value, where that could bias a call."""
        if self.role == "secondary" or not (share := blank_share(self.definition)):
            return None
        return replace(self, name=f"{self.name}.blank", definition=share, prior=FLAT)

    def narrowed(self, sample: Sample) -> Sample:
        """The sample within this metric's window."""
        return sample.within(self.window, self.definition.is_same_day)


def reported_metrics(
    experiment: Experiment, declared: Mapping[str, Metric]
) -> list[ReportedMetric]:
    """The primary metric first."""
    catalogue = Catalogue(declared)
    return [m for name in experiment.metric_names for m in _reported(experiment, name, catalogue)]


def followed_metric(metrics: Sequence[ReportedMetric]) -> ReportedMetric:
    """The one that is followed past a short window: the primary one, if it is a mean."""
    return next((metric for metric in metrics if metric.adds_up), metrics[0])


def costs_per_user(
    experiment: Experiment, metric: ReportedMetric, variants: Iterable[str]
) -> Floats:
    """What serving each of the variants takes off the metric: nothing, unless that is `profit`."""
    declared = experiment.variants if metric.name == "profit" else {}
    costs = [declared[name].cost_per_user if name in declared else None for name in variants]
    return np.array([cost or 0 for cost in costs], np.float64)


def _reported(experiment: Experiment, name: str, catalogue: Catalogue) -> Iterator[ReportedMetric]:
    """The metric, and those that go with it unless the experiment names them itself."""
    if name not in catalogue.metrics:
        raise InputError(
            f"the metric '{name}' is neither built in nor declared in liftline.yaml; "
            f"the nearest is '{nearest(name, catalogue.metrics)}'"
        )
    metric, is_primary = catalogue.metrics[name], name == experiment.primary_metric
    window = experiment.window_days if metric.window_days is None else metric.window_days
    if fault := metric.misfit(window):
        raise InputError(f"the metric '{name}' {fault}")
    role: Role = "guardrail" if name in experiment.guardrails else "secondary"
    has_prior = is_primary or name in ("conversion", "revenue", "profit")
    yield ReportedMetric(
        name,
        metric,
        "primary" if is_primary else role,
        _prior(experiment) if has_prior else FLAT,
        window,
        catalogue.needs_one_event(name),
    )
    for companion in catalogue.companions(name):
        if companion not in experiment.metric_names:
            yield ReportedMetric(companion, catalogue.metrics[companion], "secondary", FLAT, window)


def _prior(experiment: Experiment) -> BetaPrior:
    prior = experiment.prior
    if prior.low is not None and prior.high is not None:
        return prior_from_range(prior.low, prior.high)
    return BetaPrior(prior.alpha, prior.beta)
