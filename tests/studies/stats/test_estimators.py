from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit

from liftline.studies.stats import methods
from liftline.studies.stats.balancing import balancing_odds
from liftline.studies.stats.differences import difference_in_differences
from liftline.studies.stats.doubly_robust import doubly_robust
from liftline.studies.stats.risk_sets import Visits, same_day_visitors
from liftline.studies.stats.units import Units, contrast


def test_difference_in_differences_is_the_robust_regression_on_changes():
    rng = np.random.default_rng(0)
    treated = np.arange(600) < 100
    history, outcome = rng.normal(size=(600, 3)), rng.normal(2 * treated, 1 + treated)
    change = outcome - history.mean(axis=1)
    oracle = sm.OLS(change, sm.add_constant(treated * 1.0)).fit(cov_type="HC2")

    found = difference_in_differences(Units.independent(outcome, treated, history))

    assert (found.value, found.stderr) == pytest.approx((oracle.params[1], oracle.bse[1]))


def test_repeating_a_person_does_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    once = Units.independent(rng.normal(size=1200), np.arange(1200) < 1000)
    rows = np.r_[np.arange(1000), np.repeat(np.arange(1000, 1200), 5)]
    repeated = replace(Units.independent(once.outcome[rows], once.treated[rows]), person=rows)

    expected = contrast(once, once.outcome).stderr
    assert contrast(repeated, repeated.outcome).stderr == pytest.approx(expected, rel=0.01)


def test_a_small_group_with_no_buyer_is_not_a_certain_loss():
    outcome = np.r_[np.zeros(40), np.tile([100.0] + [0.0] * 49, 100)]
    assert contrast(Units.independent(outcome, np.arange(5040) < 40), outcome).covers(0)


def test_balancing_weights_solve_the_entropy_problem():
    rng = np.random.default_rng(0)
    treated = np.arange(60) < 20
    features = rng.normal(0.3 * treated[:, None], size=(60, 2))
    units = Units.independent(np.zeros(60), treated)
    moments = np.column_stack([features[20:] - features[:20].mean(axis=0), np.ones(40)])
    oracle = minimize(
        lambda weights: weights @ np.log(weights),
        np.full(40, 1 / 40),
        bounds=[(1e-9, 1)] * 40,
        constraints={"type": "eq", "fun": lambda weights: weights @ moments - [0, 0, 1]},
        tol=1e-12,
    )

    weights = units.weights(balancing_odds(units, features, np.full(2, 1e-9)))

    assert weights[20:] == pytest.approx(oracle.x, abs=1e-5)


@pytest.mark.parametrize(
    "confounder",
    [lambda a, b: a, lambda a, b: a**2 - 1, lambda a, b: a * b, lambda a, b: np.sign(a * b)],
    ids=["linear", "square", "product", "checkerboard"],
)
def test_the_doubly_robust_estimate_removes_confounding(confounder):
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, 5000))
    treated = rng.random(5000) < expit(0.7 * confounder(a, b) - 2)
    outcome = 2 * confounder(a, b) + treated + rng.normal(size=5000)
    units = Units.independent(outcome, treated, covariates={"a": a, "b": b})

    assert contrast(units, outcome).value > 2
    assert doubly_robust(units).estimate.value == pytest.approx(1, abs=0.15)


def test_the_estimate_is_for_the_treated_even_when_controls_are_sampled(monkeypatch):
    monkeypatch.setattr(methods, "MAX_MODELLED_CONTROLS", 1500)
    rng = np.random.default_rng(2)
    keen = rng.random(6000) < 0.2
    treated = rng.random(6000) < np.where(keen, 0.4, 0.02)
    outcome = 5 * keen + treated * np.where(keen, 10, 0) + rng.normal(size=6000)
    found = methods.Methods(Units.independent(outcome, treated, covariates={"keen": keen * 1.0}))

    assert len(found.x_learner.effects) < 2500
    for method in ("doubly_robust", "x_learner"):
        assert found.estimates[method].value == pytest.approx(10 * keen[treated].mean(), abs=0.25)


def test_controls_who_click_later_do_not_dilute_the_effect():
    # Of 100 daily visitors, 20 first click on day 0 and 40 on day 1; each then gains 3 in all.
    click_day = np.repeat([0, 1, 2], [20, 40, 40])
    person, day = np.nonzero(np.arange(2) <= click_day[:, None])
    visits = Visits(person, day, click_day[person], 3.0 * (click_day[person] < 2))
    users = Units.independent(np.zeros(100), click_day < 2)

    units = same_day_visitors(users, visits, days=2)

    assert contrast(units, units.outcome).value == pytest.approx(3)
