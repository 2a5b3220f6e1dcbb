"""A faint, slow tail behind a prompt effect, which one half-life cannot describe.

The fit then sees only the prompt part of the elasticity, and takes the channel for saturated. Drift
hides most of such a tail, so the evidence is enough to refuse a cut, but not to redraw a curve.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from liftline.budgets.stats.carry_over import share_for, spread
from liftline.budgets.stats.confounding import HIGHEST_ELASTICITY
from liftline.budgets.stats.delay import residual_scores
from liftline.budgets.stats.response import LINGERING_BEND_SD, Own, Response, Rows
from liftline.stats.arrays import Floats

_HALF_LIVES = (3, 7, 14)
_SHARES = np.linspace(0.05, 0.95, 19)
"""Of the whole elasticity, that the tail may hold."""
_PRIOR_CHANCE = 0.4


def likely_tail(fit: Response, rows: Rows, revenue: Floats, period: int) -> float:
    """Its elasticity, if a tail is likelier than not; else 0. The fit's delay must be fixed."""
    prompt = float(expit(fit.weight(Own.BEND)[0]))
    shares = np.r_[0, _SHARES[prompt < HIGHEST_ELASTICITY * (1 - _SHARES)]]
    is_slow = expit(fit.weight(Own.DELAY)[0]) > share_for(_HALF_LIVES[0] / period)
    if is_slow or len(shares) == 1:
        return 0.0
    whole = prompt / (1 - shares)
    tails = (whole - prompt)[:, None]

    # About the usual spend, this moves as its logarithm does.
    saturation = 4 * rows.spend / (rows.spend + fit.spend_unit)
    earlier = np.r_[0, saturation[:-1] - saturation.mean()]
    columns = np.column_stack([spread(earlier, share_for(h / period), 0) for h in _HALF_LIVES])
    score, information = residual_scores(fit, rows, revenue, columns)
    log_likelihood = tails * score - tails**2 * np.diag(information) / 2

    # The density of the prompt part, if the whole has the usual prior and this share is late.
    log_prior = -((logit(whole) / LINGERING_BEND_SD) ** 2) / 2 - np.log(1 - whole)
    log_prior += np.log(np.where(shares > 0, _PRIOR_CHANCE / len(_SHARES), 1 - _PRIOR_CHANCE))
    chances = softmax(log_likelihood + log_prior[:, None])
    return float(np.sum(chances * tails)) if chances[1:].sum() > 0.5 else 0.0
