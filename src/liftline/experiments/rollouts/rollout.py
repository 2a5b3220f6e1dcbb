"""Where a roll-out stands on one day."""

from datetime import date
from typing import NamedTuple

from liftline.engine.analysis import Inputs
from liftline.experiments.tables import ROLLOUTS


class Rollout(NamedTuple):
    """A row of `rollouts`, which describes the fields."""

    variant: str
    began_on: date
    complete_on: date | None
    counted_through: date | None
    recorded: bool = False

    def in_words(self) -> str:
        served = f"Everyone has had {self.variant} since {self.complete_on}"
        if not self.complete_on:
            served = f"Traffic has been moving to {self.variant} since {self.began_on}"
        elif not self.recorded:
            served = f"The log shows a roll-out of {self.variant}, done on {self.complete_on}"
        if not self.counted_through:
            return f"{served}."
        return f"{served}, so the results stand as they were on {self.counted_through}."


def read_rollouts(inputs: Inputs) -> dict[date, Rollout]:
    rows = inputs.result(ROLLOUTS)
    values = rows[list(Rollout._fields)].to_numpy(object, na_value=None) if len(rows) else []
    return dict(zip(rows["as_of"], map(Rollout._make, values), strict=True))
