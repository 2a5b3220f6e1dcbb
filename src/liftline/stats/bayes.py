"""Posteriors and what follows from them, by closed forms and quadrature: nothing is sampled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, betaln, btdtria, expit, log_expit, ndtr, ndtri

from liftline.stats.arrays import Floats, divide, each_field, pick
from liftline.stats.estimate import FEW, Estimate
from liftline.stats.intervals import Interval, allowance_for_units

# Nodes in standard deviations of the log odds. Skewed shapes need far tails, and unequal costs
# put a corner in the integrand.
_BELL_NODES = np.linspace(-7, 7, 23)
_SKEWED_NODES = np.linspace(-3.6, 3.6, 61)
_CORNERED_NODES = np.linspace(-3.6, 3.6, 801)


class BetaPrior(NamedTuple):
    alpha: float = 1
    beta: float = 1


FLAT = BetaPrior()


@cache
def prior_from_range(low: float, high: float) -> BetaPrior:
    """The prior for "I expect 5–15%": it has 95% of its mass between the two, 2.5% either side."""
    from scipy.optimize import brentq

    def miss(log_beta: float) -> float:
        beta = np.exp(log_beta)
        return float(betainc(btdtria(0.025, beta, low), beta, high) - 0.975)

    beta = float(np.exp(brentq(miss, -6, 25)))
    return BetaPrior(float(btdtria(0.025, beta, low)), beta)


@dataclass(frozen=True)
class Posterior:
    """`shift + scale × X`, where X is Beta(alpha, beta), or standard normal where they are NaN."""

    alpha: Floats
    beta: Floats
    shift: Floats
    scale: Floats

    @property
    def mean(self) -> Floats:
        rate = self.alpha / (self.alpha + self.beta)
        return self.shift + np.where(np.isnan(rate), 0, self.scale * rate)

    @property
    def sd(self) -> Floats:
        total = self.alpha + self.beta
        spread = np.sqrt(self.alpha * self.beta / (total + 1)) / total
        return self.scale * np.where(np.isnan(total), 1, spread)

    def cdf(self, value: ArrayLike) -> Floats:
        offset = np.subtract(value, self.shift)
        x = np.where(self.scale == 0, np.copysign(np.inf, offset), divide(offset, self.scale))
        rate = betainc(self.alpha, self.beta, np.clip(x, 0, 1))
        below: Floats = np.where(np.isnan(self.alpha), ndtr(x), rate)
        return below

    def quantile(self, share: float) -> Floats:
        rate = betaincinv(self.alpha, self.beta, share)
        x: Floats = np.where(np.isnan(self.alpha), ndtri(share), rate)
        return self.shift + self.scale * x

    def interval(self, alpha: float = 0.05) -> Interval:
        return Interval(self.quantile(alpha / 2), self.quantile(1 - alpha / 2))

    def mirrored(self) -> Posterior:
        """Of minus the mean."""
        top = self.shift + np.where(np.isnan(self.alpha), 0, self.scale)
        return Posterior(self.beta, self.alpha, -top, self.scale)


class Contest(NamedTuple):
    prob_better: Floats
    """The chance that the variant's true mean is above the control's."""
    expected_loss: Floats
    """What choosing the variant gives up, on average: E[max(control − variant, 0)]."""


def posterior(arm: Estimate, prior: BetaPrior = FLAT) -> Posterior:
    """Beta for a binary outcome, at its effective sample size; else normal, on a flat prior."""
    arm = replace(arm, variance=arm.variance * allowance_for_units(arm, arm.freedom) ** 2)
    successes = arm.rate * arm.trials
    binary = arm.is_binary & ~np.isnan(arm.mean) & (arm.units != 1)
    return Posterior(
        np.asarray(prior.alpha + successes),
        np.asarray(prior.beta + arm.trials - successes),
        np.where(binary, arm.floor, arm.mean),
        np.where(binary, arm.step, np.sqrt(np.where(arm.has_several, arm.variance, np.nan))),
    )


def contest(control: Posterior, variant: Posterior) -> Contest:
    shape = np.broadcast(control.shift, variant.shift).shape
    control, variant = (
        each_field(lambda values: np.broadcast_to(values, shape).ravel(), arm)
        for arm in (control, variant)
    )
    gain, sd = variant.mean - control.mean, np.hypot(control.sd, variant.sd)
    z = divide(gain, sd)
    better, loss = ndtr(z), sd * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) - gain * ndtr(-z)

    least = np.min([control.alpha, control.beta, variant.alpha, variant.beta], axis=0)
    cornered = control.shift != variant.shift
    for chosen, nodes, stretched in (
        (least >= FEW, _BELL_NODES, False),
        ((least < FEW) & ~cornered, _SKEWED_NODES, True),
        ((least < FEW) & cornered, _CORNERED_NODES, True),
    ):
        places = np.flatnonzero(chosen)
        step = 500_000 // len(nodes)
        for start in range(0, len(places), step):
            part = places[start : start + step]
            pair = pick(control, (part, None)), pick(variant, (part, None))
            better[part], loss[part] = _beta_contest(*pair, nodes, stretched)
    return Contest(np.clip(better, 0, 1).reshape(shape), np.maximum(loss, 0).reshape(shape))


def _beta_contest(control: Posterior, variant: Posterior, nodes: Floats, stretch: bool) -> Contest:
    """Integrates over the narrower posterior, across which the other's curves are smooth."""
    swap = _log_odds_sd(control) < _log_odds_sd(variant)
    narrow = each_field(lambda a, b: np.where(swap, a, b), control, variant)
    wide = each_field(lambda a, b: np.where(swap, b, a), control, variant)
    steps, widths = (np.sinh(nodes), np.cosh(nodes)) if stretch else (nodes, 1)
    log_odds = np.log(narrow.alpha / narrow.beta) + _log_odds_sd(narrow) * steps
    log_density = narrow.alpha * log_expit(log_odds) + narrow.beta * log_expit(-log_odds)
    mass = widths * np.exp(log_density - log_density.max(axis=1, keepdims=True))
    mass /= mass.sum(axis=1, keepdims=True)

    value = narrow.shift + narrow.scale * expit(log_odds)
    x = np.clip((value - wide.shift) / wide.scale, 0, 1)
    below = betainc(wide.alpha, wide.beta, x)
    with np.errstate(divide="ignore"):
        log_kernel = wide.alpha * np.log(x) + wide.beta * np.log1p(-x)
    edge = (
        wide.scale * np.exp(log_kernel - betaln(wide.alpha, wide.beta)) / (wide.alpha + wide.beta)
    )
    # With the control as the narrow one the loss is E[(value − wide)+]; else E[(wide − value)+].
    loss = edge + (value - wide.mean) * np.where(swap, below, below - 1)
    better = np.where(swap, 1 - below, below)
    return Contest((mass * better).sum(axis=1), (mass * loss).sum(axis=1))


def _log_odds_sd(arm: Posterior) -> Floats:
    """Roughly; the squared terms cover the long tails of shapes under 1."""
    variance = 1 / arm.alpha + 1 / arm.beta + (1 / arm.alpha**2 + 1 / arm.beta**2) / 2
    return np.sqrt(variance)


def prob_best(arms: Posterior) -> Floats:
    """Each arm's chance of the highest mean. Arms lie along the last axis; NaN ones sit out."""
    count = arms.shift.shape[-1]
    rows = each_field(lambda values: values.reshape(-1, count), arms)
    if count == 2:
        better = contest(pick(rows, np.s_[:, 0]), pick(rows, np.s_[:, 1])).prob_better
        return np.column_stack([1 - better, better]).reshape(arms.shift.shape)
    chances = [_prob_best(pick(rows, row)) for row in range(len(rows.shift))]
    return np.reshape(chances, arms.shift.shape)


def _prob_best(arms: Posterior) -> Floats:
    known = ~np.isnan(arms.mean + arms.sd)
    if known.sum() < 2 or not arms.sd[known].any():
        return np.full(len(known), np.nan)
    lows, highs = np.where(arms.scale == 0, arms.shift, arms.interval(1e-8))
    start = lows[known].max()
    alive = np.flatnonzero(known & (highs >= start))
    # Every contender's range begins at or below `start`, so a grid that widens from there
    # resolves narrow and wide posteriors alike.
    spans = highs[alive] - start
    finest = max(spans[spans > 0].min(initial=1e-12), spans.max() / 100) / 4
    steps = np.linspace(0, 1, 513 if len(alive) <= 10 else 129)
    grid = start + finest * np.expm1(steps * np.log1p(spans.max() / finest))
    logs = np.log(np.maximum(pick(arms, (alive, None)).cdf(grid), 1e-300))
    # Halving the grid and extrapolating cancels the leading error.
    shares = np.maximum(4 * _shares_of_maximum(logs) - _shares_of_maximum(logs[:, ::2]), 0)
    chances = np.where(known, 0.0, np.nan)
    chances[alive] = divide(shares, shares.sum()) if len(alive) > 1 else 1
    return chances


def _shares_of_maximum(log_cdfs: Floats) -> Floats:
    """Splits each step of the maximum's distribution between the arms by their hazards."""
    log_all = log_cdfs.sum(axis=0)
    per_hazard = divide(np.diff(np.exp(log_all)), np.diff(log_all), 0)
    shares: Floats = np.diff(log_cdfs, axis=1) @ per_hazard
    lowest = log_cdfs[:, 0] == 0
    return shares + divide(np.exp(log_all[0]) * lowest, lowest.sum(), 0)


def predicted_successes(rate: Posterior, users: int, alpha: float = 0.05) -> Interval:
    """Bounds the successes among the next `users`: quantiles of the beta-binomial."""
    counts = np.arange(users + 1)
    log_ways = -np.log1p(users) - betaln(counts + 1, users - counts + 1)
    bounds = np.full((rate.alpha.size, 2), np.nan)
    for row, (a, b) in enumerate(zip(rate.alpha.flat, rate.beta.flat, strict=True)):
        if not np.isnan(a):
            mass = np.exp(log_ways + betaln(counts + a, users - counts + b) - betaln(a, b))
            bounds[row] = np.searchsorted(mass.cumsum(), [alpha / 2, 1 - alpha / 2])
    return Interval(*bounds.T.reshape(2, *rate.alpha.shape))
