import numpy as np
import pytest
from scipy import stats

from liftline.stats.quantiles import Distributions


def one_arm(values, weights=None):
    ones = np.ones(len(values))
    return Distributions(
        1, np.zeros(len(values), int), values, ones if weights is None else weights, ones
    )


@pytest.mark.parametrize("share", [0, 0.05, 0.3, 0.5, 0.9, 1])
def test_rows_with_copies_give_numpys_quantiles(share):
    rng = np.random.default_rng(0)
    sizes = (40, 0, 1, 25, 0)
    values = [np.sort(rng.normal(1, 2, size)) for size in sizes]
    copies = [rng.integers(1, 6, size) for size in sizes]
    arm = np.repeat(np.arange(5), sizes)
    found = Distributions(5, arm, np.concatenate(values), 0.3 + arm, np.concatenate(copies))
    whole = map(np.repeat, values, copies)
    expected = [np.quantile(each, share) if len(each) else np.nan for each in whole]
    assert found.quantile(share) == pytest.approx(expected, nan_ok=True)


def test_weights_give_the_quantiles_of_the_population_that_they_stand_for():
    values = (np.arange(10_000) + 0.5) / 10_000
    assert one_arm(values, values).quantile(0.81) == pytest.approx(0.9, abs=1e-3)


def test_the_error_is_the_asymptotic_one():
    normal = one_arm(stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000))
    error = normal.standard_error(np.array([0.5]), np.array([0.005]), slice(None))
    assert error**2 == pytest.approx(np.pi / 2 / 10_000, rel=0.01)


def test_the_degrees_of_freedom_are_those_of_the_errors_own_noise():
    rng, share, error = np.random.default_rng(0), np.full(2000, 0.5), np.full(2000, 0.025)
    values, ones = np.sort(rng.normal(size=(2000, 400))).ravel(), np.ones(800_000)
    arms = Distributions(2000, np.repeat(np.arange(2000), 400), values, ones, ones)
    variance = arms.standard_error(share, error, slice(None)) ** 2
    seen = 2 * variance.mean() ** 2 / variance.var()
    assert arms.freedom(error, slice(None))[0] == pytest.approx(seen, rel=0.15)


def test_among_ties_the_error_puts_the_next_step_as_far_off_as_it_is():
    steps = one_arm(np.repeat([900.0, 1000.0, 60_000.0], [5500, 4490, 10]))
    [error] = steps.standard_error(np.array([0.5]), np.array([0.005]), slice(None))
    assert 100 / 10 <= error <= 1.25 * 100 / 10
    assert one_arm(np.ones(50)).standard_error(np.array([0.5]), np.array([0.07]), slice(None)) == 0


def test_an_interval_reaches_the_next_step_where_the_quantile_may_lie_on_it():
    steps = one_arm(np.repeat([900.0, 1000.0], [5040, 4960]))
    error = steps.standard_error(np.array([0.5]), np.array([0.005]), slice(None))
    assert steps.quantile(0.5) + 1.96 * error == pytest.approx(1000)
