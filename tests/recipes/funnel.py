import numpy as np

from tests.simulators.browsing import Browsing


def write_logs(site):
    clicks, events = Browsing(np.full((14, 2), 100), 1.4).logs(np.random.default_rng(0), "one_page")
    events = events[events["event"].isin(["cart", "purchase"])]
    site.write("clicks.csv", clicks)
    site.write("events.csv", events[["timestamp", "user_id", "event"]])
