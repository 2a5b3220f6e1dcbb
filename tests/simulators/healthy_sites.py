"""Sites whose traffic swings for real reasons, as daily figures or as rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from liftline.sources.feeds.like_days import Day
from liftline.stats.triangle import Cells, Cohorts, Triangle
from liftline.store.day_figures import LOOKBACK_DAYS, Amounts, Clicked, DayFigures, Share
from tests.simulators.shop import day, shop

DAYS = 60
_WINDOW = 30
_HOURS = np.diff(np.polyval([-1.2, 2.2, 0, 0], np.linspace(0, 1, 25)))
"""Quiet nights and busy afternoons."""


@dataclass(frozen=True)
class Swings:
    """Each array multiplies a day's usual level."""

    users: float
    delay: float
    organic: float
    traffic: np.ndarray
    buying: np.ndarray
    others: np.ndarray
    prices: np.ndarray
    books_on_monday: bool = False


def plain(rng, orders=None):
    """From 20 to 5,000 orders a day, with up to 15% of noise."""
    organic, noise = rng.choice([0, 0.3, 1, 5]), rng.uniform(0.03, 0.15)
    orders = orders or np.exp(rng.uniform(np.log(20), np.log(5000)))
    traffic, buying, others = rng.lognormal(0, noise, (3, DAYS))
    delay = rng.choice([0.02, 0.5, 2, 6])
    users = orders / (1 + organic) / 0.1
    return Swings(users, delay, organic, traffic, buying, others, np.ones(DAYS))


def _on(days, factor):
    return np.where(np.isin(np.arange(DAYS), days), factor, 1)


def _stretch(rng, longest):
    first = rng.integers(DAYS)
    return np.arange(first, first + rng.integers(1, longest + 1))


def _scaled(site, **factors):
    return replace(site, **{name: getattr(site, name) * by for name, by in factors.items()})


def weekends(rng, site):
    days = [number for number in range(DAYS) if day(number).weekday() >= 5]
    traffic = _on(days, rng.choice([0.2, 0.5, 0.75, 1.5]))
    return _scaled(site, traffic=traffic, others=traffic, buying=_on(days, rng.uniform(0.6, 1.2)))


def booked_on_monday(rng, site):
    return replace(weekends(rng, site), books_on_monday=True)


def holidays(rng, site):
    days = np.append(_stretch(rng, 4), rng.integers(DAYS))
    traffic = _on(days, rng.uniform(0.2, 0.6))
    return _scaled(site, traffic=traffic, others=traffic, buying=_on(days, rng.uniform(0.5, 1)))


def sale(rng, site):
    days = _stretch(rng, 10)
    traffic, buying, others, prices = (
        _on(days, rng.uniform(*bounds)) for bounds in ((1, 5), (1.2, 3), (1, 3), (0.4, 1))
    )
    return _scaled(site, traffic=traffic, buying=buying, others=others, prices=prices)


def growth(rng, site):
    """Tenfold, at once or over the whole test."""
    ramp = np.clip((np.arange(DAYS) - rng.integers(DAYS // 2)) / rng.choice([1, 10, 30]), 0, 1)
    return _scaled(site, traffic=10**ramp, others=10 ** (ramp * rng.integers(2)))


def paused_campaign(rng, site):
    return _scaled(site, traffic=_on(_stretch(rng, 14), rng.choice([0, 0.05, 0.3])))


def _everything(rng, orders=None):
    site = plain(rng, orders)
    for change in (weekends, holidays, sale, growth, paused_campaign):
        site = change(rng, site)
    return site


SITES = {
    "Weekends": lambda rng: weekends(rng, plain(rng)),
    "Weekend orders booked on Monday": lambda rng: booked_on_monday(rng, plain(rng)),
    "Holidays": lambda rng: holidays(rng, weekends(rng, plain(rng))),
    "A sale": lambda rng: sale(rng, weekends(rng, plain(rng))),
    "Tenfold growth": lambda rng: growth(rng, weekends(rng, plain(rng))),
    "A paused campaign": lambda rng: paused_campaign(rng, weekends(rng, plain(rng))),
    "20 conversions a day": lambda rng: holidays(rng, weekends(rng, plain(rng, 20))),
    "All but Monday's booking, at once": _everything,
}


def as_logs(site, seed):
    logs = shop(
        DAYS,
        site.users,
        rates=(0.09, 0.11),
        delay=site.delay,
        organic=site.organic,
        traffic=site.traffic,
        buying=site.buying,
        others=site.others,
        seed=seed,
    )
    orders = logs.conversions.query(f"file < {DAYS}").copy()
    orders["revenue"] *= site.prices[orders["file"]]
    waits = _days_to_booking(site)[orders["file"]]
    orders["file"] += waits
    orders["timestamp"] += waits.astype("timedelta64[D]")
    return replace(logs, conversions=orders)


def _days_to_booking(site):
    weekdays = np.array([day(number).weekday() for number in range(DAYS)])
    return np.where((weekdays >= 5) & site.books_on_monday, 7 - weekdays, 0)


class Sums(NamedTuple):
    clicks: np.ndarray
    bought: np.ndarray
    """By the day of the click, and of the order."""
    others: np.ndarray


def draw_sums(site, rng):
    clicks = rng.poisson(site.users * site.traffic)
    lags = np.arange(DAYS) - np.arange(DAYS)[:, None]
    # A click comes, on average, with this much of its day still to run.
    arrived = 1 - np.exp(-np.maximum(lags[..., None] + np.linspace(0.03, 0.9, 8), 0) / site.delay)
    shares = np.diff(arrived.mean(axis=-1), axis=1, prepend=0)
    bought = rng.poisson((0.1 * clicks * site.buying)[:, None] * shares)
    others = rng.poisson(0.1 * site.organic * site.users * site.others * site.buying)
    return Sums(clicks, bought, others)


def as_triangle(site, sums, rng):
    """Two arms, of which the second may be better, worse or no different."""
    booked = np.arange(DAYS) + _days_to_booking(site)
    clicked, ordered = np.nonzero(sums.bought)
    lift = rng.choice([-0.2, 0, 0.1, 0.3])
    users, converted = rng.binomial(sums.clicks, 0.5), sums.bought[clicked, ordered]
    share = (users * (1 + lift) / np.maximum(sums.clicks + users * lift, 1)).clip(max=1)
    in_b = rng.binomial(converted, share[clicked])
    arm, days, never = np.arange(2), np.arange(DAYS), np.full(2 * len(clicked), 2 * DAYS)
    cohorts = Cohorts(
        arm.repeat(DAYS),
        np.tile(days, 2),
        np.full(2 * DAYS, 2 * DAYS),
        np.append(sums.clicks - users, users),
    )
    clicked, known_on = np.tile(clicked, 2), np.tile(booked[ordered], 2)
    cells = Cells(arm.repeat(len(converted)), clicked, known_on - clicked, known_on, never)
    counts = np.append(converted - in_b, in_b) * (cells.lag <= _WINDOW)
    return Triangle(2, _WINDOW, cohorts, cells, counts[:, None], {})


def as_figures(site, rng, sums=None):
    """The days of clicks and of conversions."""
    clicks, bought, others = sums or draw_sums(site, rng)
    booked = np.arange(DAYS) + _days_to_booking(site)
    lags = booked - np.arange(DAYS)[:, None]

    def by_day(counts):
        return np.bincount(booked, counts, DAYS + 2)[:DAYS].astype(int)

    orders = by_day(bought.sum(axis=0) + others)
    clicked = {
        "fresh": lags <= 0,
        "matched": lags <= LOOKBACK_DAYS,
        "ageing": lags == LOOKBACK_DAYS,
    }
    matches = {name: by_day((bought * cells).sum(axis=0)) for name, cells in clicked.items()}
    # Some who order with no click meet the test later that day, and the shop may share its
    # order numbers with another business.
    [habits] = rng.spawn(1)
    meets_it = habits.choice([0, 0.05, 0.3]) * np.minimum(site.traffic / site.others, 1)
    matches["early"] = habits.binomial(by_day(others), meets_it)
    elsewhere = habits.choice([0, 0.1, 1]) * orders.mean() * habits.lognormal(0, 0.1, DAYS)
    matches["following"] = habits.binomial(orders, orders / np.maximum(orders + elsewhere, 1))
    spread, is_promised = rng.choice([0.5, 1, 2]), bool(rng.integers(2))
    days = {"clicks": [], "conversions": []}
    for n in range(DAYS):
        logs = {
            "clicks": _clicks(rng, clicks[n]),
            "conversions": _orders(
                rng, orders[n], {k: v[n] for k, v in matches.items()}, site.prices[n], spread
            ),
        }
        recent = clicks[max(n - LOOKBACK_DAYS, 0) : n].sum()
        for source, own in logs.items():
            days[source].append(
                Day(day(n), own, **logs, recent_clicks=recent, is_promised=is_promised)
            )
    return days


def _rows(rng, rows, *columns):
    hours = rng.multinomial(rows, _HOURS).tolist()
    return {"rows": rows, "users": rows, "hours": hours, "filled": dict.fromkeys(columns, rows)}


def _clicks(rng, rows):
    if not rows:
        return DayFigures()
    figures = _rows(rng, rows, "experiment", "variant")
    experiments = {"page": Clicked(rows, np.flatnonzero(figures["hours"])[-1])}
    return DayFigures(**figures, experiments=experiments, declared={"page": Share(rows, rows)})


def _orders(rng, rows, matches, price, spread):
    if not rows:
        return DayFigures()
    sizes = np.sort(rng.normal(np.log(40 * price), spread, min(rows, 1000)))
    deciles = sizes[(len(sizes) * np.array([0.1, 0.5, 0.9])).astype(int)]
    return DayFigures(
        **_rows(rng, rows, "event", "revenue"),
        events={"purchase": rows},
        amounts={"purchase": Amounts(rows, rows, *deciles)},
        fresh_by_experiment={"page": matches["fresh"]} if matches["fresh"] else {},
        early_by_experiment={"page": matches["early"]} if matches["early"] else {},
        spelt_alike=Share(*[matches["fresh"] + matches["early"]] * 2),
        numbered=Share(matches["following"], rows),
        **matches,
    )
