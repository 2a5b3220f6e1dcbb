"""The spend that truly earns most on a simulated channel."""

import numpy as np
from scipy.optimize import brentq


def best_spend(channel, marginal=1.0):
    """The spend at which each day's true marginal return falls to `marginal`."""
    demand = channel.demand_ahead
    low, high = np.zeros_like(demand), np.full_like(demand, 1e3)
    for _ in range(40):
        x = (low + high) / 2
        rising = channel.truth(x + 1e-6, demand) - channel.truth(x, demand) > 1e-6 * marginal
        low, high = np.where(rising, x, low), np.where(rising, high, x)
    return channel.unit * low


def best_split(channel, total):
    root = brentq(lambda m: best_spend(channel, np.exp(m)).sum() - total, -9, 9, xtol=1e-6)
    return best_spend(channel, np.exp(root))
