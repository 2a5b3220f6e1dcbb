"""The variant and the metric under check, and the matured users' outcomes by day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from liftline.causal_checks.stats.groups import Groups
from liftline.common.wording import significant
from liftline.experiments.roles import ReportedMetric, costs_per_user
from liftline.experiments.settings import Experiment
from liftline.stats.arrays import Floats
from liftline.stats.triangle import Triangle
from liftline.studies.stats.effect import Effect
from liftline.studies.stats.verdict import phrase


@dataclass(frozen=True)
class Trial:
    """One variant against the control, among users whose window has closed."""

    experiment: Experiment
    metric: ReportedMetric
    variant: str
    matured: pd.DataFrame
    """As `matured_cohorts` gives them, of every variant."""
    last_day: int
    """The day as of which they count."""
    is_diluted: bool = False
    """Some of the control's users met the variant within their window."""

    @cached_property
    def cohorts(self) -> pd.DataFrame:
        """Those of the variant and the control that can be compared."""
        pair = [self.variant, self.experiment.control_variant]
        rows = self.matured[self.matured["variant"].isin(pair)]
        return rows[self.groups(rows).comparable()]

    @cached_property
    def gain(self) -> Effect | None:
        return self.groups(self.cohorts).contrast()

    def groups(self, sums: pd.DataFrame) -> Groups:
        """From rows with the columns of `matured`."""
        users, total, squares = sums[["users", "total", "squares"]].to_numpy(float).T
        return Groups(
            treated=(sums["variant"] == self.variant).to_numpy(bool),
            # A split that changes would mix the days' differences into the variants'.
            stratum=sums["day"].to_numpy(np.int64) * self.experiment.split_may_change,
            users=users,
            mean=self.gains(sums["variant"], total / users),
            scatter=np.maximum(squares - total**2 / users, 0),
        )

    def gains(self, variants: pd.Series, outcomes: Floats) -> Floats:
        """Less each variant's cost, and signed so that higher is better."""
        codes, names = pd.factorize(variants)
        costs = costs_per_user(self.experiment, self.metric, names)
        return np.asarray(self.metric.sign * (outcomes - costs[codes]), float)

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


def matured_cohorts(triangle: Triangle, variants: pd.Index, today: int) -> pd.DataFrame:
    """A row a `variant` and `day`: its `users`, and the `total` and `squares` of their outcomes."""
    cohorts, cells = triangle.cohorts, triangle.cells
    seen = cells.seen(np.array([today]))[:, 0].astype(float)
    total, squares = seen * triangle.sums[:, 0], seen * (triangle.products[0, 0] @ seen)
    parts = [
        {"arm": cohorts.arm, "day": cohorts.day, "users": cohorts.users_on(today)},
        {"arm": cells.arm, "day": cells.day, "total": total, "squares": squares},
    ]
    sums = pd.concat(map(pd.DataFrame, parts)).groupby(["arm", "day"], as_index=False).sum()
    sums = sums[(sums["users"] > 0) & (sums["day"] + triangle.window <= today)]
    return sums.assign(variant=variants[sums["arm"]]).drop(columns="arm")
