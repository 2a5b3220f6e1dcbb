import numpy as np

from tests.simulators.browsing import YEN_PER_DOLLAR, Browsing


def write_logs(site):
    shop = Browsing(np.full((14, 2), 100))
    clicks, events = shop.logs(np.random.default_rng(0), "product_page")
    events = events[events["event"].isin(["cart", "purchase", "refund"])].drop(columns="ms")
    carts = (events["event"] == "cart") & (events["currency"] == "USD")
    site.write("clicks.csv", clicks)
    site.write("events.csv", events.assign(revenue=events["revenue"].mask(carts, 60)))
    site.write("rates.csv", f"date,currency,rate\n2026-03-01,JPY,{1 / YEN_PER_DOLLAR}\n")
