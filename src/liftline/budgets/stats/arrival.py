"""Revenue by the day of the click, with what recent days have still to show."""

import numpy as np

from liftline.stats.arrays import Bools, Floats, divide

_RECENT_DAYS = 120
"""Delays are learnt from this many days beyond the window."""
_ORDERS_FOR_OWN_DELAYS = 200
_LEAST_SHOWN = 0.25


def completed(clicks: Floats, revenue: Floats, orders: Floats, seen: Bools) -> Floats:
    """Channels × days: each click day's revenue once it is all in; NaN if too little has shown.

    `clicks` is channels × days. `revenue` and `orders` add an axis of lags, and `seen` is days ×
    lags. As in an experiment's lag weights, what a lag adds to a click is the mean over the
    clicks that have shown that lag. A channel with few orders leans on the delays of all.
    """
    revenue = revenue * seen
    recent = slice(-(_RECENT_DAYS + seen.shape[1]), None)
    by_lag, shown_by = revenue[:, recent].sum(axis=1), clicks[:, recent] @ seen[recent]
    per_click = divide(by_lag, shown_by, 0)
    own = _shares(per_click)
    # Channels differ in what a click is worth, so the clicks are counted at their worth.
    worth = np.maximum(per_click.sum(axis=1, keepdims=True), 0)
    common = _shares(divide(by_lag.sum(axis=0), np.sum(worth * shown_by, axis=0), 0))
    count = (orders * seen)[:, recent].sum(axis=(1, 2))[:, None] * (worth > 0)
    trust = count / (count + _ORDERS_FOR_OWN_DELAYS)
    shown = 1 - (trust * own + (1 - trust) * common) @ ~seen.T
    enough = (shown >= _LEAST_SHOWN) & seen.any(axis=1)
    return np.where(enough, divide(revenue.sum(axis=2), shown), np.nan)


def _shares(by_lag: Floats) -> Floats:
    return divide(by_lag, np.maximum(by_lag.sum(axis=-1, keepdims=True), 0), 0)
