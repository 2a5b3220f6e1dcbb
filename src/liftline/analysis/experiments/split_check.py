"""The sample-ratio check: users by variant against the splits that were served."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from liftline.analysis.experiments.evidence import Evidence
from liftline.analysis.experiments.findings import Finding
from liftline.analysis.experiments.sample import integers
from liftline.analysis.wording import creative
from liftline.settings.experiments import MAX_VARIANTS
from liftline.stats.arrays import Bools, Floats, Ints, divide
from liftline.stats.sample_ratio import (
    ONE_OFF_LEVEL,
    SEQUENTIAL_LEVEL,
    one_off_p_value,
    sequential_p_value,
)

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

    def worst(self, look: int) -> str:
        counts, expected = self.counts[look], self.expected[look]
        group = int(divide((counts - expected) ** 2, expected, 0).round(6).argmax())
        return (
            f"{self.names[group]} had {counts[group]:,.0f} users where "
            f"the split promised about {expected[group]:,.0f}"
        )


def check_sample_ratio(evidence: Evidence) -> list[Finding]:
    """A finding for each computed day. Evidence of a broken split does not expire."""
    cohorts, days = evidence.sample.cohorts, evidence.timeline.computed
    looks = np.unique(np.concatenate([[0], cohorts.day, cohorts.left_on]))
    looks = looks[looks <= max(days[-1], 0)]
    tallies = [_tally(evidence, looks, *grouping) for grouping in _groupings(evidence)]
    p_values = np.array([tally.p_value for tally in tallies]) * len(tallies)
    one_off = np.array([_one_off(tally) for tally in tallies]) * len(tallies)

    # The first day and the planned end are single looks, and get the sharper one-off test.
    broken = p_values < SEQUENTIAL_LEVEL
    broken |= (one_off < ONE_OFF_LEVEL) & (looks == evidence.first_enrolment_day)
    broken_on = np.where(broken, looks, np.inf)
    last = np.searchsorted(looks, evidence.last_enrolment_day, side="right") - 1
    at_end = np.where(one_off[:, last] < ONE_OFF_LEVEL, evidence.last_enrolment_day, np.inf)
    broken_on[:, last] = np.minimum(broken_on[:, last], at_end)
    tally, look = np.unravel_index(broken_on.argmin(), broken_on.shape)

    findings = []
    for day, now in zip(days, np.searchsorted(looks, days, side="right") - 1, strict=True):
        p_value = min(float(p_values[:, : now + 1].min()), 1)
        if day >= broken_on[tally, look]:
            detail = (
                f"Users were not split as declared: by {evidence.timeline.dates(looks[look])}, "
                f"{tallies[tally].worst(int(look))}. Check the assignment and its logging, "
                "or declare the splits that were really served."
            )
            findings.append(Finding("fail", detail, p_value))
        else:
            findings.append(_unbroken(evidence, tallies, now)._replace(value=p_value))
    return findings


def _one_off(tally: _Tally) -> Floats:
    enough = ((tally.expected == 0) | (tally.expected >= _LEAST_EXPECTED)).all(axis=1)
    return np.where(enough, one_off_p_value(tally.counts, tally.expected), 1)


def _unbroken(evidence: Evidence, tallies: list[_Tally], look: int) -> Finding:
    tally = max(tallies, key=lambda tally: float(tally.strays[look].sum()))
    counts, strays = tally.counts[look], tally.strays[look]
    if strays.any():
        detail = (
            f"{strays.sum():,.0f} users enrolled where the split gave no traffic, most of them in "
            f"{tally.names[strays.argmax()]}. Declare the splits that were really served."
        )
        too_many = strays.sum() > _STRAY_SHARE * (counts.sum() + strays.sum())
        return Finding("fail" if too_many else "warn", detail)
    unserved = int((tally.expected[look] == 0).sum())
    if evidence.splits.empty and unserved and counts.sum() > 20 * len(counts):
        detail = f"{unserved:,} declared patterns or levels have no users; the rest are even."
        return Finding("warn", detail)
    return Finding("pass", f"The split of {counts.sum():,.0f} users matches what was declared.")


def _groupings(evidence: Evidence) -> list[tuple[NDArray[Any], Ints, Ints]]:
    """Names of groups, each arm's group, and the group of each row of the splits.

    With too many patterns to count one by one, each factor's levels are counted.
    """
    variants, served = evidence.variants, evidence.splits["variant"].to_numpy(object)
    if evidence.experiment.arm_count <= MAX_VARIANTS:
        return [(variants.to_numpy(object), np.arange(len(variants)), variants.get_indexer(served))]
    patterns = pc.split_pattern(pa.array(variants.append(pd.Index(served, dtype="str"))), "/")
    groupings = []
    for place, (factor, levels) in enumerate(evidence.experiment.factors.items()):
        level = pc.index_in(pc.list_element(patterns, place), pa.array(levels)).to_numpy()
        names = np.array([f"the {creative(factor, name)}" for name in levels], dtype=object)
        groupings.append((names, level[: len(variants)], level[len(variants) :]))
    return groupings


def _tally(
    evidence: Evidence, looks: Ints, names: NDArray[Any], of_arm: Ints, of_split_row: Ints
) -> _Tally:
    cohorts = evidence.sample.cohorts
    starts, row = np.unique(integers(evidence.splits["day"]), return_inverse=True)
    # The last row, for days before any declared split, stays empty until the end.
    shares = np.zeros((len(starts) + 1, len(names)))
    np.add.at(shares, (row, of_split_row), evidence.splits["share"].to_numpy(np.float64))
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
    return _Tally(names, counts, users @ shares, count(~fits, group, len(names)), p_value)
