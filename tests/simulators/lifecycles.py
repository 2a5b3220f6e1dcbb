"""A site whose split changes from day to day, and whose users come back."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tests.experiments.scenes import START


@dataclass(frozen=True)
class ServedTest:
    """A user keeps a place in line, and gets B on any day whose share reaches it.

    Each visit may convert, at the rate of the variant that is then shown.
    """

    shares: list[float]
    """B's, by day."""
    rates: tuple[float, float] = (0.1, 0.16)
    users_a_day: int | list[int] = 400
    returns: float = 0.15
    """The chance of a visit on each of the next few days."""
    lost: dict[str, tuple[int, float]] = field(default_factory=dict)
    """For a variant, the day from which a share of its clicks is not logged."""

    def logs(self, rng, name, start=START):
        days = len(self.shares)
        first = np.repeat(np.arange(days), self.users_a_day)
        place, hour = rng.random((2, len(first)))
        user, lag = np.nonzero(rng.random((len(first), 4)) < [1, *[self.returns] * 3])
        user, day = user[first[user] + lag < days], (first[user] + lag)[first[user] + lag < days]
        sees_b = place[user] < np.take(self.shares, day)
        clicks = pd.DataFrame(
            {
                "timestamp": pd.Timestamp(start) + pd.to_timedelta(day + 0.9 * hour[user], "D"),
                "user_id": [f"{name}-{number}" for number in user],
                "experiment": name,
                "variant": np.where(sees_b, "B", "A"),
            }
        )
        clicks["timestamp"] = clicks["timestamp"].dt.floor("s")
        buys = rng.random(len(user)) < np.take(self.rates, sees_b.astype(int))
        orders = clicks.loc[buys, ["timestamp", "user_id"]].assign(revenue=50.0)
        orders["timestamp"] += pd.Timedelta(minutes=30)
        for variant, (since, share) in self.lost.items():
            is_lost = (clicks["variant"] == variant) & (day[clicks.index] >= since)
            clicks = clicks[~(is_lost & (hour[user][clicks.index] < share))]
        return clicks, orders
