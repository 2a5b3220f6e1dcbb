"""Conversions gained against serving control alone."""

import numpy as np

from liftline.multivariate.daily_rows import Columns
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.sample import PatternSample
from liftline.multivariate.stats.shrinkage import Posterior
from liftline.stats.intervals import critical_value


def gain_row(patterns: Patterns, sample: PatternSample, posterior: Posterior | None) -> Columns:
    gained, error, reason = np.nan, np.nan, None
    if posterior is None:
        reason = "Nobody has converted yet, or everybody has."
    elif not sample.has_matured(patterns.control[None])[0]:
        reason = "No user of the control has matured yet, so its rate is not known."
    else:
        gained, error = posterior.gain_over(patterns.control)
    margin = critical_value(patterns.experiment.decision.alpha) * error
    if patterns.experiment.unit and reason is None:
        margin, reason = margin * np.nan, "With a unit, the interval is that of `comparisons`."
    return {
        "users": int(sample.users.sum()),
        "conversions_gained": gained,
        "ci_low": gained - margin,
        "ci_high": gained + margin,
        "reason": reason,
    }
