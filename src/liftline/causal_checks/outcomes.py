"""The variant and the metric under check, and each matured user's outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from liftline.common.wording import significant
from liftline.experiments.roles import ReportedMetric, costs_per_user
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import Observations
from liftline.metrics.sample import Sample
from liftline.studies.stats.effect import Effect
from liftline.studies.stats.units import Units, contrast
from liftline.studies.stats.verdict import phrase


@dataclass(frozen=True)
class Trial:
    """One variant against the control, among users whose window has closed."""

    experiment: Experiment
    metric: ReportedMetric
    variant: str
    users: pd.DataFrame
    units: Units
    """Row for row with `users`. The outcome is signed so that higher is better."""
    is_diluted: bool = False
    """Some of the control's users met the variant within their window."""

    @cached_property
    def gain(self) -> Effect | None:
        return contrast(self.units, self.units.outcome) if self.units.smaller_group >= 2 else None

    def restored(self, gain: Effect) -> Effect:
        """A gain as a change in the metric."""
        return gain.scaled(self.metric.sign)

    def phrase(self, gain: Effect) -> str:
        return phrase(*self._worded(gain))

    def figure(self, gain: Effect) -> str:
        """Without an interval, since the decision has already quoted its own."""
        change, unit = self._worded(gain)
        return significant(change.value, 3, "+") + unit

    def _worded(self, gain: Effect) -> tuple[Effect, str]:
        change = self.restored(gain)
        return (change.scaled(100), " points") if self.metric.is_rate else (change, " per user")


def trial_of(
    experiment: Experiment, metric: ReportedMetric, variant: str, users: pd.DataFrame
) -> Trial:
    users = users[users["variant"].isin([variant, experiment.control_variant])]
    units = Units(
        outcome=metric.sign * users["outcome"].to_numpy(float),
        treated=(users["variant"] == variant).to_numpy(bool),
        history=np.empty((len(users), 0)),
        # A split that changes would mix the days' differences into the variants'.
        stratum=users["day"].to_numpy(np.int64) * experiment.split_may_change,
        person=np.arange(len(users)),
    )
    rows = units.comparable(np.ones(len(users), bool))
    return Trial(experiment, metric, variant, users[rows], units.take(rows))


def matured_users(
    observations: Observations, experiment: Experiment, metric: ReportedMetric, today: int
) -> pd.DataFrame:
    """A row a user, with `variant`, `day`, the segments and `outcome`, in a fixed order."""
    cohorts, events = observations.cohorts, observations.events
    keys = ["variant", "day", *cohorts.filter(like="segment:")]
    sample = Sample.of(
        observations,
        events["variant"].cat.categories,
        experiment.longest_window,
        experiment.value_per_conversion,
    )
    amounts = metric.narrowed(sample).outcomes(metric.definition, metric.definition.fixed_cap)

    def counted(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[(rows["day"] + metric.window <= today) & (rows["left_on"] > today)]

    events = counted(events.assign(outcome=amounts)[events["valid_from"] <= today])
    buyers = events.groupby([*keys, "user"], observed=True)["outcome"].sum().droplevel("user")
    everyone = counted(cohorts).groupby(keys, observed=True)["users"].sum()
    others = everyone.sub(buyers.groupby(keys, observed=True).size(), fill_value=0).astype(int)
    users = pd.concat([buyers, pd.Series(0.0, others.index.repeat(others), name="outcome")])
    rows = users.reset_index()
    for key in rows.select_dtypes(exclude="number"):
        levels = rows[key].astype("category").cat.remove_unused_categories()
        rows[key] = levels.cat.reorder_categories(sorted(levels.cat.categories))
    costs = costs_per_user(experiment, metric, rows["variant"].cat.categories)
    rows["outcome"] -= costs[rows["variant"].cat.codes]
    return rows.sort_values([*keys, "outcome"], ignore_index=True)
