import numpy as np

from tests.simulators.lifecycles import ServedTest


def write_logs(site):
    clicks, orders = ServedTest([0.5] * 14 + [1] * 7).logs(np.random.default_rng(0), "checkout")
    site.write("clicks.csv", clicks)
    site.write("orders.csv", orders)


def check(site):
    assert site.rows("select status, outcome_recorded from programme") == [("shipped", True)]
    assert site.rows("from undeclared_experiments") == []
