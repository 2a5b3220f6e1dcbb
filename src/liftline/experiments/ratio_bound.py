"""A ratio's lead, less all that late conversions could still take from it."""

from dataclasses import replace

import numpy as np

from liftline.experiments.metric_result import MetricResult
from liftline.experiments.tails import TailBound
from liftline.stats.arrays import Floats, divide


def least_ratio_gain(ratio: MetricResult, top: TailBound, bottom: TailBound) -> Floats:
    """Days × arms, at the level of the day's look; NaN where either part has no bound.

    Each part's tail goes against the variant, as if it brought nothing to the other part.
    """
    sides = (ratio.estimates.control.estimate.mean, ratio.estimates.variant.estimate.mean)
    parts = bottom.result.estimates
    per_top = divide(1, np.minimum(parts.control.estimate.mean, parts.variant.estimate.mean))
    per_bottom = np.where(np.minimum(*sides) >= 0, np.maximum(*sides), np.nan) * per_top
    gain, variance = ratio.metric.sign * ratio.cautious.centre, ratio.cautious.se**2
    for bound, slope in ((top, per_top), (bottom, per_bottom)):
        so_far, least = bound.result.cautious, bound.least_gain
        gain = gain - np.abs(slope) * (bound.result.metric.sign * so_far.centre - least.centre)
        variance = variance + slope**2 * (least.se**2 - so_far.se**2)
    least = replace(ratio.cautious, centre=gain, se=np.sqrt(variance))
    return np.where(
        top.in_doubt | bottom.in_doubt, np.nan, least.interval(ratio.decisive_alpha).low
    )
