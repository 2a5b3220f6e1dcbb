"""A metric that is added or changed restates what the store kept for it."""

import numpy as np

from tests.experiments.scenes import Scenes, day
from tests.simulators.browsing import Browsing
from tests.support import assert_same_tables

BEFORE = """
metrics:
  conversion: {event: purchase}
  mine: {kind: sum, event: purchase, where: "category = 'hats'", window_days: 2}
"""
AFTER = """
metrics:
  conversion: {event: purchase}
  mine: {kind: quantile, of: events, where: "category = 'shoes'", value: margin, window_days: 5}
"""


def shop(root, metrics):
    site = Scenes(root, metrics)
    clicks, events = Browsing(np.full((8, 2), 40)).logs(np.random.default_rng(0), "test")
    settings = "variants: [A, B]\nwindow_days: 3\nsecondary: [mine]"
    site.add("test", settings, clicks, events.drop(columns="currency"))
    return site


def test_changing_a_metric_and_running_on_equals_a_fresh_run(tmp_path):
    shop(tmp_path / "changed", BEFORE).run(day(6))
    changed, fresh = (shop(tmp_path / name, AFTER) for name in ("changed", "fresh"))
    changed.run(day(7))
    for site in (changed, fresh):
        assert not site.run(day(8)).problems
    assert changed.last("comparisons", "test", "metric = 'mine'")["diff_se"].item() > 0
    assert_same_tables(changed.tables(), fresh.tables())
