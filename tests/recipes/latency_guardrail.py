import numpy as np

from tests.simulators.browsing import Browsing


def write_logs(site):
    shop = Browsing(np.full((7, 2), 400), slowness=1.4)
    clicks, events = shop.logs(np.random.default_rng(0), "video_hero")
    events = events[events["event"].isin(["view", "purchase"])]
    site.write("clicks.csv", clicks)
    site.write("events.csv", events[["timestamp", "user_id", "event", "ms"]])
