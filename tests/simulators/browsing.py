"""A shop whose users view pages, fill carts, buy and pay, each at a pace of their own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

START = pd.Timestamp("2026-03-01")
YEN_PER_DOLLAR = 150

METRICS = """
  conversion: {event: purchase}
  shoe_buyers: {event: purchase, where: "category = 'shoes'"}
  shoe_margin: {kind: sum, event: purchase, where: "category = 'shoes'", value: margin}
  load_time:
    kind: ratio
    event: view
    window_days: 1
    numerator: {kind: sum, value: ms}
    denominator: {kind: count}
  slow_share:
    kind: ratio
    event: view
    window_days: 1
    numerator: {kind: count, where: ms > 600}
    denominator: {kind: count, value: ms}
  paid: {event: payment, window_days: 10}
  checkout: {kind: funnel, steps: [cart, purchase]}
  median_load: {kind: quantile, of: events, event: view, value: ms, window_days: 1}
  slow_pages:
    kind: quantile
    of: events
    quantile: 0.95
    event: view
    value: ms
    window_days: 1
    better: lower
  median_order: {kind: quantile, of: events}
"""


@dataclass(frozen=True)
class Browsing:
    users: np.ndarray
    """Days × variants. The figures below are B's, over A's."""
    buying: float = 1.2
    slowness: float = 1.1
    daily_slowdown: float = 0
    has_past: bool = False

    def draw(self, rng):
        """Users, and their events with the days since the click. B's buyers are quicker."""
        day, arm = np.divmod(np.repeat(np.arange(self.users.size), self.users.ravel()), 2)
        users = pd.DataFrame({"day": day, "arm": arm, "clicked": day + rng.random(len(day))})
        keen, lag = rng.beta(2, 2, len(day)), rng.normal(0, 0.5, len(day))
        log_ms = 5.7 + lag + self.daily_slowdown * day
        events = self._events(rng, arm, keen, log_ms)
        if self.has_past:
            past = self._events(rng, 0 * arm, keen, log_ms)
            events = pd.concat([events, past.assign(delay=past["delay"] - 10.5)])
        return users, events.reset_index(drop=True)

    def _events(self, rng, arm, keen, log_ms):
        def rows(event, user, delay, **columns):
            return pd.DataFrame({"user": user, "event": event, "delay": delay, **columns})

        def some(chance):
            return np.flatnonzero(rng.random(len(arm)) < chance)

        viewer = np.repeat(np.arange(len(arm)), rng.geometric(1 / (1 + 4 * keen)))
        ms = np.exp(rng.normal(log_ms[viewer], 0.5)) * self.slowness ** arm[viewer]
        ms[rng.random(len(ms)) < 0.03] = np.nan
        carter, buyer = some(keen), some(0.7 * keen * self.buying**arm)
        payer = some(0.4 * keen * self.buying**arm)
        revenue = rng.gamma(4, 12, len(buyer)).round(2)
        order = {
            "revenue": revenue,
            "margin": (revenue * rng.uniform(0.2, 0.5, len(buyer))).round(2),
            "category": np.where(rng.random(len(buyer)) < 0.6, "shoes", "hats"),
        }
        bought = 6 * rng.random(len(buyer)) ** np.where(arm[buyer], 4, 2)
        back = np.flatnonzero(rng.random(len(buyer)) < 0.1)
        refund = {name: values[back] for name, values in order.items()}
        return pd.concat(
            [
                rows("view", viewer, 0.99 * rng.random(len(viewer)) ** 3, ms=ms.round(1)),
                rows("cart", carter, 2 * rng.random(len(carter)) ** 4),
                rows("purchase", buyer, bought, **order),
                rows("refund", buyer[back], bought[back] + 0.9, **refund),
                rows("payment", payer, rng.uniform(5, 9.9, len(payer))),
            ]
        )

    def logs(self, rng, experiment):
        return as_logs(*self.draw(rng), experiment)


def as_logs(users, events, experiment):
    """Every fifth user pays in yen."""
    ids = f"{experiment}-" + pd.Series(np.arange(len(users))).astype(str)
    clicked = users["clicked"].to_numpy()
    clicks = pd.DataFrame(
        {
            "timestamp": _instants(clicked),
            "user_id": ids,
            "experiment": experiment,
            "variant": np.array(["A", "B"])[users["arm"]],
        }
    )
    user = events["user"].to_numpy()
    rate = np.where(user % 5, 1, YEN_PER_DOLLAR)
    conversions = events.drop(columns=["user", "delay"]).assign(
        timestamp=_instants(clicked[user] + events["delay"].to_numpy()),
        user_id=ids.array.take(user),
        revenue=events["revenue"] * rate,
        margin=events["margin"] * rate,
        currency=pd.Categorical.from_codes((rate > 1).astype(int), ["USD", "JPY"]),
    )
    return clicks, conversions


def _instants(days):
    return np.datetime64(START, "us") + (days * 86_400e6).astype("timedelta64[us]")


def by_user(users, events):
    """What the metrics are made of, worked out apart from Liftline: a row a user."""
    events = events[events["delay"] >= 0]
    is_a = {name: events["event"] == name for name in events["event"].unique()}
    is_shoes = is_a["purchase"] & (events["category"] == "shoes")

    def total(values):
        return np.bincount(events["user"], values.fillna(0), len(users))

    def when(event):
        first = events[is_a[event]].groupby("user")["delay"].min()
        return first.reindex(users.index).to_numpy()

    return users.assign(
        conversion=total(is_a["purchase"]),
        revenue=total(events["revenue"] * np.where(is_a["refund"], -1, 1)),
        shoe_buyers=total(is_shoes),
        shoe_margin=total(events["margin"] * is_shoes),
        paid=total(is_a["payment"]),
        carted=total(is_a["cart"]),
        checkout=(when("cart") <= when("purchase")).astype(float),
        views=total(events["ms"].notna()),
        ms=total(events["ms"]),
        slow_views=total(events["ms"] > 600),
    )


MEANS = {name: name for name in ("conversion", "revenue", "shoe_buyers", "shoe_margin", "paid")}
MEANS |= {"checkout": "checkout", "checkout.cart": "carted"}
RATIOS = {
    "load_time": ("ms", "views"),
    "slow_share": ("slow_views", "views"),
    "checkout.purchase": ("checkout", "carted"),
}
QUANTILES = {
    "median_load": ("view", "ms", 0.5),
    "slow_pages": ("view", "ms", 0.95),
    "median_order": ("purchase", "revenue", 0.5),
}


def plain_values(users, events):
    """Metrics × variants, with every event in."""
    totals = by_user(users, events).groupby("arm").mean(numeric_only=True)
    values = {name: totals[column] for name, column in MEANS.items()}
    values |= {name: totals[top] / totals[bottom] for name, (top, bottom) in RATIOS.items()}
    events = events.assign(arm=users["arm"].to_numpy()[events["user"]])
    for name, (event, column, share) in QUANTILES.items():
        rows = events[(events["event"] == event) & (events["delay"] >= 0)]
        values[name] = rows.groupby("arm")[column].quantile(share)
    return pd.DataFrame(values).T.set_axis(["A", "B"], axis="columns")
