import numpy as np
import pytest
from statsmodels.stats.power import NormalIndPower

from liftline.stats.power import days_needed, effective_days, power_at, threshold, users_needed


def test_sample_size_matches_statsmodels():
    users = users_needed(0.1, 2, threshold())
    assert users == pytest.approx(
        NormalIndPower().solve_power(0.1, alpha=0.05, power=0.8), rel=1e-4
    )
    assert power_at(0.1, np.sqrt(2 / users), threshold()) == pytest.approx(0.8)


def test_delay_costs_less_than_the_window():
    at_once, halves, at_the_end = np.array([[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]])
    assert effective_days(4, halves) == pytest.approx(1 / (0.5 / 4 + 0.5 / 2))
    assert [days_needed(10, shares) for shares in (at_once, halves, at_the_end)] == [10, 12, 12]


def test_no_test_is_shorter_than_its_window_or_outgrows_its_enrolment():
    assert days_needed(0.1, np.full(8, 1 / 8)) == 8
    assert np.isnan(days_needed(20, np.full(8, 1 / 8), enrolment_days=14))
