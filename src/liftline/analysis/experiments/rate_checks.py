"""Each rate against its own history: did it really drop today?"""

from liftline.analysis.experiments.readout import Readout
from liftline.analysis.experiments.timeline import Block, block, first_that_applies
from liftline.stats.rate_history import against_history

_LEVEL = 0.001
"""For a day's variants together: about one false alarm in three years."""
_LEAST_CONVERSIONS = 10


def rate_rows(readout: Readout) -> Block:
    triangle, panel = readout.leading_triangle, readout.panel
    surprise = against_history(triangle, panel.days)
    unusual = surprise.p_value < _LEVEL / triangle.arms
    columns = {
        "metric": readout.metric.name,
        "variant": panel.variants[: triangle.arms],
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
    return block(panel.days, (surprise.expected > 0) & readout.valuation.known[:, None], columns)
