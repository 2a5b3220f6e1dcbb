"""Campaigns that were not randomised, with known effects, as event arrays or as logs."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from liftline.stats.arrays import Bools, Floats, Ints

PRE_DAYS = 180
PERIOD_DAYS = 20
_DAYS = PRE_DAYS + PERIOD_DAYS
IN_PERIOD = np.arange(_DAYS) >= PRE_DAYS


class Events(NamedTuple):
    user: Ints
    day: Ints
    """From 0, the first day of the logs."""


_NO_EVENTS = Events(np.empty(0, np.int64), np.empty(0, np.int64))


@dataclass(frozen=True)
class Campaign:
    """PRE_DAYS of history, then PERIOD_DAYS in which some users click the campaign."""

    users: int
    true_effect: float
    """On the treated, per user and day of the period."""
    exposures: Events
    purchases: Events
    revenue: Floats
    visits: Events = field(default=_NO_EVENTS)

    def clicks(self, first_day: date, exposure: str) -> pd.DataFrame:
        """The click log, which names the campaign's clicks `exposure` and other visits `home`."""
        named = ((self.visits, "home", 9), (self.exposures, exposure, 10))
        logs = [
            _log(events, first_day, hour, exposure).assign(experiment=name, variant="page")
            for events, name, hour in named
        ]
        return pd.concat(logs, ignore_index=True)

    def conversions(self, first_day: date, exposure: str) -> pd.DataFrame:
        """The conversion log. User ids begin with `exposure`, so campaigns can share a site."""
        return _log(self.purchases, first_day, 12, exposure).assign(revenue=self.revenue.round(2))


def active_anyway(
    seed: int, users: int = 30_000, lift: float = 0, click_rate: float = 0.02
) -> Campaign:
    """Any visit may click the campaign, so clickers were on the site and buy more regardless.

    From the first click on, a visit's chance of a purchase is higher by the fraction `lift`.
    """
    rng = np.random.default_rng(seed)
    visits = days_when(rng, rng.beta(1, 9, users))
    clicked: Bools = IN_PERIOD[visits.day] & (rng.random(len(visits.day)) < click_rate)
    first_click = np.full(users, _DAYS)
    np.minimum.at(first_click, visits.user[clicked], visits.day[clicked])
    exposed = visits.day >= first_click[visits.user]
    buy_rate, mean_order = 0.1, 100
    bought = rng.random(len(exposed)) < buy_rate * (1 + lift * exposed)
    gain = lift * buy_rate * mean_order * exposed.sum()
    return Campaign(
        users,
        true_effect=gain / max(np.sum(first_click < _DAYS), 1) / PERIOD_DAYS,
        exposures=Events(visits.user[clicked], visits.day[clicked]),
        purchases=Events(visits.user[bought], visits.day[bought]),
        revenue=rng.gamma(4, mean_order / 4, bought.sum()),
        visits=visits,
    )


def days_when(rng: np.random.Generator, daily_chance: Floats) -> Events:
    draws = rng.random((len(daily_chance), _DAYS), np.float32)
    return Events(*np.divmod(np.flatnonzero(draws < daily_chance[:, None]), _DAYS))


def _log(events: Events, first_day: date, hour: int, prefix: str) -> pd.DataFrame:
    times = np.datetime64(first_day, "s") + (events.day * 24 + hour) * np.timedelta64(1, "h")
    return pd.DataFrame(
        {"timestamp": times, "user_id": f"{prefix}-" + pd.Series(events.user).astype(str)}
    )
