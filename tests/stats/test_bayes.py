import numpy as np
import pytest
from scipy import integrate, stats

from liftline.stats.bayes import (
    BetaPrior,
    contest,
    posterior,
    predicted_successes,
    prior_from_range,
    prob_best,
)
from liftline.stats.estimate import Estimate


def belief(successes, users, prior=(1, 1), **money):
    return posterior(Estimate.from_counts(successes, users, **money), BetaPrior(*prior))


def summary(rate):
    return [rate.quantile(0.5), *rate.interval()]


def test_worked_single_arm():
    assert summary(belief(6, 16)) == pytest.approx([0.38469, 0.18444, 0.61672], abs=1e-5)
    informed = belief(6, 16, (3.5, 30))
    assert summary(informed) == pytest.approx([0.18775, 0.09599, 0.31136], abs=1e-5)
    assert 1 - informed.cdf(0.2) == pytest.approx(0.41435, abs=1e-5)
    assert predicted_successes(informed, 100) == (8, 34)


def test_worked_contest():
    a, b = belief(6, 16, (3, 25)), belief(10, 16, (3, 25))
    assert [a.mean, b.mean] == pytest.approx([0.204545, 0.295455], abs=1e-6)
    assert contest(a, b) == pytest.approx((0.842264, 0.007591), abs=1e-6)


def test_the_better_rate_can_lose_money():
    a = belief(6, 16, (3, 25), value=1000, cost=30)
    b = belief(10, 16, (3, 25), value=1000, cost=300)
    assert [a.mean, b.mean] == pytest.approx([174.545, -4.545], abs=1e-3)
    assert contest(a, b).prob_better == pytest.approx(0.024068, abs=1e-6)


def expectation(function, distribution):
    return integrate.quad(lambda u: function(distribution.ppf(u)), 0, 1, epsabs=1e-9, limit=200)[0]


@pytest.mark.parametrize(
    ("a", "b", "prior"),
    [
        ((0, 5), (1, 3), (0.5, 0.5)),
        ((0, 10_000), (2, 20), (1, 1)),
        ((30, 60), (520, 1000), (1, 1)),
        ((50_000, 10**6), (50_400, 10**6), (1, 1)),
        ((20, 20), (199, 200), (1, 1)),
    ],
)
def test_contests_match_adaptive_quadrature(a, b, prior):
    control, variant = belief(*a, prior), belief(*b, prior)
    first, second = (stats.beta(arm.alpha, arm.beta) for arm in (control, variant))
    forward, backward = contest(control, variant), contest(variant, control)
    assert forward.prob_better == pytest.approx(expectation(second.sf, first), abs=2e-6)
    ends = min(first.ppf(1e-12), second.ppf(1e-12)), first.ppf(1 - 1e-12)
    loss = integrate.quad(lambda x: first.sf(x) * second.cdf(x), *ends, epsabs=1e-12)[0]
    assert forward.expected_loss == pytest.approx(loss, abs=1e-7)
    assert backward.expected_loss - loss == pytest.approx(variant.mean - control.mean, abs=1e-7)


def test_means_are_normal():
    result = contest(posterior(Estimate.of(10, 9, 500)), posterior(Estimate.of(12, 16, 500)))
    assert result.prob_better == pytest.approx(stats.norm.sf(0, 2, 5))
    assert result.expected_loss == pytest.approx(-stats.norm(2, 5).expect(ub=0))


@pytest.mark.parametrize(
    "arms", [([5, 9, 7], [50, 60, 40]), ([1, 5000, 5100, 0], [10, 10**5, 10**5, 3])]
)
def test_prob_best_matches_quadrature(arms):
    rates = belief(*arms)
    shapes = [stats.beta(a, b) for a, b in zip(rates.alpha, rates.beta, strict=True)]
    grid = np.linspace(0, 1, 200_001)
    cdfs = np.array([shape.cdf(grid) for shape in shapes])
    expected = [
        np.trapezoid(shape.pdf(grid) * np.delete(cdfs, arm, 0).prod(axis=0), grid)
        for arm, shape in enumerate(shapes)
    ]
    assert prob_best(rates) == pytest.approx(expected, abs=2e-5)


def test_the_lowest_rate_is_best_when_mirrored():
    rates = belief([5, 9, 0], [50, 60, 0])
    lower = float(contest(belief(9, 60), belief(5, 50)).prob_better)
    assert prob_best(rates.mirrored()) == pytest.approx(
        [1 - lower, lower, np.nan], abs=1e-5, nan_ok=True
    )


@pytest.mark.parametrize("bounds", [(0.05, 0.15), (1e-6, 0.9999), (0.001, 0.00101), (0.9, 0.99)])
def test_a_range_becomes_a_prior(bounds):
    assert stats.beta(*prior_from_range(*bounds)).interval(0.95) == pytest.approx(bounds, rel=1e-5)
