from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from liftline.metrics.kinds.ratio import Ratio
from liftline.metrics.measures import Converted, Measure
from liftline.metrics.metric import Metric
from liftline.metrics.readings import REST_OF_THE_DAY, TIME_READING, Note, Reading
from liftline.metrics.scope import Selection
from liftline.stats.arrays import Bools

if TYPE_CHECKING:
    from liftline.metrics.sample import Sample


def _as_block(step: Any) -> Any:
    return {"event": step} if isinstance(step, str | list) else step


Step = Annotated[
    Selection, BeforeValidator(_as_block, json_schema_input_type=str | list[str] | Selection)
]


class _Reached(Converted):
    """Whether the user took all of the steps, each no earlier than the one before."""

    steps: tuple[Converted, ...]

    @property
    def parts(self) -> tuple[Measure, ...]:
        return self.steps

    @property
    def readings(self) -> list[Reading]:
        return [*super().readings, TIME_READING]

    def rows(self, sample: Sample, period: Bools) -> Bools:
        """The event that completes them. A bare date may stand for any time of its day."""
        user, times = sample.events.user, sample.readings[TIME_READING.key]
        latest = times.amount + REST_OF_THE_DAY * (times.note == Note.BARE_DATE)
        reached_at = np.full(user.max(initial=0) + 1, -np.inf)
        unused = period.copy()
        for step in self.steps:
            rows = np.flatnonzero(sample.matching(step, unused) & (latest >= reached_at[user]))
            rows = rows[np.lexsort((times.amount[rows], user[rows]))]
            rows = rows[np.diff(user[rows], prepend=-1) != 0]
            taken_at = np.maximum(reached_at[user[rows]], times.amount[rows])
            reached_at.fill(np.inf)
            reached_at[user[rows]], unused[rows] = taken_at, False
        return np.bincount(rows, minlength=len(user)) > 0


class Funnel(Metric):
    """The share of users who take all of the steps, in order."""

    kind: Literal["funnel"] = "funnel"
    steps: tuple[Step, ...] = Field(min_length=2, max_length=20)
    """Each is an event, a list of events, or a block with `event` and `where`."""
    is_rate = True

    @model_validator(mode="after")
    def _names_its_steps(self) -> Self:
        if not all(step.is_chosen for step in self.steps):
            raise ValueError("each step needs an event or a `where`")
        return self

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (self._reached(len(self.steps)),)

    @property
    def outcome(self) -> Selection:
        return self.steps[-1].within(self)

    @property
    def companions(self) -> dict[str, Metric]:
        """The share of users who take the first step, then of those who go on to each next one."""
        timing = self.timing | {"better": self.better}
        rates: list[Metric] = [self.model_copy(update={"steps": self.steps[:1], "value": None})]
        rates += [
            Ratio(numerator=self._reached(taken + 1), denominator=self._reached(taken), **timing)
            for taken in range(1, len(self.steps))
        ]
        names = ["+".join(step.event) for step in self.steps]
        times = Counter(names)
        return {
            name if name and times[name] == 1 else str(number): rate
            for number, (name, rate) in enumerate(zip(names, rates, strict=True), 1)
        }

    def _reached(self, taken: int) -> _Reached:
        """`value` is asked of the last step alone."""
        steps = [Converted.model_construct(**dict(step.within(self))) for step in self.steps]
        steps[-1] = steps[-1].model_copy(update={"value": self.value, "money": self.money})
        events = dict.fromkeys(name for step in steps[:taken] for name in step.event)
        return _Reached.model_construct(event=tuple(events), steps=tuple(steps[:taken]))
