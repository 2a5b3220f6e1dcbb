"""A log of ad spend and revenue whose true response is known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from liftline.stats.arrays import Floats

Truth = Callable[[Floats, Floats], Floats]
"""Expected revenue from spend and demand, both about 1 on an ordinary day."""

TRUTHS: Mapping[str, Truth] = {
    "saturating": lambda x, m: m * 4 * x / (x + 1),
    "exponential": lambda x, m: m * 2.8 * (1 - np.exp(-x / 0.8)),
    "widening": lambda x, m: m * 4 * x / (x + m),
    "additive": lambda x, m: 4 * x / (x + 1) + 2 * (m - 0.5),
    "square_root": lambda x, m: m * 2 * np.sqrt(x),
    "logarithmic": lambda x, m: m * 1.5 * np.log1p(3 * x),
    "nearly_straight": lambda x, m: m * 8 * x / (x + 4),
    "organic": lambda x, m: m * (2 + 4 * x / (x + 1)),
}


@dataclass(frozen=True)
class SimulatedChannel:
    log: pd.DataFrame
    """`date`, `channel`, `cost`, `revenue`, and `jitter` if there was any."""
    demand_ahead: Floats
    """On each day after the log."""
    truth: Truth
    unit: float

    def expected_revenue(self, spend: Floats) -> Floats:
        """What spend on each day after the log would truly earn."""
        return self.unit * self.truth(spend / self.unit, self.demand_ahead)


@dataclass(frozen=True)
class SpendScenario:
    """Demand has a yearly wave, weekday effects, growth of 10% a year and slow noise."""

    channel: str = "search"
    truth: str = "saturating"
    last_day: date = date(2026, 9, 30)
    days: int = 730
    days_ahead: int = 30
    unit: float = 1.0
    """The money that the truth calls 1."""
    spend_level: float = 1.0
    """An ordinary day's spend, in units. The saturating truth's profit peaks at about 1."""
    follows_season: float = 0.5
    """The power of foreseeable demand to which spend is proportional."""
    variation: float = 0.25
    """The standard deviation of log spend about that."""
    unseen_demand: float = 0.0
    """The standard deviation of daily demand that moves both spend and revenue."""
    jitter: float = 0.0
    """Spend is moved up or down by this share at random, and the move is logged."""
    noise: float = 0.1
    drift: float = 0.08
    """The standard deviation of the slow noise."""
    drift_days: float = 30
    seasonality: float = 1.0
    """Scales the yearly wave, the weekday effects and the growth."""
    half_life: float = 0.0
    """Days until half of what a day's spend earns has come in."""
    prompt_share: float = 0.0
    """With a half-life, the share of earnings that comes in at once all the same."""
    demand_at_sale: bool = False
    """With a half-life, demand acts on the day of the sale and not on that of the spend."""
    arrived: tuple[float, ...] = ()
    """The share of revenue that has come in on the last day, the day before, and so on."""

    def simulate(self, seed: int) -> SimulatedChannel:
        rng = np.random.default_rng(seed)
        season, demand = self._demand(rng)
        unseen, variation, noise = rng.normal(size=(3, self.days))
        jitter = self.jitter * rng.choice([-1, 1], self.days)
        shock = np.exp(self.unseen_demand * unseen - self.unseen_demand**2 / 2)
        spend = self.spend_level * season[: self.days] ** self.follows_season
        spend *= shock * np.exp(self.variation * variation) * (1 + jitter)
        revenue = self._logged_revenue(spend, demand[: self.days] * shock)
        revenue *= 1 + self.noise * noise
        revenue[self.days - len(self.arrived) :] *= self.arrived[::-1]
        log = pd.DataFrame(
            {
                "date": [self.last_day - timedelta(age) for age in reversed(range(self.days))],
                "channel": self.channel,
                "cost": self.unit * spend,
                "revenue": self.unit * revenue,
            }
            | ({"jitter": jitter} if self.jitter else {})
        )
        ahead = demand[self.days :]
        if self.demand_at_sale:
            # Beyond the days ahead, their last week repeats.
            later = np.r_[ahead, np.tile(ahead[-7:], 20)]
            ahead = self._spread(later[::-1])[::-1][: len(ahead)]
        return SimulatedChannel(log, ahead, TRUTHS[self.truth], self.unit)

    def _logged_revenue(self, spend: Floats, demand: Floats) -> Floats:
        truth = TRUTHS[self.truth]
        if self.demand_at_sale:
            return demand * self._spread(truth(spend, np.ones_like(spend)))
        return self._spread(truth(spend, demand))

    def _spread(self, earned: Floats) -> Floats:
        if not self.half_life:
            return earned
        steady = pd.Series(np.r_[earned[:28].mean(), earned])
        carried: Floats = np.array(steady.ewm(halflife=self.half_life, adjust=False).mean()[1:])
        return self.prompt_share * earned + (1 - self.prompt_share) * carried

    def _demand(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The part that a marketer foresees, and the whole."""
        day = np.arange(self.days + self.days_ahead)
        wave = 0.3 * np.sin(2 * np.pi * (day / 365.25 + rng.random()))
        season = wave + rng.normal(0, 0.2, 7)[day % 7] + 0.1 * (day - self.days / 2) / 365.25
        memory = np.exp(-1 / self.drift_days)
        slow = rng.normal(0, self.drift, len(day))
        for t in day[1:]:
            slow[t] = memory * slow[t - 1] + np.sqrt(1 - memory**2) * slow[t]
        season *= self.seasonality
        return np.exp(season), np.exp(season + slow)
