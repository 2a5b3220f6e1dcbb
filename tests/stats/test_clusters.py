import numpy as np
import pytest
from scipy import stats

from liftline.stats.arrays import pick
from liftline.stats.bayes import posterior
from liftline.stats.clusters import clustered
from liftline.stats.estimate import Estimate
from liftline.stats.intervals import compare, mean_interval
from liftline.stats.lag_weights import pooled_moments
from liftline.stats.triangle import Cells, Cohorts, build_triangle
from liftline.stats.unit_errors import UnitErrors, lag_weighted_errors


def estimates(arm, users, *buyers):
    arms = arm.max() // 2 * 2 + 2
    rows = UnitErrors.of_totals(arm, users, np.column_stack(buyers).astype(float), arms)
    independent = Estimate.from_counts(rows.by_arm(buyers[0]), rows.by_arm(users))
    found = clustered(rows, independent, 2).compared
    return pick(found, np.s_[::2]), pick(found, np.s_[1::2])


def many_tests(accounts, unevenness, share=0.5, lift=0, covariate=False, runs=2000):
    rng, shape = np.random.default_rng(0), (runs, accounts)
    users = np.ceil(rng.lognormal(4, unevenness, shape)).astype(int).ravel()
    treated, rate = (rng.random(shape) < share).ravel(), rng.beta(4, 36, shape).ravel()
    buyers = [rng.binomial(users, rate * (1 + lift * treated))]
    buyers += [rng.binomial(users, rate)] * covariate
    return compare(*estimates(np.repeat(np.arange(runs), accounts) * 2 + treated, users, *buyers))


@pytest.mark.parametrize("covariate", [False, True])
@pytest.mark.parametrize(
    ("accounts", "unevenness", "share"), [(20, 0, 0.5), (20, 1.5, 0.5), (40, 0, 0.2), (100, 1, 0.5)]
)
def test_few_and_uneven_units_give_few_false_winners(accounts, unevenness, share, covariate):
    found = many_tests(accounts, unevenness, share, covariate=covariate)
    assert max(np.mean(found.diff_low > 0), np.mean(found.diff_high < 0)) < 0.03


def test_the_textbook_interval_would_not_do():
    found = many_tests(20, 1.5)
    assert np.mean(np.abs(found.diff) > 1.96 * found.diff_se) > 0.12


def test_a_true_lift_is_covered_and_a_covariate_finds_it_more_often():
    plain, adjusted = (many_tests(100, 1, lift=0.3, covariate=on) for on in (False, True))
    for found in (plain, adjusted):
        assert 0.94 < np.mean((found.diff_low < 0.03) & (found.diff_high > 0.03)) < 0.985
    assert np.mean(adjusted.diff_low > 0) > 1.5 * np.mean(plain.diff_low > 0) > 0.3


def test_even_units_give_the_t_test_on_their_means():
    buyers = np.random.default_rng(1).integers(250, 450, 12)
    control, variant = estimates(np.arange(12) % 2, np.full(12, 1000), buyers)
    expected = stats.ttest_ind(buyers[1::2], buyers[::2])
    assert compare(control, variant).p_value == pytest.approx(expected.pvalue, rel=1e-4)
    credible = posterior(control).interval()
    assert np.ptp(credible) == pytest.approx(np.ptp(mean_interval(control)), rel=0.1)


def test_one_unit_gives_no_interval():
    control, variant = estimates(np.array([0, 1, 1]), np.full(3, 500), np.array([5, 90, 99]))
    assert np.isnan([compare(control, variant).p_value, *mean_interval(control)]).all()
    assert np.isnan(posterior(control).sd)


@pytest.mark.parametrize("by_weekday", [False, True])
def test_a_units_error_is_its_pull_on_the_lag_weighted_mean(by_weekday):
    rng, units, today, window = np.random.default_rng(2), 6, 15, 10
    unit, day = np.divmod(np.arange(units * 16), 16)
    users = rng.integers(1, 30, len(unit)).astype(float)
    row, lag = np.sort(rng.integers(0, len(unit), 300)), rng.integers(0, window + 1, 300)
    values, arm, never = rng.random((300, 1)), np.arange(units) % 2, 999

    def triangle(of_unit, weights):
        cohorts = Cohorts(of_unit[unit], day, 0 * day + never, users * weights[unit])
        cells = Cells(of_unit[unit[row]], day[row], lag, day[row] + lag, 0 * lag + never)
        amounts = values * weights[unit[row], None]
        return build_triangle(
            cohorts, cells, np.arange(300), amounts, arms=of_unit.max() + 1, window=window
        )

    def means(weights):
        return pooled_moments(triangle(arm, weights), np.array([today]), by_weekday).mean[0, :, 0]

    even = np.ones(units)
    rows = lag_weighted_errors(triangle(np.arange(units), even), arm, 2, even, today, by_weekday)
    pulls = [(means(even + 1e-6 * step) - means(even)).sum() / 1e-6 for step in np.eye(units)]
    assert rows.mean[:, 0] == pytest.approx(means(even))
    assert rows.errors[:, 0] == pytest.approx(pulls, abs=1e-6)
    assert rows.by_arm(rows.share) == pytest.approx(1)
