"""Each rate against its own history: did it really drop today?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from liftline.common.wording import listed
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck, on_computed_days
from liftline.experiments.metric_result import MetricResult
from liftline.experiments.timeline import Block, block, first_that_applies

_LEVEL = 0.001
"""For a day's variants together: about one false alarm in three years."""
_LEAST_CONVERSIONS = 10


def rate_blocks(data: ExperimentData) -> list[Block]:
    return [_rows(data, r) for metrics in data.results for r in metrics if r.metric.is_rate]


def _rows(data: ExperimentData, result: MetricResult) -> Block:
    triangle, group = result.leading_triangle, result.group
    # Units that stay from day to day are in the history too, so only the others add noise.
    added = (result.estimates.unit_noise[:, : triangle.arms] ** 2 - 1) * (
        1 - data.recurring(group.days)
    )
    surprise = replace(result.surprise, se=result.surprise.se * np.sqrt(1 + added))
    unusual = surprise.p_value < _LEVEL / triangle.arms
    columns = {
        "metric": result.metric.name,
        "variant": group.variants[: triangle.arms],
        "conversions": surprise.observed,
        "expected": surprise.expected,
        "z": surprise.z,
        "p_value": surprise.p_value,
        "verdict": first_that_applies(
            (surprise.expected < _LEAST_CONVERSIONS, "too_few"),
            (unusual & (surprise.z < 0), "dropped"),
            (unusual, "rose"),
            (~unusual, "steady"),
        ),
    }
    return block(group.days, (surprise.expected > 0) & result.profile.known[:, None], columns)


def _check(data: ExperimentData) -> Iterator[Finding]:
    drops = defaultdict(list)
    for rows in rate_blocks(data):
        for row in np.flatnonzero(rows["verdict"] == "dropped"):
            drops[rows["as_of"][row]].append(
                f"{rows['metric'][row]} in {rows['variant'][row]} "
                f"({rows['conversions'][row]:,.0f} against {rows['expected'][row]:,.0f} expected)"
            )
    for day in data.timeline.computed:
        if day in drops:
            yield Finding("warn", f"A drop beyond chance: {listed(drops[day])}.")
        else:
            yield Finding("pass", "No rate fell below its recent history by more than chance.")


RATE_DROP = HealthCheck(
    "rate_drop", "No rate fell below its recent history.", on_computed_days(_check)
)
