"""Runs a traffic policy day by day against a simulated page. The policy sees only the counts."""

from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

from liftline.experiments.settings import DecisionRule
from liftline.multivariate.stats.basis import richest_basis
from liftline.multivariate.stats.likelihood import weigh
from liftline.multivariate.stats.outcomes import Outcomes
from liftline.multivariate.stats.sample import PatternSample, renumber
from liftline.multivariate.stats.shrinkage import shrunk, unshrunk
from liftline.multivariate.stats.space import Space, Split, best_pattern
from liftline.stats.arrays import Floats, Ints
from liftline.stats.sequential import boundary
from liftline.traffic.simulation.landing_page import Page
from liftline.traffic.stats.policies import Policy, next_split
from liftline.traffic.stats.pruning import Drop, survivors


def _no_rows(columns: int) -> Ints:
    return np.empty((columns, 0), dtype=np.int64)


@dataclass
class Log:
    """What a site would have recorded, as counts."""

    page: Page
    cells: Ints = field(default_factory=lambda: _no_rows(3))
    """Three rows: the pattern's place in `page.rates.flat`, the day, and users."""
    converters: Ints = field(default_factory=lambda: _no_rows(3))
    """Three rows: the cell, the lag, and users."""

    def serve(
        self, day: int, days: int, split: Split, users: int, rng: np.random.Generator
    ) -> None:
        served = rng.multinomial(users, split.shares)
        patterns, served = split.patterns[served > 0], served[served > 0]
        conversions = self.page.conversions(patterns, served, day / max(days - 1, 1), rng)
        row, lag = conversions.nonzero()
        converters = [self.cells.shape[1] + row, lag, conversions[row, lag]]
        place = np.ravel_multi_index(tuple(patterns.T), self.page.rates.shape)
        self.converters = np.hstack([self.converters, converters])
        self.cells = np.hstack([self.cells, [place, np.full(len(place), day), served]])

    def sample(self, as_of: int) -> PatternSample:
        """`as_of` is not before the last day served."""
        place, day, users = self.cells
        cell, lag, count = self.converters
        seen = day[cell] + lag <= as_of
        cell, lag, count = cell[seen], lag[seen], count[seen].astype(float)
        shown, pattern = renumber(place, self.page.rates.size)
        levels, window = self.page.rates.shape, self.page.window
        return PatternSample(
            levels=levels,
            window=window,
            patterns=np.column_stack(np.unravel_index(shown, levels)),
            pattern=pattern,
            stratum=day,
            age=np.minimum(as_of - day, window),
            users=users.astype(float),
            outcomes=Outcomes.single(cell, lag, count),
        )


@dataclass(frozen=True)
class Replay:
    log: Log
    splits: list[Split]
    """By day, as are `rate` and `alive`."""
    rate: Floats
    """The true rate of the mix served, without the drift."""
    alive: Ints
    pick_rate: float
    """The true rate of the pattern that the model would choose at the end."""
    claimed_rate: float
    """The shrunk rate that it would report for that pattern."""


def replay(
    page: Page,
    policy: Policy,
    *,
    users: int,
    days: int,
    rng: np.random.Generator,
    plain_counts: bool = False,
) -> Replay:
    """With `plain_counts` the policy takes every user's outcome so far for final."""
    log, space = Log(page), Space.full(page.rates.shape)
    control = np.zeros(page.rates.ndim, dtype=np.int64)
    dropped: list[Drop] = []
    steps, is_called = [], False
    for day in range(days):
        sample = log.sample(day - 1)
        seen = _undelayed(sample) if plain_counts else sample
        if policy.floor_awaits_call(sample.levels) and not is_called:
            is_called = _has_winner(seen, day)
        step = next_split(policy, seen, space, control, dropped, rng, is_called=is_called)
        dropped += step.drops
        steps.append(step)
        log.serve(day, days, step.split, users, rng)
    pick, claimed = _pick(log.sample(days - 1), survivors(space, dropped, rng), rng)
    return Replay(
        log=log,
        splits=[step.split for step in steps],
        rate=np.array([page.rate(step.split.patterns) @ step.split.shares for step in steps]),
        alive=np.array([step.alive for step in steps]),
        pick_rate=float(page.rates[*pick]),
        claimed_rate=claimed,
    )


def _has_winner(sample: PatternSample, days: int) -> bool:
    """Stands in for the decision rule, with its default thresholds."""
    likelihood = weigh(sample, richest_basis(sample.levels))
    if likelihood is None or sample.horizon < sample.window:
        return False
    rule, posterior, basis = DecisionRule(), unshrunk(likelihood), likelihood.basis
    rows = basis.rows(sample.patterns) - basis.rows(0 * sample.patterns[:1])
    needed = boundary(days / rule.tuned_to_days, rule.alpha / (prod(sample.levels) - 1))
    return bool((rows @ posterior.coefficients > needed * posterior.errors(rows)).any())


def _undelayed(sample: PatternSample) -> PatternSample:
    sums = sample.outcomes.sums
    outcomes = Outcomes.single(sums.cell, np.zeros_like(sums.lag), sums.converters)
    return replace(sample, window=0, age=np.zeros_like(sample.age), outcomes=outcomes)


def _pick(sample: PatternSample, space: Space, rng: np.random.Generator) -> tuple[Ints, float]:
    likelihood = weigh(sample, richest_basis(sample.levels))
    if likelihood is None:
        return np.zeros(len(sample.levels), dtype=np.int64), float("nan")
    posterior = shrunk(likelihood)
    pick = best_pattern(posterior, space, rng)
    return pick, float(posterior.rates(pick[None])[0])
