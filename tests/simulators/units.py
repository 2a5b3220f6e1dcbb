"""Tests that randomise accounts, or blocks of time, with a known lift."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from liftline.metrics.observations import NEVER, Observations

VARIANTS = np.array(["A", "B"])
RATE = 0.1


@dataclass(frozen=True)
class Draw:
    """Users come in cells: a unit on a day."""

    rng: np.random.Generator
    unit: np.ndarray
    arm: np.ndarray
    opens: np.ndarray
    """When the cell's users begin to come, in days from the start."""
    length: float
    users: np.ndarray
    rate: np.ndarray
    delay: np.ndarray
    """The mean, in days. None is longer than `window`."""
    window: int
    returning: bool = False

    @cached_property
    def orders(self):
        cell = np.repeat(np.arange(len(self.unit)), self.rng.binomial(self.users, self.rate))
        return pd.DataFrame(
            {
                "cell": cell,
                "clicked": self.opens[cell] + self.length * self.rng.random(len(cell)),
                "delay": self.rng.exponential(self.delay[cell]) % max(self.window, 1e-4),
                "revenue": self.rng.lognormal(3.5, 0.8, len(cell)).round(2),
            }
        )

    def observations(self):
        def keys(cell):
            return {
                "variant": pd.Categorical.from_codes(self.arm[cell], VARIANTS),
                "unit": pd.Categorical.from_codes(self.unit[cell], range(self.unit.max() + 1)),
                "day": self.opens[cell].astype(int),
                "left_on": NEVER,
            }

        orders, seen = self.orders, np.flatnonzero(self.users)
        events = keys(orders["cell"].to_numpy())
        events |= {
            "user": np.arange(len(orders)),
            "valid_from": events["day"],
            "lag": np.minimum(
                (orders["clicked"] + orders["delay"]).astype(int) - events["day"], self.window
            ),
            "elapsed_days": orders["delay"] * bool(self.window),
            "event": pd.Categorical.from_codes(np.full(len(orders), -1), []),
            "revenue": orders["revenue"],
        }
        cohorts = keys(seen) | {"users": self.users[seen], "crossed_on": NEVER}
        return Observations(pd.DataFrame(cohorts), pd.DataFrame(events))

    def logs(self, name, start, column="account_id"):
        """Clicks and conversions. A buyer's id is that of their click."""
        orders = self.orders
        others = self.users - np.bincount(orders["cell"], minlength=len(self.users))
        rest = np.repeat(np.arange(len(others)), others)
        cell = np.append(orders["cell"], rest)
        clicked = np.append(
            orders["clicked"], self.opens[rest] + self.length * self.rng.random(len(rest))
        )
        user = np.arange(len(cell))
        if self.returning:
            # Each block draws its users from one pool, so most meet both variants.
            order = self.rng.permutation(len(cell))
            user[order[np.argsort(cell[order], kind="stable")]] = user % (4 * self.users.max())
        clicks = pd.DataFrame(
            {
                "timestamp": pd.Timestamp(start) + pd.to_timedelta(clicked, "D").floor("s"),
                "user_id": [f"{name}-{number}" for number in user],
                "experiment": name,
                "variant": VARIANTS[self.arm[cell]],
                column: [f"u{number}" for number in self.unit[cell]],
            }
        )
        conversions = clicks.loc[orders.index, ["timestamp", "user_id"]]
        conversions["timestamp"] += pd.to_timedelta(orders["delay"], "D").dt.floor("s")
        return clicks, conversions.assign(revenue=orders["revenue"])


def accounts(
    rng, count, *, users=10_000, unevenness=1.0, spread=0.4, lift=0.0, days=28, window=7, speed=1
):
    """Log-normal sizes. Rates differ between accounts by `spread`, as a share of their mean."""
    sizes = rng.lognormal(0, unevenness, count)
    unit, day = np.divmod(np.arange(count * days), days)
    arm = rng.integers(0, 2, count)[unit]
    rate = _rates(rng, count, spread)[unit] * (1 + lift * arm)
    counts = rng.poisson(users / days * sizes[unit] / sizes.sum())
    delay = window / 4 / speed**arm
    return Draw(rng, unit, arm, day.astype(float), 1, counts, rate.clip(max=1), delay, window)


def switchback(rng, *, hours=2, users=20_000, spread=0.3, lift=0.0, days=28):
    """Traffic and rates follow the time of day, and a block's luck lingers into the next."""
    opens = np.arange(0, days, hours / 24)
    arm, tide = rng.integers(0, 2, len(opens)), np.sin(2 * np.pi * opens)
    luck = np.convolve(_rates(rng, len(opens) + 2, spread * 3**0.5), np.ones(3) / 3, "valid")
    rate = luck * (1 + 0.2 * tide) * (1 + lift * arm)
    counts = rng.poisson(users / len(opens) * (1 + 0.7 * tide))
    unit, delay = np.arange(len(opens)), np.full(len(opens), 1e-4)
    return Draw(rng, unit, arm, opens, hours / 24, counts, rate.clip(max=1), delay, 1, True)


def ramp_logs(start):
    """From day 5, new accounts mostly get B, and they buy three times as often in either arm."""
    rng = np.random.default_rng(3)
    late = np.repeat(np.arange(200) >= 100, 20)
    account = np.repeat(np.arange(200), 20)
    clicked = np.where(late, rng.uniform(5, 10, 4000), rng.uniform(0, 10, 4000))
    clicked[::20] = 5 * late[::20]
    clicks = pd.DataFrame(
        {
            "timestamp": pd.Timestamp(start) + pd.to_timedelta(clicked, "D").floor("s"),
            "user_id": [f"ramp-{number}" for number in range(4000)],
            "experiment": "ramp",
            "variant": np.where((account % 5 == 0) != late, "B", "A"),
            "account_id": account,
        }
    )
    buys = np.arange(4000) % 20 < np.where(late, 6, 2)
    orders = clicks.loc[buys, ["timestamp", "user_id"]]
    return clicks, orders.assign(revenue=(np.where(late, 30, 10) + rng.random(4000))[buys].round(2))


def _rates(rng, count, spread):
    return RATE * rng.gamma(spread**-2, spread**2, count) if spread else np.full(count, RATE)
