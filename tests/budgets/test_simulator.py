import numpy as np
import pytest

from liftline.demo.simulators.spend import SpendScenario
from tests.simulators.best_spend import best_spend, best_split


def test_the_numerical_optimum_is_the_one_known_in_closed_form():
    world = SpendScenario(unit=100).simulate(0)
    assert best_spend(world) == pytest.approx(100 * (2 * np.sqrt(world.demand_ahead) - 1), 1e-4)

    world = SpendScenario(truth="widening").simulate(0)
    shares = world.demand_ahead / world.demand_ahead.sum()
    assert best_split(world, 45) == pytest.approx(45 * shares, rel=1e-4)


def test_late_revenue_shortens_only_the_latest_days():
    whole, late = (SpendScenario(arrived=a).simulate(0).log["revenue"] for a in ((), (0.2, 0.7)))
    assert list((late / whole)[-3:]) == pytest.approx([1, 0.7, 0.2])
