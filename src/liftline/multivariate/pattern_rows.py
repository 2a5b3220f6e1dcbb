"""Each pattern's raw and shrunk rate, and each model's fit, as rows."""

from dataclasses import replace

import numpy as np

from liftline.multivariate.daily_rows import Columns
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.maturity import maturity
from liftline.multivariate.stats.sample import PatternSample
from liftline.multivariate.stats.shrinkage import Posterior
from liftline.multivariate.stats.space import RESTARTS, best_pattern
from liftline.multivariate.stats.validation import cross_validate
from liftline.stats.arrays import Floats, Ints, divide
from liftline.stats.intervals import critical_value

_MOST_SHOWN, _LEADERS = 20_000, 1_000
"""Where more patterns than the first were shown, only the leaders among them are listed."""
_INTERVAL_BUDGET = 200_000_000
"""Patterns times coefficients squared; a large model gives intervals to its leaders only."""


def pattern_rows(
    patterns: Patterns,
    sample: PatternSample,
    posterior: Posterior | None,
    recommended: Ints,
    best: Ints,
    sign: int,
) -> Columns:
    """Best first."""
    shown = sample.patterns
    if len(shown) > _MOST_SHOWN:
        scores = np.zeros(len(shown))
        if posterior:
            scores = sign * posterior.likelihood.coded.predict(posterior.coefficients)
        shown = shown[np.argpartition(-scores, _LEADERS)[:_LEADERS]]
    wanted = np.vstack([shown, recommended, patterns.control, best])
    places, firsts = np.unique(patterns.places(wanted), return_index=True)
    rates = posterior.rates(wanted[firsts]) if posterior else np.full(len(places), np.nan)
    is_best = (places == patterns.places(best[None])) & (posterior is not None)
    # Rounding keeps ties in one order, whatever the last bits of the sums.
    order = np.lexsort([np.round(-sign * rates, 12), ~is_best])
    listed, places, rates = wanted[firsts[order]], places[order], rates[order]

    seen = posterior.likelihood.seen if posterior else maturity(sample).seen
    keys = patterns.places(sample.patterns)
    users, totals, exposure = (
        _look_up(keys, sample.by_pattern(values), places)
        for values in (sample.users, sample.totals, sample.users * seen)
    )
    z = critical_value(patterns.experiment.decision.alpha)
    rate_margin, diff_margin = z * _errors(posterior, listed, users, patterns.control)
    diff = rates - rates[places == patterns.places(patterns.control[None])]
    lowest, highest = (0, 1) if sample.outcomes.are_all_one else (-np.inf, np.inf)
    reason = np.full(len(listed), None if posterior else "Outcomes do not vary yet.", dtype=object)
    if posterior:
        reason[np.isnan(rate_margin)] = "Only the leading patterns have intervals."
    reason[users == 0] = "It has not been shown."
    return {
        "variant": patterns.names(listed),
        "users": users,
        "observed": divide(totals, users),
        "raw_rate": np.clip(divide(totals, exposure), lowest, highest),
        "shrunk_rate": np.clip(rates, lowest, highest),
        "ci_low": np.clip(rates - rate_margin, lowest, highest),
        "ci_high": np.clip(rates + rate_margin, lowest, highest),
        "diff": diff,
        "diff_low": diff - diff_margin,
        "diff_high": diff + diff_margin,
        "rank": np.where(np.isnan(rates), np.nan, np.arange(len(listed)) + 1),
        "is_best": is_best[order],
        "provisional": sample.horizon < sample.window,
        "reason": reason,
    }


def model_rows(posterior: Posterior) -> Columns:
    fits = cross_validate(posterior)
    errors = np.array([fit.error for fit in fits])
    return {
        "model": [fit.model for fit in fits],
        "parameters": np.array([fit.parameters for fit in fits]),
        "cv_rmse": np.sqrt(errors),
        "cv_r_squared": 1 - divide(errors, errors[0]),
        "is_best": np.arange(len(fits)) == np.nan_to_num(errors.round(12), nan=np.inf).argmin(),
        "reason": ["Too few users to leave one out." if np.isnan(e) else None for e in errors],
    }


def find_best(patterns: Patterns, posterior: Posterior | None, sign: int, day: int) -> Ints:
    """Among combinations of the levels that have been shown, and the control."""
    if posterior is None:
        return patterns.control
    sample = posterior.likelihood.sample
    shown = [users > 0 for users in sample.users_by_level]
    space = replace(patterns.allowed, open_levels=tuple(shown))
    if not len(space.spread(patterns.random(day), RESTARTS)[0]):
        return patterns.control
    return best_pattern(posterior.valued(sign), space, patterns.random(day))


def _look_up(keys: Ints, values: Floats, wanted: Ints) -> Floats:
    """`keys` are sorted. Zero for what is not among them."""
    at = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[at] == wanted, np.append(values, 0)[at], 0)


def _errors(posterior: Posterior | None, listed: Ints, users: Floats, control: Ints) -> Floats:
    """Of each pattern's rate, and of its difference from the control's."""
    errors = np.full((2, len(listed)), np.nan)
    if posterior:
        leaders = np.arange(len(listed)) < _INTERVAL_BUDGET // posterior.likelihood.basis.size**2
        is_control = (listed == control).all(axis=1)
        given = leaders | is_control
        errors[:, given] = posterior.rate_errors(listed[given], users[given], is_control[given])
    return errors
