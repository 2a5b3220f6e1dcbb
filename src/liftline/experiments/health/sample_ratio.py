"""The sample-ratio check: users, or units, by variant against the splits that were served."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck, on_computed_days
from liftline.experiments.screening import as_assigned
from liftline.experiments.settings import MAX_VARIANTS
from liftline.experiments.stats.sample_ratio import (
    ONE_OFF_LEVEL,
    SEQUENTIAL_LEVEL,
    one_off_p_value,
    sequential_p_value,
)
from liftline.metrics.sample import integers
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.wording import creative
from liftline.stats.arrays import Bools, Floats, Ints, divide
from liftline.stats.triangle import Cohorts

_STRAY_SHARE = 0.01
"""Users in an arm with no weight are tolerated up to this share: a switch is never instant."""
_LEAST_EXPECTED = 5


@dataclass(frozen=True)
class _Tally:
    """Users by group, at each look. A group is a variant, or a level of one factor."""

    names: NDArray[Any]
    counts: Floats
    expected: Floats
    strays: Floats
    p_value: Floats
    what: str
    """`users` or `units`."""

    def worst(self, look: int) -> str:
        counts, expected = self.counts[look], self.expected[look]
        group = int(divide((counts - expected) ** 2, expected, 0).round(6).argmax())
        return (
            f"{self.names[group]} had {counts[group]:,.0f} {self.what} where "
            f"the split promised about {expected[group]:,.0f}"
        )


def _check(data: ExperimentData) -> list[Finding]:
    """A finding for each computed day. Proof of a broken split does not expire."""
    cohorts, units, days = data.sample.cohorts, data.sample.units, data.timeline.computed
    cohorts = units.as_cohorts(cohorts) if units else cohorts
    looks = np.unique(np.concatenate([[0], cohorts.day, cohorts.left_on]))
    looks = looks[looks <= max(days[-1], 0)]
    tallies = [_tally(data, cohorts, looks, *grouping) for grouping in _groupings(data)]
    p_values = np.array([tally.p_value for tally in tallies]) * len(tallies)
    one_off = np.array([_one_off(tally) for tally in tallies]) * len(tallies)

    # The first day and the planned end are single looks, and get the sharper one-off test.
    broken = p_values < SEQUENTIAL_LEVEL
    broken |= (one_off < ONE_OFF_LEVEL) & (looks == data.first_enrolment_day)
    broken_on = np.where(broken, looks, np.inf)
    last = np.searchsorted(looks, data.last_enrolment_day, side="right") - 1
    at_end = np.where(one_off[:, last] < ONE_OFF_LEVEL, data.last_enrolment_day, np.inf)
    broken_on[:, last] = np.minimum(broken_on[:, last], at_end)
    tally, look = np.unravel_index(broken_on.argmin(), broken_on.shape)

    findings = []
    for day, now in zip(days, np.searchsorted(looks, days, side="right") - 1, strict=True):
        p_value = min(float(p_values[:, : now + 1].min()), 1)
        if day >= broken_on[tally, look]:
            detail = (
                f"{tallies[tally].what.title()} were not split as declared: by "
                f"{data.timeline.dates(looks[look])}, "
                f"{tallies[tally].worst(int(look))}. Check the assignment and its logging, "
                "or declare the splits that were really served. If it was a roll-out, give "
                "`outcome` the first day on which the split changed."
            )
            if data.experiment.where or data.experiment.exclude:
                detail += " `where` and `exclude` must not use an attribute that a variant changes."
            findings.append(Finding("fail", detail, p_value))
        else:
            findings.append(_unbroken(data, tallies, now)._replace(value=p_value))
    return findings


def _one_off(tally: _Tally) -> Floats:
    enough = ((tally.expected == 0) | (tally.expected >= _LEAST_EXPECTED)).all(axis=1)
    return np.where(enough, one_off_p_value(tally.counts, tally.expected), 1)


def _unbroken(data: ExperimentData, tallies: list[_Tally], look: int) -> Finding:
    tally = max(tallies, key=lambda tally: float(tally.strays[look].sum()))
    counts, strays = tally.counts[look], tally.strays[look]
    if strays.any():
        detail = (
            f"{strays.sum():,.0f} {tally.what} enrolled where the split gave no traffic, most of "
            f"them in {tally.names[strays.argmax()]}. Declare the splits that were really served."
        )
        too_many = strays.sum() > _STRAY_SHARE * (counts.sum() + strays.sum())
        return Finding("fail" if too_many else "warn", detail)
    unserved = int((tally.expected[look] == 0).sum())
    if data.splits.empty and unserved and counts.sum() > 20 * len(counts):
        detail = f"{unserved:,} declared patterns or levels have no users; the rest are even."
        return Finding("warn", detail)
    detail = f"The split of {counts.sum():,.0f} {tally.what} matches what was declared."
    return Finding("pass", detail)


def _groupings(data: ExperimentData) -> list[tuple[NDArray[Any], Ints, Ints]]:
    """Names of groups, each arm's group, and the group of each row of the splits.

    With too many patterns to count one by one, each factor's levels are counted.
    """
    variants, served = data.variants, data.splits["variant"].to_numpy(object)
    if data.experiment.arm_count <= MAX_VARIANTS:
        return [(variants.to_numpy(object), np.arange(len(variants)), variants.get_indexer(served))]
    numbers = Patterns(data.experiment).numbers(variants.append(pd.Index(served, dtype="str")))
    groupings = []
    for level, (factor, levels) in zip(numbers.T, data.experiment.factors.items(), strict=True):
        names = np.array([f"the {creative(factor, name)}" for name in levels], dtype=object)
        groupings.append((names, level[: len(variants)], level[len(variants) :]))
    return groupings


def _tally(
    data: ExperimentData,
    cohorts: Cohorts,
    looks: Ints,
    names: NDArray[Any],
    of_arm: Ints,
    of_split_row: Ints,
) -> _Tally:
    starts, row = np.unique(integers(data.splits["day"]), return_inverse=True)
    # The last row, for days before any declared split, stays empty until the end.
    shares = np.zeros((len(starts) + 1, len(names)))
    np.add.at(shares, (row, of_split_row), data.splits["share"].to_numpy(np.float64))
    split = (np.searchsorted(starts, cohorts.day, side="right") - 1) % len(shares)
    group, undeclared = of_arm[cohorts.arm], split == len(starts)
    fits = undeclared | (shares[split, group] > 0)

    def count(rows: Bools, by: Ints, groups: int) -> Floats:
        return cohorts.counted(looks, looks, by, groups, rows)

    counts, users = count(fits, group, len(names)), count(fits, split, len(shares))
    if undeclared.any():
        # A multivariate test may serve a fraction of its patterns: it is even over those seen.
        seen, which = np.unique(
            count(undeclared, group, len(names)) > 0, return_inverse=True, axis=0
        )
        shares = np.vstack([shares[:-1], divide(seen, seen.sum(axis=1, keepdims=True), 0)])
        users = np.hstack([users[:, :-1], users[:, -1:] * (which[:, None] == np.arange(len(seen)))])
    p_value = sequential_p_value(counts, users, shares)
    what = "units" if data.sample.units else "users"
    return _Tally(names, counts, users @ shares, count(~fits, group, len(names)), p_value, what)


SAMPLE_RATIO = HealthCheck(
    "sample_ratio",
    "Each variant has the share of users, or of units, that its split promised.",
    lambda data, inputs: on_computed_days(_check)(as_assigned(data, inputs), inputs),
    can_fail=True,
)
