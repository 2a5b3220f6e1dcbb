import numpy as np
import pytest
from scipy import stats

import liftline
from liftline.stats.estimate import Estimate
from liftline.stats.sequential import compare_daily


def test_means_give_welchs_test():
    result = liftline.compare((4.2, 310, 90), liftline.Summary(9.5, 352, 100))
    expected = stats.ttest_ind_from_stats(9.5, 352**0.5, 100, 4.2, 310**0.5, 90, equal_var=False)
    assert result.comparisons["B"].p_value == pytest.approx(expected.pvalue)
    assert not result.is_rate


@pytest.mark.parametrize("totals", [[(100, 2000), (150, 2000)], [(-4, 90, 500), (-2.2, 99, 500)]])
def test_the_daily_p_value_and_interval_agree(totals):
    for users in (1000, 20_000, 10**5):
        found = liftline.compare(*totals, daily=True, tuned_to_users=users).comparisons["B"]
        assert (found.p_value < 0.05) == (found.diff_low > 0) == (found.lift_low > 0)
        assert found.diff_low < liftline.compare(*totals).comparisons["B"].diff_low


def test_a_tiny_daily_look_has_a_finite_interval():
    assert liftline.compare((1, 2), (1, 3), daily=True).comparisons["B"].diff_low < -1


@pytest.mark.parametrize(("lift", "low", "high"), [(0, 0, 0.05), (0.05, 0.8, 1)])
def test_sixty_daily_looks(lift, low, high):
    rng, users = np.random.default_rng(0), 500 * np.arange(1, 61)
    arms = []
    for mean in (10, 10 * (1 + lift)):
        totals = rng.normal(500 * mean, 15 * 500**0.5, (2000, 60)).cumsum(axis=1)
        arms.append(Estimate.of(totals / users, 15**2 / users, users))
    called = (compare_daily(*arms, 2 * users / 20_000, 0.05).p_value < 0.05).any(axis=1)
    assert low < called.mean() < high


@pytest.mark.parametrize(
    ("totals", "options", "message"),
    [
        ([(1, -2, 10), (1, 2, 10)], {}, "A: the variance must be from 0"),
        ([(1, 2, 10), (np.nan, 2, 10)], {}, "B: the mean must be"),
        ([(1, 2, 10), (1, None, 1)], {}, "B: a figure is missing"),
        ([(1, 10, 2.5), (1, 2, 10)], {}, "A: users must be a whole number"),
        ([(1, 2, 10), (1, 10)], {}, "counts for every variant"),
        ([(1, 2, 10), (1, 2, 10)], {"prior": (1, 9)}, "need counts"),
        ([(1, 10)], {"daily": True, "benchmark": 0.1}, "for one look"),
        ([(1, 10), (2, 10)], {"tuned_to_users": 500}, "only daily looks"),
    ],
)
def test_bad_totals_are_refused(totals, options, message):
    with pytest.raises(liftline.LiftlineError, match=message):
        liftline.compare(*totals, **options)
