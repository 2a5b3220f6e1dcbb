"""Tells a roll-out from a broken split, day by day, by the traffic alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from liftline.experiments.rollouts.traffic import LEAST_SHARE, Traffic
from liftline.experiments.stats.lean import Lean
from liftline.stats.arrays import divide
from liftline.stats.calendar import WEEK

# What the other variants still get, as a share of their usual traffic:
_STRAGGLERS = 0.12
"""Cached pages and old apps outlive any switch."""
_HELD_BACK = 0.25
"""A winner may be withheld from a tenth of an even test."""
_RESUMED = 0.5

_STEP = 0.05
"""A ramp gains at least this share of the traffic in a week."""
_TRICKLE = 0.1
"""Days with under this share of the test's traffic say nothing of what is served."""
_TELLING = 200
"""So many visitors, over three days or more, show whether the traffic has halved."""


class Sighting(NamedTuple):
    """Days count from the start, and a variant is its place in `Traffic.variants`."""

    variant: int
    began: int
    complete: int | None = None


@dataclass(frozen=True)
class Recognition:
    traffic: Traffic
    control: int
    last_enrolment_day: int
    is_called_for: Callable[[int, int], bool]
    """Whether a variant was the one to serve, by the results of a day."""

    def by_day(self) -> Iterator[Sighting | None]:
        """What the log shows by the end of each day."""
        is_proven = self.traffic.newcomers.is_proven | self.traffic.visitors.is_proven
        is_proven &= self.traffic.visitors.counts >= LEAST_SHARE * self.traffic.visitors.totals
        seen = done = None
        for day, total in enumerate(self.traffic.visitors.totals[:, 0]):
            if done:
                usual = np.median(self.traffic.visitors.totals[: done.began])
                if total > _TRICKLE * usual:
                    seen = self._afterwards(done, day)
                    if seen == done and self._is_refuted(done, day):
                        seen = done = None
            elif total:
                found = (self._sighting(v, day) for v in np.flatnonzero(is_proven[day]).tolist())
                seen = next(filter(None, found), None)
            if seen and seen.complete is not None:
                done = seen
            yield seen

    def lead_up(self, variant: int, day: int) -> int | None:
        """The first day of a move towards the variant that is under way on this day."""
        began, _ = self._leans(variant, day)
        days = range(began, day + 1)
        return began if self.traffic.has_moved(variant, began, days, len(days) > 1) else None

    def _leans(self, variant: int, day: int) -> tuple[int, list[Lean]]:
        """Those that are proven, after the first day of any."""
        leans = (self.traffic.newcomers, self.traffic.visitors)
        proven = [lean for lean in leans if lean.is_proven[day, variant]]
        return min((int(lean.since[day, variant]) for lean in proven), default=0), proven

    def _sighting(self, variant: int, day: int) -> Sighting | None:
        began, proven = self._leans(variant, day)
        if variant == self.control and began > self.last_enrolment_day:
            return None  # What most sites serve while they wait for the result.
        lean = min(proven, key=lambda each: each.others_left(variant, day, began))
        left = lean.others_left(variant, day, began)
        level = _STRAGGLERS if left <= _STRAGGLERS else _HELD_BACK
        complete = None
        if left <= level:
            mixed = (d for d in range(began, day) if lean.others_left(variant, d, d) > level)
            complete = max(mixed, default=began - 1) + 1
        elif not self._is_climbing(variant, began, day):
            return None
        if not self._keeps_traffic(variant, began, complete, day):
            return None
        if left <= _STRAGGLERS or self.is_called_for(variant, began - 1):
            return Sighting(variant, began, complete)
        return None

    def _is_climbing(self, variant: int, began: int, day: int) -> bool:
        """A lean that stays part of the way is a split that was not declared."""
        lean = self.traffic.newcomers
        if not lean.is_proven[day, variant]:
            return False
        if day - began < WEEK:
            return True
        totals = lean.totals[[day - WEEK, day], 0]
        shares = divide(lean.counts[[day - WEEK, day], variant], totals)
        se = np.sqrt(divide(shares * (1 - shares), totals).sum())
        return bool(shares[1] - shares[0] >= np.maximum(_STEP, 3 * se))

    def _keeps_traffic(self, variant: int, began: int, complete: int | None, day: int) -> bool:
        """A switch in mid-day leaves one mixed day. More must not be a loss of users."""
        mixed = range(began, day + 1 if complete is None else complete)
        if len(mixed) > 1 and not self.traffic.has_moved(variant, began, mixed, is_strict=True):
            return False
        first = began if complete is None else complete
        return self.traffic.has_moved(variant, began, range(first, min(day + 1, first + WEEK)))

    def _is_refuted(self, done: Sighting, day: int) -> bool:
        """The first days may not tell users who moved from users who were lost. Later ones do."""
        days = range(done.complete or 0, day + 1)
        is_settled = self.traffic.visitors.totals[days[:-1]].sum() >= _TELLING and len(days) > 3
        if is_settled or len(days) > WEEK:
            return False
        return not self.traffic.has_moved(done.variant, done.began, days)

    def _afterwards(self, done: Sighting, day: int) -> Sighting | None:
        """The test stays over if another variant takes the place, but not if it is resumed."""
        visitors = self.traffic.visitors
        as_tested = np.broadcast_to(visitors.usual[done.began], visitors.usual.shape)
        for lean in (replace(visitors, usual=as_tested), self.traffic.newcomers):
            for variant in (done.variant, int(visitors.counts[day].argmax())):
                if lean.others_left(variant, day, done.complete or 0) <= _RESUMED:
                    return done if variant == done.variant else Sighting(variant, done.began, day)
        return None
